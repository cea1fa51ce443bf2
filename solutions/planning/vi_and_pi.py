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
    ### BEGIN SOLUTION
    future = T[state, action] @ V
    return float(R[state, action] + gamma * future)
    ### END SOLUTION


def policy_evaluation(
    policy: IntArray, R: FloatArray, T: FloatArray, gamma: float, tol: float = 1e-3
) -> FloatArray:
    """Return the value of each state under `policy`, to within tol / (1 - gamma).

    Sweeping until no state's value rises or falls by `tol` or more achieves that. With `gamma`
    near 1 it takes thousands of sweeps, however many states there are.
    """
    ### BEGIN SOLUTION
    num_states = len(R)
    V = np.zeros(num_states)
    while True:
        new_V = np.zeros(num_states)
        for s in range(num_states):
            new_V[s] = bellman_backup(s, int(policy[s]), R, T, gamma, V)
        change = np.max(np.abs(new_V - V))
        V = new_V
        if change < tol:
            return V
    ### END SOLUTION


def policy_improvement(
    policy: IntArray, R: FloatArray, T: FloatArray, V_policy: FloatArray, gamma: float
) -> IntArray:
    """Return a new policy that takes, in each state, an action whose backup of `V_policy` is best.

    Of actions that tie, any will do. `policy` is the current one, which you may use to break ties.
    """
    ### BEGIN SOLUTION
    num_states, num_actions = R.shape
    new_policy = np.zeros(num_states, dtype=int)
    for s in range(num_states):
        q = [bellman_backup(s, a, R, T, gamma, V_policy) for a in range(num_actions)]
        new_policy[s] = np.argmax(q)
    return new_policy
    ### END SOLUTION


def policy_iteration(
    R: FloatArray, T: FloatArray, gamma: float, tol: float = 1e-3
) -> tuple[FloatArray, IntArray]:
    """Return (V, policy): the optimal values to within tol / (1 - gamma), and their greedy policy.

    Start from any policy, and alternate evaluation and improvement until nothing changes.
    """
    ### BEGIN SOLUTION
    policy = np.zeros(len(R), dtype=int)
    while True:
        V = policy_evaluation(policy, R, T, gamma, tol)
        new_policy = policy_improvement(policy, R, T, V, gamma)
        if np.array_equal(new_policy, policy):
            return V, policy
        policy = new_policy
    ### END SOLUTION


def value_iteration(
    R: FloatArray, T: FloatArray, gamma: float, tol: float = 1e-3
) -> tuple[FloatArray, IntArray]:
    """Return (V, policy): the optimal values to within tol / (1 - gamma), and their greedy policy.

    Stop as in `policy_evaluation`. Of actions that tie, any will do.
    """
    ### BEGIN SOLUTION
    num_states, num_actions = R.shape
    V = np.zeros(num_states)
    policy = np.zeros(num_states, dtype=int)
    while True:
        new_V = np.zeros(num_states)
        for s in range(num_states):
            q = [bellman_backup(s, a, R, T, gamma, V) for a in range(num_actions)]
            new_V[s] = max(q)
        change = np.max(np.abs(new_V - V))
        V = new_V
        if change < tol:
            return V, policy_improvement(policy, R, T, V, gamma)
    ### END SOLUTION


if __name__ == "__main__":
    # Yours to play with: grading does not run this.
    R, T = RiverSwim("WEAK").get_model()
    for solve in (policy_iteration, value_iteration):
        V, policy = solve(R, T, gamma=0.99)
        print(solve.__name__, np.round(V, 3), ["LR"[action] for action in policy])
