"""RiverSwim (Strehl and Littman, 2008), with the three currents of Stanford's CS234."""

import numpy as np

from rlgrade_envs.tabular import Model, TabularEnv

LEFT, RIGHT = 0, 1
STATES = 6
# The chances that swimming right in midstream ends a state back, and a state forward.
CURRENTS = {"WEAK": (0.09, 0.31), "MEDIUM": (0.18, 0.22), "STRONG": (0.27, 0.13)}


class RiverSwimEnv(TabularEnv):
    """A swimmer in a river of six states, who starts at the left bank, state 0.

    Action 0 drifts left and always succeeds. Action 1 swims right against the current: it stays
    put with probability 0.6, and otherwise moves as `CURRENTS` says or the bank allows.
    Going left in state 0 pays 0.005, and going right in state 5 pays 1. Episodes never end.
    """

    def __init__(self, current: str = "WEAK") -> None:
        if current not in CURRENTS:
            raise ValueError(f"current must be one of {', '.join(CURRENTS)}, not {current!r}")
        back, forward = CURRENTS[current]
        R, T = np.zeros((STATES, 2)), np.zeros((STATES, 2, STATES))
        R[0, LEFT], R[-1, RIGHT] = 0.005, 1
        for state in range(STATES):
            T[state, LEFT, max(state - 1, 0)] = 1
            T[state, RIGHT, state] = 0.6
        for state in range(1, STATES - 1):
            T[state, RIGHT, [state - 1, state + 1]] = back, forward
        T[0, RIGHT, 1] = T[-1, RIGHT, -2] = 0.4
        super().__init__(R, T)


class RiverSwim:
    """The same river, under the interface that files written for CS234 expect."""

    def __init__(self, current: str, seed: int = 1234) -> None:
        self._env = RiverSwimEnv(current)
        self._env.reset(seed=seed)
        self.R, self.T = self._env.get_model()
        self.num_states, self.num_actions = self.R.shape

    def get_model(self) -> Model:
        """Return copies of R and T."""
        return self._env.get_model()

    def reset(self) -> int:
        return self._env.reset()[0]

    def step(self, action: int) -> tuple[float, int]:
        """Return the reward and the next state."""
        state, reward, *_ = self._env.step(action)
        return reward, state
