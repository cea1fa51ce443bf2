"""Planning in a known Markov decision process.

Throughout, for any number of states S and actions A:

    R       floats of shape (S, A): the expected reward of an action in a state, of any sign or size
    T       floats of shape (S, A, S): T[s, a, n] is the probability of going from s to n under a
    gamma   the discount, above 0 and below 1
    policy  S integers: the action to take in each state
    V       S floats: a value for each state, which may be as far from 0 as ±1e12

Keep the signatures as they are. No function may change an array that it is given.
"""

import numpy as np
from riverswim import RiverSwim

from rlgrade_tools.arrays import FloatArray, IntArray


def bellman_backup(
    state: int, action: int, R: FloatArray, T: FloatArray, gamma: float, V: FloatArray
) -> float:
    """Return the value of taking `action` in `state`, if the next state is worth what `V` says."""
    # TODO: about 2 lines.
    raise NotImplementedError("bellman_backup")


def policy_evaluation(
    policy: IntArray, R: FloatArray, T: FloatArray, gamma: float, tol: float = 1e-3
) -> FloatArray:
    """Return the value of each state under `policy`, to within tol / (1 - gamma).

    Sweeping until no state's value rises or falls by `tol` or more achieves that. With `gamma`
    near 1 it takes thousands of sweeps, however many states there are.
    """
    # TODO: about 10 lines.
    raise NotImplementedError("policy_evaluation")


def policy_improvement(
    policy: IntArray, R: FloatArray, T: FloatArray, V_policy: FloatArray, gamma: float
) -> IntArray:
    """Return a new policy that takes, in each state, an action whose backup of `V_policy` is best.

    Of actions that tie, any will do. `policy` is the current one, which you may use to break ties.
    """
    # TODO: about 6 lines.
    raise NotImplementedError("policy_improvement")


def policy_iteration(
    R: FloatArray, T: FloatArray, gamma: float, tol: float = 1e-3
) -> tuple[FloatArray, IntArray]:
    """Return (V, policy): the optimal values to within tol / (1 - gamma), and their greedy policy.

    Start from any policy, and alternate evaluation and improvement until nothing changes.
    """
    # TODO: about 7 lines.
    raise NotImplementedError("policy_iteration")


def value_iteration(
    R: FloatArray, T: FloatArray, gamma: float, tol: float = 1e-3
) -> tuple[FloatArray, IntArray]:
    """Return (V, policy): the optimal values to within tol / (1 - gamma), and their greedy policy.

    Stop as in `policy_evaluation`. Of actions that tie, any will do.
    """
    # TODO: about 12 lines.
    raise NotImplementedError("value_iteration")


if __name__ == "__main__":
    # Yours to play with: grading does not run this.
    R, T = RiverSwim("WEAK").get_model()
    for solve in (policy_iteration, value_iteration):
        V, policy = solve(R, T, gamma=0.99)
        print(solve.__name__, np.round(V, 3), ["LR"[action] for action in policy])
