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


class BatchRecorder(VectorWrapper):
    """Keeps the latest batch: the actions of each step, and the observations they were made on."""

    def __init__(self, envs: Envs) -> None:
        super().__init__(envs)
        self.observations: list[NDArray[Any]] = []
        self.actions: list[NDArray[Any]] = []
        self._endings: list[NDArray[np.bool_]] = []

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        first, info = self.env.reset(seed=seed, options=options)
        self.observations, self.actions, self._endings = [first.copy()], [], []
        return first, info

    def step(self, actions: Any) -> Any:
        outcome = self.env.step(actions)
        self.actions.append(np.array(actions))
        self.observations.append(outcome[0].copy())
        self._endings.append(outcome[2] | outcome[3])
        return outcome

    def finished(self) -> bool:
        """Say whether every copy has ended a game since the last reset."""
        return bool(np.any(self._endings, axis=0).all())

    def lengths(self) -> IntArray:
        """Return the step at which each copy first ended a game. The batch must be finished."""
        return np.argmax(self._endings, axis=0) + 1


def greedy_steps(network: Network, games: int, seed: int, max_steps: int = 500) -> IntArray:
    """Return how long each of `games` fresh games lasts when the largest logit always wins."""
    envs = BatchRecorder(make_envs(games, max_steps, seed))
    envs.reset()
    for _ in range(max_steps):
        envs.step(network.forward(envs.observations[-1]).argmax(axis=1))
    return envs.lengths()
