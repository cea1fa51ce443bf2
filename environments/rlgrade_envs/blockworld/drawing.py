"""BlockWorld from above, as text and as an image. The agent never sees either."""

import numpy as np
from numpy.typing import NDArray

from rlgrade_envs.blockworld.domains import SIDE, Tile, Tiles
from rlgrade_envs.blockworld.view import OUTSIDE, Scene, visible

Image = NDArray[np.uint8]
Mask = NDArray[np.bool_]

LETTERS = ".#EDBP"  # in the order of Tile
ARROWS = "^>v<"
PIXELS = 32
FLOORS = ((226, 238, 214), (244, 232, 206), (216, 230, 246))
STONE, MORTAR, WOOD, DARK_WOOD = (122, 126, 138), (94, 98, 110), (168, 116, 66), (116, 76, 40)
GREEN, GOLD, DARK_GOLD = (17, 119, 51), (240, 190, 60), (176, 128, 24)
ROSE, INDIGO = (204, 102, 119), (51, 34, 136)
UNSEEN_BRIGHTNESS = 0.72

# Each pixel's place in its cell, from -1 to 1.
Y, X = (np.mgrid[:PIXELS, :PIXELS] + 0.5) * 2 / PIXELS - 1


def square(half_side: float) -> Mask:
    return np.maximum(abs(X), abs(Y)) < half_side


JOINTS = ((Y + 1) % 1 < 0.1) | ((X + 1 + 0.5 * (Y > 0)) % 1 < 0.1)
CHEVRON = (abs(X + abs(Y) - 0.3) < 0.25) & (abs(Y) < 0.6)
SPRITES: dict[int, list[tuple[Mask, tuple[int, int, int]]]] = {
    Tile.FLOOR: [],
    Tile.WALL: [(square(1), STONE), (JOINTS, MORTAR)],
    Tile.EXIT: [(CHEVRON, GREEN)],
    Tile.DOOR: [(square(1), DARK_WOOD), (square(0.9) & ((X + 1) % 0.5 > 0.1), WOOD)],
    Tile.BLOCK: [(square(0.7), DARK_GOLD), (square(0.55), GOLD)],
    Tile.PAD: [(square(0.8) & ~square(0.6), ROSE), (square(0.25), ROSE)],
}
AGENT = (abs(X) < (Y + 0.85) * 0.48) & (Y < 0.7)
CARRIED = (abs(X) < 0.25) & (abs(Y - 0.25) < 0.25)


def join(rooms: list[NDArray[np.generic]], wall: int) -> NDArray[np.generic]:
    """Put pictures of rooms side by side. Neighbours share a wall, which is `wall` wide."""
    return np.hstack([rooms[0], *(room[:, wall:] for room in rooms[1:])])


def text(scene: Scene) -> str:
    """Return the map, with the agent as an arrow, and a line that says what it holds."""
    rooms = [np.array(list(LETTERS))[tiles] for tiles in scene.rooms]
    rooms[scene.room][scene.cell] = ARROWS[scene.heading]
    lines = ["".join(row) for row in join(rooms, 1)]
    return "\n".join([*lines, "holding a block" if scene.has_block else "empty-handed", ""])


def image(scene: Scene) -> Image:
    """Return the map in RGB, with the cells that the agent sees lit."""
    rooms = [cells(*room) for room in zip(scene.rooms, scene.colours, strict=True)]
    agent = rooms[scene.room][scene.cell]
    agent[np.rot90(AGENT, -scene.heading)] = INDIGO
    if scene.has_block:
        agent[np.rot90(CARRIED, -scene.heading)] = GOLD
    light = np.full((len(rooms), (SIDE + 2) ** 2), UNSEEN_BRIGHTNESS)
    seen = visible(scene.cell, scene.heading)
    light[scene.room, seen[seen != OUTSIDE]] = 1
    lit = np.array(rooms) * light.reshape(-1, SIDE + 2, SIDE + 2, 1, 1, 1)
    side = (SIDE + 2) * PIXELS
    pictures = lit.swapaxes(2, 3).reshape(-1, side, side, 3)
    return join(list(pictures), PIXELS).astype(np.uint8)


def cells(tiles: Tiles, colour: int) -> Image:
    """Return a picture of each cell of a room, shape (rows, columns, PIXELS, PIXELS, 3)."""
    sprites = np.full((len(Tile), PIXELS, PIXELS, 3), FLOORS[colour], dtype=np.uint8)
    sprites[:, ~square(0.95)] -= 12
    for tile, layers in SPRITES.items():
        for mask, paint in layers:
            sprites[tile, mask] = paint
    return sprites[tiles]
