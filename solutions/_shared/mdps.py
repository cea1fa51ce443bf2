"""Small decision processes that each expose a kind of bug, and their exact solutions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from rlgrade.judge import frozen
from rlgrade_tools.arrays import FloatArray, IntArray

# An entry of Gymnasium's P: (probability, next state, reward, terminated).
Outcome = tuple[float, int, float, bool]


@dataclass(frozen=True)
class MDP:
    R: FloatArray
    T: FloatArray
    gamma: float
    tol: float

    @property
    def nS(self) -> int:
        return self.R.shape[0]

    @property
    def nA(self) -> int:
        return self.R.shape[1]

    @cached_property
    def P(self) -> dict[int, dict[int, list[Outcome]]]:
        """The same process as a table of Gymnasium's: `P[state][action]` lists the outcomes."""
        states, actions = range(self.nS), range(self.nA)
        return {s: {a: self._outcomes(s, a) for a in actions} for s in states}

    def _outcomes(self, state: int, action: int) -> list[Outcome]:
        """As on FrozenLake, a next state may be listed twice, and outcomes pay differently."""
        possible = np.flatnonzero(self.T[state, action]).tolist()
        following = [possible[0], *possible]
        chances = self.T[state, action, following]
        chances[:2] /= 2
        bonuses = np.arange(len(following))
        rewards = self.R[state, action] * (1 + bonuses - chances @ bonuses)
        ends = [bool((self.T[n, :, n] == 1).all() and not self.R[n].any()) for n in following]
        return list(zip(chances.tolist(), following, rewards.tolist(), ends, strict=True))

    def q(self, V: FloatArray) -> FloatArray:
        return self.R + self.gamma * self.T @ V

    def value_of(self, policy: IntArray) -> FloatArray:
        states = np.arange(len(self.R))
        system = np.eye(len(states)) - self.gamma * self.T[states, policy]
        return np.linalg.solve(system, self.R[states, policy]).astype(float)

    @cached_property
    def v_star(self) -> FloatArray:
        V = self.value_of(self.R.argmax(axis=1))
        while np.max(self.q(V).max(axis=1) - V) > 1e-12 * np.abs(V).max():
            V = self.value_of(self.q(V).argmax(axis=1))
        return frozen(V)

    @cached_property
    def q_star(self) -> FloatArray:
        return self.q(self.v_star)

    @cached_property
    def best(self) -> IntArray:
        return frozen(self.q_star.argmax(axis=1))

    def bound(self, V: FloatArray) -> float:
        """How far from `V` a right answer may be, if each sweep rounds to single precision."""
        return float((self.tol + 1e-6 * np.abs(V).max()) / (1 - self.gamma))


def mdp(R: ArrayLike, T: ArrayLike, gamma: float, tol: float) -> MDP:
    return MDP(frozen(np.array(R, dtype=float)), frozen(np.array(T, dtype=float)), gamma, tol)


def moves(next_states: ArrayLike) -> FloatArray:
    """T for a process in which action a in state s surely leads to next_states[s][a]."""
    table = np.asarray(next_states)
    return np.eye(len(table))[table]


def loops(R: ArrayLike, gamma: float, tol: float) -> MDP:
    """Every action stays where it is."""
    states, _ = np.indices(np.shape(R))
    return mdp(R, moves(states), gamma, tol)


def dense(rng: Generator, states: int, actions: int, costs: bool = False) -> MDP:
    """A random process whose best actions are varied, and clear enough that no right policy
    iteration can cycle. With `costs`, rewards are far below zero until a free last state."""
    gamma, scale = rng.uniform(0.72, 0.78), 1000 if costs else 1
    while True:
        T = rng.dirichlet(np.full(states, 0.5), (states, actions))
        R = rng.uniform(-1, 1, (states, actions)) + rng.uniform(-1, 1, (states, 1))
        if costs:
            R -= 4
            # A value of exactly 0, ahead of worse actions.
            R[-1], T[-1] = -np.arange(actions), np.eye(states)[-1]
        found = mdp(scale * R, T, gamma, scale * 1e-4)
        top = np.sort(found.q_star, axis=1)
        clear = np.min(top[:, -1] - top[:, -2]) > 0.1 * scale
        varied = found.best[0] == actions - 1 and found.best[1] != found.best[0]
        foresight = (found.best != R.argmax(axis=1)).any()
        if clear and varied and foresight and found.v_star[0] > found.v_star[1] + 0.1 * scale:
            return found


def patience(rng: Generator) -> MDP:
    """States that offer a sure reward, or a gamble worth a little more or a little less.

    Any error in weighing the future, by discount or by probability, changes a choice.
    """
    gamma, chance = rng.uniform(0.55, 0.68), rng.uniform(0.65, 0.75)
    prizes = np.array([rng.uniform(1, 1.2), rng.uniform(3, 3.5)])
    gamble = gamma * np.dot([chance, 1 - chance], prizes)
    offers = gamble * np.array([0.97, 1.03, 0.97, 1.03])
    end, size = 6, 7
    R = np.full((size, 2), -1.0)
    T = moves(np.full((size, 2), end))
    for state, offer in enumerate(offers):
        wait = state // 2
        R[state, wait], R[state, 1 - wait] = 0, offer
        T[state, wait] = [0, 0, 0, 0, chance, 1 - chance, 0]
    R[4:, 0] = *prizes, 0
    return mdp(R, T, gamma, 1e-4)


def ladder(rng: Generator) -> MDP:
    """Each of 16 rungs offers a small reward, or a step towards a prize at the top.

    News of the prize comes down one rung with each improvement, and changes one action, to 0 and
    to 1 by turns. State 16 is rung 1 with its actions swapped, so those two changes cancel.
    """
    twin, end = 16, 17
    R, following = np.full((18, 2), rng.uniform(0.9, 1.1)), np.full((18, 2), end)
    for rung in range(15):
        R[rung, rung % 2], following[rung, rung % 2] = 0, rung + 1
    R[15, 1] = 20_000
    R[twin], following[twin] = R[1, ::-1], following[1, ::-1]
    # A large loss here would make climbing look good everywhere at once.
    R[end] = 0, -0.05
    return mdp(R, moves(following), rng.uniform(0.58, 0.6), 1e-2)


def acyclic(rng: Generator, states: int = 24, actions: int = 4) -> MDP:
    """Every path soon reaches a free last state, so that sweeps end even with no discount."""
    T = moves(np.full((states, actions), states - 1))
    for state, action in np.ndindex(states - 3, actions):
        T[state, action] = 0
        later = rng.choice(np.arange(state + 1, states), 3, replace=False)
        T[state, action, later] = rng.dirichlet(np.ones(3))
    R = rng.uniform(1, 2, (states, actions)) + rng.uniform(0, 3, (states, 1))
    R[-1] = 0
    return mdp(R, T, 0.4, 1e-4)


def restless(rng: Generator) -> MDP:
    """Two states whose values change by opposite amounts, among many that never change."""
    R = np.zeros((9, 2))
    R[[3, 5]] = rng.uniform(1, 2) * np.array([[1], [-1]])
    R[:, 1] -= 1
    return loops(R, rng.uniform(0.8, 0.84), 1e-3)


def sinking(rng: Generator) -> MDP:
    """No value ever rises, even in sweeps that go on from the values of a worse policy."""
    R = -rng.uniform(1, 2) * np.array([[1, 1.05], [2.1, 2]])
    return loops(R, rng.uniform(0.72, 0.78), 1e-3)


def tiny(rng: Generator) -> MDP:
    """Values that only a small `tol` resolves, and best actions that lead by as little as 2e-5.

    Actions move alike, so no policy can cycle.
    """
    T = np.repeat(rng.dirichlet(np.ones(6), (6, 1)), 2, axis=1)
    leads = np.array([1, -1, 0.02, -0.02, 0.02, -0.02])[:, None] * [0, 1]
    R = 1e-3 * (rng.uniform(1.5, 2.5, (6, 1)) + leads)
    return mdp(R, T, rng.uniform(0.6, 0.65), 1e-8)


def huge(rng: Generator) -> MDP:
    """Values near -5e11: below any likely stand-in for -∞, and so large that `np.allclose` stops
    too soon. A state stays where it is, so sweeps reach an exact fixed point in any precision."""
    R = -1e11 * rng.uniform(1, 1.2) * np.array([[3, 1], [2, 3]])
    return loops(R, rng.uniform(0.55, 0.6), 1e-2)


def lottery(rng: Generator) -> MDP:
    """The best action in state 0 owes all its value to an outcome of 1 in 1,000."""
    T = moves(np.full((3, 2), 2))
    T[0, 1] = 0, 0.001, 0.999
    R = np.array([[1, 0], [rng.uniform(3000, 4000), 0], [0, -1]])
    return mdp(R, T, 0.7, 1e-3)


def slow(rng: Generator, actions: int = 2) -> MDP:
    """Takes over 1,300 sweeps of 8 states, so that a budget of 10,000 backups is too small."""
    R = np.zeros((8, 1)) - np.arange(actions)
    R[0] += rng.uniform(1, 1.1)
    return loops(R, 0.996, 5e-3)


def free_exit() -> MDP:
    """State 1 can end the episode for nothing, or for a price. At the end all actions tie."""
    return mdp([[1, 2], [0, -1], [0, 0]], moves([[2, 2]] * 3), 0.9, 1e-3)


def tied(rng: Generator) -> MDP:
    """Several best actions in every state, and more actions than states."""
    base = dense(rng, 3, 2)
    twice = [0, 1, 1, 0]
    return mdp(base.R[:, twice], base.T[:, twice], base.gamma, base.tol)


def standard_cases(rng: Generator) -> dict[str, MDP]:
    return {
        "other_sizes": dense(rng, 7, 3),
        "more_actions": dense(rng, 3, 5),
        "costs": dense(rng, 5, 3, costs=True),
        "patience": patience(rng),
        "ladder": ladder(rng),
        "restless": restless(rng),
        "tiny": tiny(rng),
        "slow": slow(rng),
        "tied": tied(rng),
        "huge": huge(rng),
        "sinking": sinking(rng),
        "free_exit": free_exit(),
        "lottery": lottery(rng),
    }
