"""A world that follows a script, small enough to work through on paper. The checks use it."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

from rlgrade_tools.arrays import FloatArray

OVERRUN = 100


class Track(gymnasium.Env[FloatArray, int | np.int64]):
    """Step t, counted from 1, pays `rewards[t - 1]` and has the event `events.get(t, "")`.

    The state is (steps so far, last action, last reward), at first zeros. The step that pays the
    last reward has the flags `ending`, as (terminated, truncated). `actions` lists all that
    were taken and `resets` counts the resets, so that a check can tell what happened.
    """

    def __init__(
        self,
        rewards: Sequence[float],
        events: Mapping[int, str] | None = None,
        ending: tuple[bool, bool] = (True, False),
        action_count: int = 3,
    ) -> None:
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (3,), np.float64)
        self.action_space = gymnasium.spaces.Discrete(action_count)
        self._rewards, self._events, self._ending = list(rewards), dict(events or {}), ending
        self._action_count = action_count
        self._time = 0
        self.actions: list[int] = []
        self.resets = 0
        self.seed: int | None = None  # of the latest reset

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[FloatArray, dict[str, Any]]:
        super().reset(seed=seed)
        self._time = 0
        self.resets += 1
        self.seed = seed
        return np.zeros(3), {"event": ""}

    def step(self, action: int | np.int64) -> tuple[FloatArray, float, bool, bool, dict[str, Any]]:
        if int(action) != action or not 0 <= action < self._action_count:
            raise ValueError(f"{action!r} is not a primitive action, 0 to {self._action_count - 1}")
        # A few steps past the end are let through, so that a check can count them.
        if len(self.actions) >= len(self._rewards) + OVERRUN:
            raise gymnasium.error.ResetNeeded("the episode ended long ago")
        self.actions.append(int(action))
        self._time += 1
        left = len(self._rewards) - self._time
        reward = float(self._rewards[self._time - 1]) if left >= 0 else 0.0
        terminated, truncated = self._ending if left <= 0 else (False, False)
        state = np.array([self._time, action, reward], dtype=float)
        return state, reward, terminated, truncated, {"event": self._events.get(self._time, "")}
