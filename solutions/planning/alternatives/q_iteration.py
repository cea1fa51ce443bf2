"""Iterates on Q from an optimistic start, with the stricter stopping rule of the textbooks."""

import numpy as np


def value_iteration(R, T, gamma, tol=1e-3):
    Q = np.full(R.shape, R.max() / (1 - gamma))
    while True:
        Q, before = R + gamma * T @ Q.max(axis=1), Q
        if np.abs(Q - before).max() < tol * (1 - gamma) / (2 * gamma):
            return Q.max(axis=1), Q.argmax(axis=1)


def policy_iteration(R, T, gamma, tol=1e-3):
    """Each evaluation starts from the last one's values."""
    rows = np.arange(len(R))
    V, policy = np.zeros(len(R)), np.random.default_rng().integers(R.shape[1], size=len(R))
    while True:
        Q = R + gamma * T @ V
        if np.abs(Q[rows, policy] - V).max() >= tol:
            V = Q[rows, policy]
        elif (Q.argmax(axis=1) != policy).any():
            policy = Q.argmax(axis=1)
        else:
            return V, policy
