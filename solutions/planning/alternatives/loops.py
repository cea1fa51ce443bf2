"""Plain nested loops, with each backup written out and running maxima."""

import numpy as np


def bellman_backup(state, action, R, T, gamma, V):
    total = 0.0
    for n in range(len(V)):
        total += T[state][action][n] * V[n]
    return R[state][action] + gamma * total


def policy_evaluation(policy, R, T, gamma, tol=1e-3):
    S = R.shape[0]
    V = np.zeros(S)
    while True:
        old = V.copy()
        delta = 0
        for s in range(S):
            a = policy[s]
            total = 0.0
            for n in range(S):
                total += T[s][a][n] * old[n]
            V[s] = R[s][a] + gamma * total
            delta = max(delta, abs(V[s] - old[s]))
        if delta < tol:
            break
    return V


def policy_improvement(policy, R, T, V_policy, gamma):
    S, A = R.shape
    result = np.zeros(S, dtype=int)
    for s in range(S):
        best = -np.inf
        choice = 0
        for a in range(A):
            total = 0.0
            for n in range(S):
                total += T[s][a][n] * V_policy[n]
            q = R[s][a] + gamma * total
            if q > best:
                best = q
                choice = a
        result[s] = choice
    return result


def policy_iteration(R, T, gamma, tol=1e-3):
    policy = np.zeros(R.shape[0], dtype=int)
    stable = False
    while not stable:
        V = policy_evaluation(policy, R, T, gamma, tol)
        better = policy_improvement(policy, R, T, V, gamma)
        stable = all(better[s] == policy[s] for s in range(len(policy)))
        policy = better
    return V, policy


def value_iteration(R, T, gamma, tol=1e-3):
    S, A = R.shape
    V = np.zeros(S)
    policy = np.zeros(S, dtype=int)
    while True:
        old = V.copy()
        delta = 0
        for s in range(S):
            best = -np.inf
            for a in range(A):
                total = 0.0
                for n in range(S):
                    total += T[s][a][n] * old[n]
                q = R[s][a] + gamma * total
                if q > best:
                    best = q
                    policy[s] = a
            V[s] = best
            delta = max(delta, abs(V[s] - old[s]))
        if delta < tol:
            break
    return V, policy
