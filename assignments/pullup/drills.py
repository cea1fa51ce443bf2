"""Stand-ins that the checks give to your code, and that watch how they are used."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from rlgrade_envs.gymnast import ANGLES, HIGH, JOINTS, LOW, OBSERVATION_SIZE, GymnastVectorEnv
from rlgrade_tools.arrays import BoolArray, FloatArray

Merit = Callable[[FloatArray], FloatArray]
Outcome = tuple[FloatArray, FloatArray, BoolArray, BoolArray, dict[str, Any]]

GOES_ON, TERMINATES, TRUNCATES, BOTH = range(4)
OVERRUN = "still stepping, although every environment has finished"

# The poses in which `Posed` holds a gymnast, one for each step. Shape (steps, joints).
POSES = LOW + (HIGH - LOW) * np.array([[1], [3], [5], [7]]) / 8


class Scripted(VectorEnv[Any, Any, Any]):
    """Environments that read from tables with a row for each step and a column for each of them.

    `observations` has one more row, for the reset. `seeds` has the seed of every reset, and
    `actions` has every step's actions.
    """

    def __init__(
        self, observations: ArrayLike, rewards: ArrayLike, endings: ArrayLike, action_size: int
    ) -> None:
        self._observations = np.array(observations, dtype=float)
        self._rewards = np.array(rewards, dtype=float)
        self._endings = np.array(endings)
        self._time: int | None = None
        self.seeds: list[int | None] = []
        self.actions: list[FloatArray] = []

        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        _, self.num_envs, observation_size = self._observations.shape
        self.single_observation_space = Box(-np.inf, np.inf, (observation_size,), np.float64)
        self.single_action_space = Box(-1.0, 1.0, (action_size,), np.float64)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[FloatArray, dict[str, Any]]:
        self.seeds.append(seed)
        self._time = 0
        return self._observations[0].copy(), {}

    def step(self, actions: ArrayLike) -> Outcome:
        now, shape = self._time, np.shape(actions)
        if now is None:
            raise RuntimeError("call reset before step")
        if now == len(self._rewards):
            raise RuntimeError(OVERRUN)
        if shape != self.action_space.shape:
            raise ValueError(f"actions need shape {self.action_space.shape}, not {shape}")
        self.actions.append(np.array(actions, dtype=float))
        self._time = now + 1
        terminated, truncated = (self._endings[now] & kind > 0 for kind in (TERMINATES, TRUNCATES))
        return (
            self._observations[now + 1].copy(),
            self._rewards[now].copy(),
            terminated,
            truncated,
            {},
        )


class Posed(Scripted):
    """Gymnasts that are held still in each of `POSES` in turn, and push against the hold.

    The last step pays by rank of `merit(pushes)`, where `pushes` are the episode's summed actions,
    shape (num_envs, joints). No other step pays. `paid` has each episode's payments.
    """

    def __init__(self, num_envs: int, merit: Merit) -> None:
        observations = np.zeros((len(POSES) + 1, num_envs, OBSERVATION_SIZE))
        observations[:-1, :, ANGLES] = POSES[:, None]
        endings = np.full((len(POSES), num_envs), GOES_ON)
        endings[-1] = TRUNCATES
        super().__init__(observations, np.zeros(endings.shape), endings, len(JOINTS))
        self._merit = merit
        self.paid: list[FloatArray] = []

    def step(self, actions: ArrayLike) -> Outcome:
        observations, rewards, terminated, truncated, info = super().step(actions)
        if truncated.all():
            rewards = by_rank(self._merit(np.sum(self.actions[-len(POSES) :], axis=0)))
            self.paid.append(rewards.copy())
        return observations, rewards, terminated, truncated, info


class Supervised(GymnastVectorEnv):
    """Real gymnasts, which stop a rollout that would otherwise go on for ever."""

    # Twice the longest pull-up episode.
    PATIENCE = 300
    _steps = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[FloatArray, dict[str, Any]]:
        self._steps = 0
        return super().reset(seed=seed, options=options)

    def step(self, actions: ArrayLike) -> Outcome:
        self._steps += 1
        if self._steps > self.PATIENCE:
            raise RuntimeError(OVERRUN)
        return super().step(actions)


class Scorer:
    """A `score` that pays by rank of `merit(samples)`, and a little less at every call.

    `samples` has the argument of each call, and `paid` has its result.
    """

    def __init__(self, merit: Merit) -> None:
        self._merit = merit
        self.samples: list[FloatArray] = []
        self.paid: list[FloatArray] = []

    def __call__(self, samples: ArrayLike) -> FloatArray:
        batch = np.array(samples, dtype=float)
        self.samples.append(batch)
        if batch.ndim != 2:
            raise ValueError(f"score takes a whole (population, D) array, not shape {batch.shape}")
        self.paid.append(by_rank(self._merit(batch)) - len(self.paid))
        return self.paid[-1].copy()


def by_rank(merits: FloatArray) -> FloatArray:
    """Return scores in the order of `merits`, too far apart for rounding to reorder them."""
    return (merits.argsort().argsort() - len(merits) / 2) / 2
