"""No loops over states, and the L2 norm for stopping."""

import numpy as np


def bellman_backup(state, action, R, T, gamma, V):
    return (R + gamma * T.dot(V))[state, action]


def policy_evaluation(policy, R, T, gamma, tol=1e-3):
    rows = np.arange(R.shape[0])
    r, P = R[rows, policy], T[rows, policy]
    V = np.zeros(len(r))
    while True:
        following = r + gamma * P @ V
        if np.linalg.norm(following - V) < tol:
            return following
        V = following


def policy_improvement(policy, R, T, V_policy, gamma):
    return np.argmax(R + gamma * T @ V_policy, axis=1)


def policy_iteration(R, T, gamma, tol=1e-3):
    policy, previous = R.argmax(axis=1), None
    while previous is None or (policy != previous).any():
        V = policy_evaluation(policy, R, T, gamma, tol=tol)
        previous, policy = policy, policy_improvement(policy, R, T, V, gamma)
    return V, policy


def value_iteration(R, T, gamma, tol=1e-3):
    V = np.zeros(R.shape[0])
    while True:
        Q = R + gamma * T @ V
        following = Q.max(axis=1)
        if np.linalg.norm(following - V) < tol:
            return following, Q.argmax(axis=1)
        V = following
