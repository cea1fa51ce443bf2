"""Cart-pole in batches, for the policy-gradient assignment and the lab."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from numpy.typing import NDArray

from rlgrade_tools.arrays import FloatArray, IntArray
from rlgrade_tools.network import Network

Envs = VectorEnv[Any, Any, Any]

SPARE_STEPS = 1000


class Game(NamedTuple):
    """One whole game. At step t the agent saw observations[t], did actions[t], got rewards[t]."""

    observations: FloatArray
    actions: IntArray
    rewards: FloatArray


def make_envs(games: int, max_steps: int = 500, seed: int | None = None) -> Envs:
    """Return `games` copies of CartPole-v1 that move in step. `seed` fixes all their starts."""
    envs = gymnasium.make_vec("CartPole-v1", num_envs=games, max_episode_steps=max_steps)
    envs.reset(seed=seed)
    return envs


def make_policy(hidden: Sequence[int], rng: np.random.Generator) -> Network:
    """Return a network from observations to logits, whose first policy is nearly a fair coin."""
    # ReLU, because tanh and ELU are slow in a browser.
    return Network([4, *hidden, 2], rng, activation="relu", output_scale=0.01)


class NeverStops(RuntimeError):
    """A batch went on long after its games had ended."""


def refuse_endless(steps: int, lengths: IntArray) -> None:
    """Raise, rather than hang, if `steps` is far past the end of games of these lengths."""
    if steps > lengths.max() + SPARE_STEPS:
        raise NeverStops(f"every game ended {SPARE_STEPS} steps ago. Does your loop notice?")


class BatchRecorder(VectorWrapper):
    """Keeps the latest batch: the actions of each step, and the observations they were made on."""

    def __init__(self, envs: Envs) -> None:
        super().__init__(envs)
        self.observations: list[NDArray[Any]] = []
        self.actions: list[NDArray[Any]] = []
        self._ended_at = np.zeros(envs.num_envs, dtype=np.int64)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        first, info = self.env.reset(seed=seed, options=options)
        self.observations, self.actions = [first.copy()], []
        self._ended_at[:] = 0
        return first, info

    def step(self, actions: Any) -> Any:
        if self.finished():
            refuse_endless(len(self.actions), self._ended_at)
        outcome = self.env.step(actions)
        self.actions.append(np.array(actions))
        self.observations.append(outcome[0].copy())
        self._ended_at[(outcome[2] | outcome[3]) & (self._ended_at == 0)] = len(self.actions)
        return outcome

    def finished(self) -> bool:
        """Say whether every copy has ended a game since the last reset."""
        return 0 not in self._ended_at.tolist()

    def lengths(self) -> IntArray:
        """Return the step at which each copy first ended a game, or 0 if it has not."""
        return self._ended_at.copy()


def greedy_steps(network: Network, games: int, seed: int, max_steps: int = 500) -> IntArray:
    """Return how long each of `games` fresh games lasts when the largest logit always wins."""
    envs = BatchRecorder(make_envs(games, max_steps, seed))
    envs.reset()
    while not envs.finished():
        envs.step(network.forward(envs.observations[-1]).argmax(axis=1))
    return envs.lengths()
