"""Single precision, and np.allclose with no relative tolerance for stopping."""

import numpy as np


def bellman_backup(state, action, R, T, gamma, V):
    return np.float32(R[state, action] + gamma * np.sum(T[state, action, :] * V))


def policy_evaluation(policy, R, T, gamma, tol=1e-3):
    chosen = np.eye(R.shape[1])[policy]
    V = np.zeros(len(R), dtype=np.float32)
    while True:
        before, V = V, (chosen * (R + gamma * T @ V)).sum(1).astype(np.float32)
        if np.allclose(V, before, rtol=0, atol=tol):
            return V


def value_iteration(R, T, gamma, tol=1e-3):
    V = np.ones(len(R), dtype=np.float32)
    while True:
        before, V = V, (R + gamma * T @ V).max(1).astype(np.float32)
        if np.allclose(V, before, rtol=0, atol=tol):
            return V, (R + gamma * T @ V).argmax(1).astype(np.uint8)
