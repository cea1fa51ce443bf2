"""Many-armed bandits, played in many independent runs at once."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlgrade_envs.recording import Recorder

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class GaussianTestbed(gymnasium.Env[Floats, Ints]):
    """Bandits whose arms pay their true value plus Gaussian noise of standard deviation `noise`.

    `values` has shape (runs, arms). Without it there is one run of five arms, whose values are
    drawn from N(0, 1) at each reset.

    - Action: one arm for each run.
    - Observation: the reward of each run; zeros after a reset.
    - Reward: the mean of those.
    - Ending: terminated after `steps` steps.
    """

    def __init__(self, values: ArrayLike | None = None, steps: int = 300, noise: float = 3.0):
        self._redraw = values is None
        self.values = np.zeros((1, 5)) if values is None else np.array(values, dtype=float)
        if self.values.ndim != 2 or not self.values.size or not np.isfinite(self.values).all():
            raise ValueError("values must be finite numbers, in an array of shape (runs, arms)")
        if steps < 1 or not noise >= 0:
            raise ValueError("steps must be at least 1, and noise at least 0")
        self.runs, self.arms = self.values.shape
        self.steps, self.noise = steps, noise
        self.action_space = gymnasium.spaces.MultiDiscrete(np.full(self.runs, self.arms))
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (self.runs,), np.float64)
        self._rows = np.arange(self.runs)
        self.taken = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        if self._redraw:
            self.values = self.np_random.normal(size=self.values.shape)
        self.taken = 0
        return np.zeros(self.runs), {}

    def step(self, action: Ints) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        illegal = (action < 0) | (action >= self.arms)
        if illegal.any():
            raise ValueError(
                f"there is no arm {action[illegal][0]}: the arms are 0 to {self.arms - 1}"
            )
        rewards = self._pay(action)
        self.taken += 1
        return rewards, float(rewards.sum()) / self.runs, self.taken >= self.steps, False, {}

    def _pay(self, action: Ints) -> Floats:
        return self.np_random.normal(0, self.noise, self.runs) + self.values[self._rows, action]


class ScriptedTestbed(GaussianTestbed):
    """Bandits with no chance in them, for examples that can be followed by hand.

    Pull number n of an arm, counted from 0, pays `script[run, arm, n]`. The last axis sets the
    number of steps. `noise` is only what the agent is told.
    """

    def __init__(self, script: ArrayLike, noise: float = 1.0):
        self.script = np.array(script, dtype=float)
        if self.script.ndim != 3:
            raise ValueError("the script must have shape (runs, arms, steps)")
        super().__init__(self.script.mean(axis=2), self.script.shape[2], noise)
        self._pulls = np.zeros(self.values.shape, dtype=np.int64)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        self._pulls[:] = 0
        return super().reset(seed=seed)

    def _pay(self, action: Ints) -> Floats:
        rewards = self.script[self._rows, action, self._pulls[self._rows, action]]
        self._pulls[self._rows, action] += 1
        return rewards


class Bandit:
    """What an agent sees of a testbed: `runs`, `arms`, `steps`, `noise` and `pull`.

    It can be played once. `seed` fixes the noise.
    """

    def __init__(self, testbed: GaussianTestbed, seed: int = 0):
        self.runs, self.arms = testbed.runs, testbed.arms
        self.steps, self.noise = testbed.steps, testbed.noise
        self.recorder = Recorder(testbed, seed)
        self._started = False
        self._taken = 0

    def pull(self, chosen: ArrayLike) -> Floats:
        """Pull arm `chosen[i]` in each run i, and return the rewards, shape (runs,).

        A single number pulls that arm in every run.
        """
        arms = np.asarray(chosen)
        if arms.shape not in ((), (self.runs,)):
            raise ValueError(
                f"pull takes one arm for each run, shape ({self.runs},), not shape {arms.shape}"
            )
        if arms.dtype.kind not in "biu" and (arms.dtype.kind != "f" or (arms != arms // 1).any()):
            raise ValueError("pull takes the numbers of arms, which are whole numbers")
        if self._taken == self.steps:
            raise RuntimeError(f"all {self.steps} pulls have been used")
        # Not in `__init__`: a bandit that nobody has pulled can still confirm a copy's record.
        if not self._started:
            self.recorder.reset()
            self._started = True
        rewards, *_ = self.recorder.step(arms if arms.ndim else np.full(self.runs, arms))
        self._taken += 1
        return rewards

    def history(self) -> tuple[Ints, Floats]:
        """Return the arms pulled and the rewards paid so far, each of shape (pulls, runs)."""
        record = self.recorder.record()
        chosen = record["actions"].astype(np.int64, copy=False).reshape(-1, self.runs)
        rewards = record["observations"].reshape(-1, self.runs)[len(record["resets"]) :]
        return chosen, rewards
