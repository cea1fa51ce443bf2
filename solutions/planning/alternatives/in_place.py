"""Gauss-Seidel sweeps, a generous cap, a random first policy, and the last of tied actions."""

import numpy as np


def bellman_backup(state, action, R, T, gamma, V):
    return sum(p * (R[state, action] + gamma * v) for p, v in zip(T[state, action], V))


def policy_evaluation(policy, R, T, gamma, tol=1e-3):
    V = np.zeros(R.shape[0])
    for sweep in range(10000):
        delta = 0.0
        for s in reversed(range(R.shape[0])):
            v = V[s]
            V[s] = bellman_backup(s, policy[s], R, T, gamma, V)
            delta = max(delta, abs(V[s] - v))
        if delta <= tol:
            break
    return V


def policy_improvement(policy, R, T, V_policy, gamma):
    greedy = policy.copy()
    for s in range(R.shape[0]):
        best = None
        for a in range(R.shape[1]):
            q = bellman_backup(s, a, R, T, gamma, V_policy)
            if best is None or q >= best:
                best, greedy[s] = q, a
    return greedy


def policy_iteration(R, T, gamma, tol=1e-3):
    policy = np.random.randint(R.shape[1], size=R.shape[0])
    for attempt in range(1000):
        V = policy_evaluation(policy, R, T, gamma, tol)
        greedy = policy_improvement(policy, R, T, V, gamma)
        if (greedy == policy).all():
            break
        policy = greedy
    return V, policy


def value_iteration(R, T, gamma, tol=1e-3):
    V = np.zeros(R.shape[0])
    for sweep in range(10000):
        delta = 0.0
        for s in range(R.shape[0]):
            v = V[s]
            V[s] = max(bellman_backup(s, a, R, T, gamma, V) for a in range(R.shape[1]))
            delta = max(delta, abs(V[s] - v))
        if delta <= tol:
            break
    return V, policy_improvement(np.zeros(len(V), int), R, T, V, gamma)
