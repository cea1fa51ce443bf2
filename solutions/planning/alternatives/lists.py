"""No NumPy: lists throughout, the L1 norm for stopping, and ties broken at random."""

import random


def bellman_backup(state, action, R, T, gamma, V):
    ahead = [T[state][action][n] * V[n] for n in range(len(V)) if T[state][action][n] > 0]
    return R[state][action] + gamma * sum(ahead)


def settle(sweep, size, tol):
    V = [0.0] * size
    while True:
        W = sweep(V)
        if sum(abs(w - v) for w, v in zip(W, V)) < tol:
            return W
        V = W


def policy_evaluation(policy, R, T, gamma, tol=1e-3):
    states = range(len(R))
    return settle(
        lambda V: [bellman_backup(s, policy[s], R, T, gamma, V) for s in states], len(R), tol
    )


def options(s, R, T, gamma, V):
    return [bellman_backup(s, a, R, T, gamma, V) for a in range(len(R[s]))]


def policy_improvement(policy, R, T, V_policy, gamma):
    rows = [options(s, R, T, gamma, V_policy) for s in range(len(R))]
    return [random.choice([a for a, q in enumerate(row) if q == max(row)]) for row in rows]


def policy_iteration(R, T, gamma, tol=1e-3):
    policy = [len(R[0]) - 1] * len(R)
    while True:
        V = policy_evaluation(policy, R, T, gamma, tol)
        policy, before = policy_improvement(policy, R, T, V, gamma), policy
        if policy == before:
            return [V, policy]


def value_iteration(R, T, gamma, tol=1e-3):
    V = settle(lambda V: [max(options(s, R, T, gamma, V)) for s in range(len(R))], len(R), tol)
    return V, policy_improvement(None, R, T, V, gamma)
