"""SciPy and the standard library wherever they have the piece."""

import random
from itertools import accumulate

import numpy as np
from scipy.special import softmax


def action_probabilities(network, observations):
    return softmax(network.forward(observations), axis=1)


def sample_actions(probabilities, rng):
    return np.array([random.choices(range(len(p)), weights=p)[0] for p in probabilities])


def discounted_returns(rewards, gamma):
    backwards = (accumulate(r[::-1], lambda later, now: now + gamma * later) for r in rewards)
    return [np.array(list(g), dtype=float)[::-1] for g in backwards]


def normalize_returns(returns):
    flat = np.concatenate(returns)
    return tuple((g - np.mean(flat)) / (np.std(flat) or 1.0) for g in returns)


def log_probability_gradient(probabilities, actions):
    rows = []
    for p, a in zip(probabilities, actions):
        jacobian = np.diag(p) - np.outer(p, p)
        rows.append(jacobian[a] / p[a])
    return np.array(rows)
