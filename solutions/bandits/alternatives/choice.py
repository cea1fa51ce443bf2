"""Writes down every probability, and draws with `choice`."""

import numpy as np


def sample_arms(probabilities, rng):
    return np.array([rng.choice(len(p), p=p) for p in probabilities])


def epsilon_greedy(bandit, rng, epsilon=0.05):
    total = np.zeros((bandit.runs, bandit.arms))
    N = np.zeros((bandit.runs, bandit.arms))
    for _ in range(bandit.steps):
        Q = np.divide(total, N, out=np.full(N.shape, np.inf), where=N > 0)
        best = Q == Q.max(axis=1, keepdims=True)
        p = epsilon / bandit.arms + (1 - epsilon) * best / best.sum(axis=1, keepdims=True)
        A = sample_arms(p, rng)
        onehot = np.eye(bandit.arms)[A]
        total += onehot * bandit.pull(A)[:, None]
        N += onehot
