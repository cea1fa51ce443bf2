"""Where the agent is, and which cells it sees from there."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rlgrade_envs.blockworld.domains import SIDE, Cell, Tiles

HEADINGS = ((-1, 0), (0, 1), (1, 0), (0, -1))  # north, east, south, west
DEPTH, WIDTH = 5, 7
OUTSIDE = -1


@dataclass
class Scene:
    """The whole state of an episode. `cell` is (row, column) in the room numbered `room`."""

    rooms: list[Tiles]
    colours: list[int]
    room: int
    cell: Cell
    heading: int
    has_block: bool

    @property
    def ahead(self) -> Cell:
        """The cell that the agent faces."""
        down, across = HEADINGS[self.heading]
        return self.cell[0] + down, self.cell[1] + across


@cache
def visible(cell: Cell, heading: int) -> NDArray[np.intp]:
    """Return flat indices into a room, shape (DEPTH, WIDTH): near to far, left to right.

    A cell beyond the room's walls has the index OUTSIDE.
    """
    forward, right = HEADINGS[heading], HEADINGS[(heading + 1) % 4]
    far, aside = np.mgrid[:DEPTH, -(WIDTH // 2) : WIDTH // 2 + 1]
    rows = cell[0] + far * forward[0] + aside * right[0]
    columns = cell[1] + far * forward[1] + aside * right[1]
    inside = (np.minimum(rows, columns) >= 0) & (np.maximum(rows, columns) <= SIDE + 1)
    return np.where(inside, rows * (SIDE + 2) + columns, OUTSIDE)
