"""A wrapper that writes down what an agent does, so that the run can be played again."""

from copy import copy
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray


class Recorder(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Records every `reset` and `step` of an environment whose chance is fixed by `seed`.

    Two recorders with one seed give the same results for the same actions. To keep it so, the
    seed and options given to `reset` are ignored, and the environment draws from a generator of
    its own: an agent that borrows `env.np_random` gets another. Observations and actions must be
    numbers, or arrays or tuples of numbers of one shape.

    A step that is illegal, comes when no episode is running, or is beyond `max_steps` raises.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], seed: int, max_steps: int = 1_000_000):
        super().__init__(env)
        self._dynamics, self._lent, sampler = np.random.default_rng(seed).spawn(3)
        self.action_space.seed(int(sampler.integers(2**62)))
        self._inner = env.unwrapped
        self._inner.np_random = self._lent
        self.max_steps = max_steps
        self._running = False
        self._resets: list[int] = []
        self._actions: list[Any] = []
        self._observations: list[Any] = []
        self._rewards: list[float] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._inner.np_random = self._dynamics
        observation, info = self.env.reset()
        self._inner.np_random = self._lent
        self._running = True
        self._resets.append(len(self._actions))
        self._observations.append(copy(observation))
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if not self._running:
            raise ResetNeeded("no episode is running: call env.reset() before env.step()")
        if len(self._actions) >= self.max_steps:
            raise RuntimeError(f"more than {self.max_steps:,} steps were taken")
        action = self._legal(action)
        self._inner.np_random = self._dynamics
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._inner.np_random = self._lent
        self._running = not (terminated or truncated)
        self._actions.append(action)
        self._observations.append(copy(observation))
        self._rewards.append(float(reward))
        return observation, reward, terminated, truncated, info

    def record(self) -> dict[str, NDArray[Any]]:
        """Return the run so far.

        `resets` holds the number of steps that came before each reset. `observations` has one
        row for each reset and each step, in the order of the calls.
        """
        return {
            "resets": np.array(self._resets, dtype=np.int64),
            "actions": np.array(self._actions),
            "observations": np.array(self._observations),
            "rewards": np.array(self._rewards),
        }

    def _legal(self, action: Any) -> Any:
        """Return the action in the one form that is both played and recorded."""
        space = self.action_space
        if isinstance(space, gymnasium.spaces.Discrete):
            # Several times faster than `space.contains`, which would dominate a toy-text step.
            whole = int(action)
            if whole == action and 0 <= whole - int(space.start) < int(space.n):
                return whole
        else:
            array = np.array(action, dtype=space.dtype)
            if array.shape == space.shape:
                return array
        raise ValueError(f"{action!r} is not an action of {space}")
