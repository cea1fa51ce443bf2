"""The rules of BlockWorld."""

from enum import IntEnum
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from rlgrade_envs.blockworld import drawing
from rlgrade_envs.blockworld.domains import DOMAINS, FLOOR_COLOURS, SIDE, Tile
from rlgrade_envs.blockworld.view import DEPTH, HEADINGS, OUTSIDE, WIDTH, Scene, visible

Observation = NDArray[np.float64]

STEP_REWARD = -0.1
GOAL_REWARD = 1.0

ONE_HOT = np.eye(len(Tile))[:, 1:]  # the floor is all zeros
VIEW_SIZE = DEPTH * WIDTH * ONE_HOT.shape[1]
OBSERVATION_SIZE = VIEW_SIZE + len(HEADINGS) + FLOOR_COLOURS + 1


class Action(IntEnum):
    """The six primitive actions."""

    FORWARD = 0
    LEFT = 1
    RIGHT = 2
    PICK_UP = 3
    BREAK = 4
    PLACE = 5


class BlockWorld(gymnasium.Env[Observation, int | np.int64]):
    """A row of small rooms on a grid, after the Minecraft tasks of Tessler et al. (2017).

    Actions: step forward, turn left, turn right, pick up the block ahead, break the door ahead,
    place the block on the pad ahead. The last two need a block in hand. An action that does not
    apply does nothing. A broken door is an exit. Stepping into an exit leads to the first cell
    of the next room, and there is no way back. In the `swapped_` domains the two turns have
    changed places, and nothing in the observation shows it.

    Observation: 183 zeros and ones. The first 175 are the view, shape (5, 7, 5): the agent's own
    row and four ahead, seven cells from its left to its right, and a flag each for wall, exit,
    door, block and pad. It sees over obstacles, but not behind itself or out of the room. Then
    come its heading (north, east, south, west), the floor's colour (one of three), and whether it
    holds a block. A lone room has a random colour; several rooms have the colours in order.

    Reward: 1 for the step that solves the task, and -0.1 for every other.

    Start: any free cell of the first room and any heading, with the rooms furnished afresh.

    End: terminated when the task is solved, and truncated after the domain's `max_steps`.

    `info["event"]` is what the step achieved: "exit", "pick_up", "break", "place" or "".
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 5}  # noqa: RUF012
    scene: Scene

    def __init__(self, domain: str = "three_rooms", render_mode: str | None = None) -> None:
        if domain not in DOMAINS:
            raise ValueError(f"unknown domain {domain!r}: choose from {', '.join(DOMAINS)}")
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"unknown render mode {render_mode!r}: choose ansi or rgb_array")
        self.domain = DOMAINS[domain]
        self.render_mode = render_mode
        self.observation_space = gymnasium.spaces.Box(0, 1, (OBSERVATION_SIZE,), np.float64)
        self.action_space = gymnasium.spaces.Discrete(len(Action))
        self._steps_left = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        rng = self.np_random
        rooms = [room.furnish(rng) for room in self.domain.rooms]
        colours = list(range(len(rooms))) if len(rooms) > 1 else [int(rng.integers(FLOOR_COLOURS))]
        free = np.flatnonzero(rooms[0] == Tile.FLOOR.value)
        cell = divmod(int(free[rng.integers(len(free))]), SIDE + 2)
        heading = int(rng.integers(len(HEADINGS)))
        self.scene = Scene(rooms, colours, 0, cell, heading, self.domain.starts_with_block)
        self._steps_left = self.domain.max_steps
        return self._observe(), {"event": ""}

    def step(self, action: int | np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._steps_left == 0:
            raise gymnasium.error.ResetNeeded("no episode is under way: call reset() before step()")
        if int(action) != action or not 0 <= action < len(Action):
            raise ValueError(f"action {action!r} is not one of 0 to {len(Action) - 1}")
        in_last_room = self.scene.room == len(self.scene.rooms) - 1
        event = self._act(int(action))
        solved = in_last_room and event == self.domain.goal
        self._steps_left = 0 if solved else self._steps_left - 1
        truncated = self._steps_left == 0 and not solved
        reward = GOAL_REWARD if solved else STEP_REWARD
        return self._observe(), reward, solved, truncated, {"event": event}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if not hasattr(self, "scene"):
            raise gymnasium.error.ResetNeeded("nothing to draw yet: call reset() before render()")
        return drawing.text(self.scene) if self.render_mode == "ansi" else drawing.image(self.scene)

    def _act(self, action: int) -> str:
        """Change the scene, and return the event."""
        scene = self.scene
        tiles, ahead = scene.rooms[scene.room], scene.ahead
        turn = -1 if self.domain.swapped_turns else 1
        match action, tiles.item(ahead), scene.has_block:
            case Action.FORWARD, Tile.FLOOR, _:
                scene.cell = ahead
            case Action.LEFT, _, _:
                scene.heading = (scene.heading - turn) % len(HEADINGS)
            case Action.RIGHT, _, _:
                scene.heading = (scene.heading + turn) % len(HEADINGS)
            case Action.FORWARD, Tile.EXIT, _:
                if scene.room + 1 < len(scene.rooms):
                    scene.room, scene.cell = scene.room + 1, (ahead[0], 1)
                else:
                    scene.cell = ahead
                return "exit"
            case Action.PICK_UP, Tile.BLOCK, False:
                tiles[ahead], scene.has_block = Tile.FLOOR, True
                return "pick_up"
            case Action.BREAK, Tile.DOOR, True:
                tiles[ahead] = Tile.EXIT
                return "break"
            case Action.PLACE, Tile.PAD, True:
                tiles[ahead], scene.has_block = Tile.BLOCK, False
                return "place"
        return ""

    def _observe(self) -> Observation:
        scene = self.scene
        cells = visible(scene.cell, scene.heading)
        seen = scene.rooms[scene.room].take(cells) * (cells != OUTSIDE)
        observation = np.zeros(OBSERVATION_SIZE)
        observation[:VIEW_SIZE] = ONE_HOT.take(seen, axis=0).ravel()
        observation[VIEW_SIZE + scene.heading] = 1
        observation[VIEW_SIZE + len(HEADINGS) + scene.colours[scene.room]] = 1
        observation[-1] = scene.has_block
        return observation
