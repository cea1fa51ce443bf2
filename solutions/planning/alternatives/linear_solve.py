"""Exact evaluation, and an action is kept unless another is clearly better."""

import numpy as np


def policy_evaluation(policy, R, T, gamma, tol=1e-3):
    n = len(policy)
    P = np.array([T[s, policy[s]] for s in range(n)])
    r = np.array([R[s, policy[s]] for s in range(n)])
    return np.linalg.inv(np.eye(n) - gamma * P) @ r


def policy_improvement(policy, R, T, V_policy, gamma):
    Q = R + gamma * np.einsum("san,n->sa", T, V_policy)
    current = Q[np.arange(len(Q)), policy]
    return np.where(Q.max(axis=1) > current + 1e-6, Q.argmax(axis=1), policy)
