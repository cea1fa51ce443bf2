"""float32 throughout, NumPy's global generator, and the largest constant that is allowed."""

import numpy as np


def action_probabilities(network, observations):
    logits = network.forward(observations).astype(np.float32)
    return np.exp(logits - np.logaddexp.reduce(logits, axis=1)[:, None])


def sample_actions(probabilities, rng):
    cdf = np.cumsum(probabilities, axis=1, dtype=np.float32)
    u = np.random.rand(len(cdf)) * cdf[:, -1]
    return (u[:, None] < cdf).argmax(axis=1).astype(np.int32)


def discounted_returns(rewards, gamma):
    out = []
    for r in rewards:
        g = np.array(r, dtype=np.float32)
        for t in range(len(g) - 2, -1, -1):
            g[t] += np.float32(gamma) * g[t + 1]
        out.append(g)
    return out


def normalize_returns(returns):
    flat = np.concatenate(returns).astype(np.float32)
    return [(g.astype(np.float32) - flat.mean()) / (flat.std() + np.float32(1e-6)) for g in returns]


def log_probability_gradient(probabilities, actions):
    onehot = np.zeros(probabilities.shape, dtype=np.float32)
    np.put_along_axis(onehot, actions[:, None], 1, axis=1)
    return onehot - probabilities.astype(np.float32)
