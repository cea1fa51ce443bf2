"""Small decision processes that each expose a kind of bug, and their exact solutions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rlgrade.judge.expect import frozen
from rlgrade_tools.arrays import FloatArray, IntArray

Generator = np.random.Generator


@dataclass(frozen=True)
class MDP:
    R: FloatArray
    T: FloatArray
    gamma: float
    tol: float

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
        """How far from `V` a right answer may be.

        The relative part admits float32, and stopping by `np.allclose` with its default rtol.
        """
        return float((self.tol + 1e-5 * np.abs(V).max()) / (1 - self.gamma))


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


def corridor(rng: Generator, length: int = 12) -> MDP:
    """A prize at the far end, news of which moves one state with each improvement."""
    states = np.arange(length)
    R = np.zeros((length, 2))
    R[:, 0] = rng.uniform(0.9, 1.1)
    R[-1, 1] = 2000
    forward = np.minimum(states + 1, length - 1)
    return mdp(R, moves(np.stack([states, forward], axis=1)), rng.uniform(0.58, 0.6), 1e-2)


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
    """Values that only a small `tol` resolves. Actions move alike, so no policy can cycle."""
    T = np.repeat(rng.dirichlet(np.ones(3), (3, 1)), 2, axis=1)
    R = 1e-3 * (np.array([[1, 2], [2, 1], [1, 2]]) + rng.uniform(0, 0.3, (3, 2)))
    return mdp(R, T, rng.uniform(0.6, 0.65), 1e-8)


def slow(rng: Generator) -> MDP:
    """Takes about 1,400 sweeps."""
    return loops(rng.uniform(0.9, 1.1) * np.array([[1, -1], [0.5, -1]]), 0.996, 4e-3)


def free_exit(gamma: float) -> MDP:
    """State 1 can end the episode for nothing, or for a price. At the end all actions tie."""
    return mdp([[1, 2], [0, -1], [0, 0]], moves([[2, 2]] * 3), gamma, 1e-3)


def tied(rng: Generator) -> MDP:
    """Several best actions in every state, and more actions than states."""
    base = dense(rng, 3, 2)
    twice = [0, 1, 1, 0]
    return mdp(base.R[:, twice], base.T[:, twice], base.gamma, base.tol)
