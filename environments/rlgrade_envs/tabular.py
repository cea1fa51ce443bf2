"""Finite environments as arrays: rewards R of shape (S, A) and transitions T of shape (S, A, S)."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

Model = tuple[NDArray[np.float64], NDArray[np.float64]]


def model_of(env: gymnasium.Env[Any, Any]) -> Model:
    """Return (R, T) of a toy-text environment such as FrozenLake, CliffWalking or Taxi.

    R holds expected rewards. A state in which an episode ends becomes absorbing, with no reward:
    in Gymnasium's own tables CliffWalking and Taxi carry on from it.
    """
    table = getattr(env.unwrapped, "P", None)
    if table is None:
        raise ValueError(f"{env.unwrapped} has no transition table `P`")
    states, actions = len(table), len(table[0])
    R, T = np.zeros((states, actions)), np.zeros((states, actions, states))
    endings = set()
    for state, action in np.ndindex(states, actions):
        for probability, next_state, reward, terminated in table[state][action]:
            # Added, not assigned: the table lists some next states twice.
            T[state, action, next_state] += probability
            R[state, action] += probability * reward
            if terminated and probability > 0:
                endings.add(next_state)
    for state in endings:
        R[state], T[state] = 0, 0
        T[state, :, state] = 1
    return R, T


class TabularEnv(gymnasium.Env[int, int]):
    """The environment that (R, T) describes.

    Observations and actions are integers. Episodes begin in `start`, pay R[state, action] a step,
    and terminate on entering a state in `terminal`.
    """

    def __init__(
        self,
        R: NDArray[np.float64],
        T: NDArray[np.float64],
        start: int = 0,
        terminal: tuple[int, ...] = (),
    ) -> None:
        if T.shape != (*R.shape, len(R)) or not np.allclose(T.sum(axis=2), 1):
            raise ValueError("T must have shape (S, A, S), and each T[s, a] must sum to 1")
        self.observation_space: Any = Discrete(R.shape[0])
        self.action_space: Any = Discrete(R.shape[1])
        self._R, self._T = np.array(R, dtype=float), np.array(T, dtype=float)
        self._thresholds = self._T.cumsum(axis=2)[:, :, :-1]
        self._terminal = terminal
        self._start = self.state = start

    def get_model(self) -> Model:
        """Return copies of R and T."""
        return self._R.copy(), self._T.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self._start
        return self.state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self._R.shape[1]:
            raise ValueError(f"there is no action {action}")
        reward = float(self._R[self.state, action])
        thresholds = self._thresholds[self.state, action]
        self.state = int(thresholds.searchsorted(self.np_random.random(), side="right"))
        return self.state, reward, self.state in self._terminal, False, {}
