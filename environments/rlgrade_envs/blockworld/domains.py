"""The tasks that BlockWorld offers, and how their rooms are furnished."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

SIDE = 5  # of a room's floor; rows and columns 0 and SIDE + 1 are its walls
FLOOR_COLOURS = 3

Cell = tuple[int, int]
Tiles = NDArray[np.int8]


class Tile(IntEnum):
    """What a cell holds. One can stand only on the floor."""

    FLOOR = 0
    WALL = 1
    EXIT = 2
    DOOR = 3
    BLOCK = 4
    PAD = 5


OPEN: tuple[tuple[Cell, ...], ...] = ((),)
PILLARS = (((2, 3), (4, 3)),)
PARTITION = tuple(tuple((row, 3) for row in range(top, top + 3)) for top in (1, 2, 3))


@dataclass(frozen=True)
class Room:
    """A kind of room. Each episode draws one of `obstacles` and places the rest at random."""

    way_out: Tile = Tile.WALL
    item: Tile = Tile.FLOOR
    obstacles: tuple[tuple[Cell, ...], ...] = OPEN

    def furnish(self, rng: np.random.Generator) -> Tiles:
        """Return the tiles of one such room, walls included."""
        tiles = np.full((SIDE + 2, SIDE + 2), Tile.WALL, dtype=np.int8)
        tiles[1:-1, 1:-1] = Tile.FLOOR
        for cell in self.obstacles[rng.integers(len(self.obstacles))]:
            tiles[cell] = Tile.WALL
        tiles[1 + rng.integers(SIDE), -1] = self.way_out
        # Items stand in the last two columns, clear of the obstacles and of whoever walks in.
        tiles[1 + rng.integers(SIDE), SIDE - rng.integers(2)] = self.item
        return tiles


@dataclass(frozen=True)
class Domain:
    """Rooms from west to east, and the event in the last of them that solves the task."""

    rooms: tuple[Room, ...]
    goal: str
    max_steps: int
    starts_with_block: bool = False
    swapped_turns: bool = False  # "left" turns right, and "right" turns left


HALL = Room(way_out=Tile.EXIT)
COLONNADE = Room(way_out=Tile.EXIT, obstacles=PILLARS)
DIVIDED_HALL = Room(way_out=Tile.EXIT, obstacles=PARTITION)
STORE = Room(way_out=Tile.DOOR, item=Tile.BLOCK)
EMPTY_STORE = Room(way_out=Tile.DOOR)
SITE = Room(item=Tile.PAD)
DIVIDED_SITE = Room(item=Tile.PAD, obstacles=PARTITION)

DOMAINS = {
    "navigate": Domain((HALL,), "exit", 30),
    "detour": Domain((DIVIDED_HALL,), "exit", 30),
    "pick_up": Domain((STORE,), "pick_up", 30),
    "break": Domain((EMPTY_STORE,), "break", 30, starts_with_block=True),
    "place": Domain((SITE,), "place", 30, starts_with_block=True),
    "changed_place": Domain((DIVIDED_SITE,), "place", 30, starts_with_block=True),
    "two_rooms": Domain((HALL, COLONNADE), "exit", 60),
    "three_rooms": Domain((DIVIDED_HALL, STORE, SITE), "place", 100),
    "changed_rooms": Domain((DIVIDED_HALL, STORE, DIVIDED_SITE), "place", 100),
}
DOMAINS |= {
    f"swapped_{name}": replace(DOMAINS[name], swapped_turns=True)
    for name in ("navigate", "detour", "pick_up", "break", "place", "three_rooms")
}
