"""Stand-ins that make policy-gradient code easy to follow. The checks use them, and you may too."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from rlgrade_tools.arrays import FloatArray, IntArray
from rlgrade_tools.cartpole import Game, refuse_endless
from rlgrade_tools.network import Adam, Network


class ScriptedEnvs(VectorEnv[Any, Any, Any]):
    """Games whose course is fixed, whatever the actions.

    Each game of copy i lasts `lengths[i]` steps; every later batch moves the lengths one copy on.
    The copies in `cut_short` end by truncation. An observation is [copy, step, batch], where
    steps count from the reset, and `reward` says what each step pays. `taken[batch][step]`
    holds the actions that were played.
    """

    def __init__(self, lengths: Sequence[int], cut_short: Collection[int] = (), actions: int = 2):
        self.num_envs = len(lengths)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space = Box(0, np.inf, (3,))
        self.single_action_space = Discrete(actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.taken: list[list[IntArray]] = []
        self._first_lengths = self._lengths = np.array(lengths)
        self._cut_short = np.isin(range(self.num_envs), list(cut_short))

    def lengths(self, batch: int) -> IntArray:
        return np.roll(self._first_lengths, batch)

    def observe(self, batch: int, step: int) -> FloatArray:
        return np.array([[copy, step, batch] for copy in range(self.num_envs)], dtype=float)

    def reward(self, step: int) -> FloatArray:
        """Whole and half numbers from -1 to 2, with 0 among them."""
        return (3 * np.arange(self.num_envs) + 2 * step) % 7 / 2 - 1

    def script(self, batch: int, taken: IntArray) -> list[Game]:
        """Return a batch's games as they should be recorded, given its (steps, copies) actions."""
        observations = np.array([self.observe(batch, step) for step in range(len(taken))])
        rewards = np.array([self.reward(step) for step in range(len(taken))])
        return [
            Game(observations[:length, copy], taken[:length, copy], rewards[:length, copy])
            for copy, length in enumerate(self.lengths(batch))
        ]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        batch = len(self.taken)
        self.taken.append([])
        self._lengths = self.lengths(batch)
        return self.observe(batch, 0), {}

    def step(self, actions: Any) -> Any:
        if not self.taken:
            raise RuntimeError("call envs.reset() before envs.step()")
        if not self.action_space.contains(actions):
            raise ValueError(f"step needs one legal integer action per copy, not {actions!r}")
        step = len(self.taken[-1])
        refuse_endless(step, self._lengths)
        self.taken[-1].append(np.array(actions))
        # As in Gymnasium, the step after an ending only starts the next game, and pays nothing.
        place = step % (self._lengths + 1)
        ends = place == self._lengths - 1
        rewards = np.where(place == self._lengths, 0.0, self.reward(step))
        observations = self.observe(len(self.taken) - 1, step + 1)
        return observations, rewards, ends & ~self._cut_short, ends & self._cut_short, {}


class NotingAdam(Adam):
    """Adam, keeping in `gradients` each gradient that it was given."""

    def __init__(self, network: Network, learning_rate: float = 0.01) -> None:
        super().__init__(network, learning_rate)
        self.gradients: list[FloatArray] = []

    def step(self, gradient: ArrayLike) -> None:
        super().step(gradient)
        self.gradients.append(np.array(gradient, dtype=float))


def linear_network(weights: ArrayLike, biases: ArrayLike = 0.0) -> Network:
    """Return the network whose logits are `observations @ weights + biases`."""
    matrix = np.asarray(weights, dtype=float)
    offsets = np.broadcast_to(biases, matrix.shape[1])
    return Network.from_parameters(matrix.shape, np.append(matrix, offsets))
