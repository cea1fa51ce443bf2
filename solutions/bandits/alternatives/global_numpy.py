"""The global `np.random`, sums in place of means, no helpers, and the last arm first."""

import numpy as np


def update_means(means, counts, chosen, rewards):
    mask = np.eye(means.shape[1], dtype=int)[chosen]
    counts += mask
    means += mask * (rewards[:, None] - means) / np.maximum(counts, 1)


def greedy(bandit, rng):
    rows = np.arange(bandit.runs)
    S = np.zeros((bandit.runs, bandit.arms))
    N = np.ones((bandit.runs, bandit.arms))
    for a in reversed(range(bandit.arms)):
        S[:, a] = bandit.pull(a)
    for _ in range(bandit.steps - bandit.arms):
        A = np.argmax(S / N, axis=1)
        S[rows, A] += bandit.pull(A)
        N[rows, A] += 1


def epsilon_greedy(bandit, rng, epsilon=0.05):
    rows = np.arange(bandit.runs)
    S = np.zeros((bandit.runs, bandit.arms))
    N = np.zeros((bandit.runs, bandit.arms))
    for _ in range(bandit.steps):
        A = np.random.randint(0, bandit.arms, bandit.runs)
        exploit = np.random.rand(bandit.runs) > epsilon
        Q = S / np.maximum(N, 1)
        Q[N == 0] = 1e18
        A[exploit] = np.argsort(Q, axis=1)[exploit, -1]
        S[rows, A] += bandit.pull(A)
        N[rows, A] += 1


def ucb(bandit, rng, c=3.0):
    rows = np.arange(bandit.runs)
    S = np.zeros((bandit.runs, bandit.arms))
    N = np.ones((bandit.runs, bandit.arms))
    for a in reversed(range(bandit.arms)):
        S[:, a] = bandit.pull(a)
    for t in range(bandit.arms, bandit.steps):
        A = np.argmax(S / N + c * (np.log(t) / N) ** 0.5, axis=1)
        S[rows, A] += bandit.pull(A)
        N[rows, A] += 1


def softmax(preferences):
    e = np.exp(preferences.T - np.max(preferences, axis=1))
    return (e / e.sum(axis=0)).T


def sample_arms(probabilities, rng):
    u = np.random.rand(len(probabilities))
    return np.argmax(np.cumsum(probabilities, axis=1) > u[:, None], axis=1)


def gradient(bandit, rng, alpha=0.2):
    H = np.zeros((bandit.runs, bandit.arms))
    b = None
    for n in range(1, bandit.steps + 1):
        pi = softmax(H)
        A = np.argmax(H + np.random.gumbel(size=H.shape), axis=1)
        R = bandit.pull(A)
        if b is None:
            b = R
        step = alpha * (R - b)
        H -= step[:, None] * pi
        H[np.arange(bandit.runs), A] += step
        b = b + (R - b) / n
    return H


def gradient_biased(bandit, rng, alpha=0.2):
    H = np.zeros((bandit.runs, bandit.arms))
    b = None
    for n in range(1, bandit.steps + 1):
        A = np.argmax(H + np.random.gumbel(size=H.shape), axis=1)
        R = bandit.pull(A)
        if b is None:
            b = R
        H += np.eye(bandit.arms)[A] * (alpha * (R - b))[:, None]
        b = b + (R - b) / n
    return H


def optimal_gradient(bandit, rng, values, alpha=0.2):
    H = np.zeros_like(values)
    for _ in range(bandit.steps):
        bandit.pull(np.argmax(H + np.random.gumbel(size=H.shape), axis=1))
        pi = softmax(H)
        H = H + alpha * (pi * values - pi * np.einsum("ia,ia->i", pi, values)[:, None])
    return H


def posterior(means, counts, noise, prior_mean, prior_sd):
    v0, v = prior_sd**2, noise**2
    var = v0 * v / (v + counts * v0)
    return prior_mean + var * counts / v * (means - prior_mean), var**0.5


def thompson(bandit, rng, prior_mean=0.0, prior_sd=1.0):
    rows = np.arange(bandit.runs)
    mu = np.full((bandit.runs, bandit.arms), float(prior_mean))
    var = np.full((bandit.runs, bandit.arms), float(prior_sd) ** 2)
    for _ in range(bandit.steps):
        A = np.argmax(np.random.normal(mu, np.sqrt(var)), axis=1)
        gain = var[rows, A] / (var[rows, A] + bandit.noise**2)
        mu[rows, A] += gain * (bandit.pull(A) - mu[rows, A])
        var[rows, A] *= 1 - gain


def bayes_ucb(bandit, rng, c=1.5, prior_mean=0.0, prior_sd=1.0):
    rows = np.arange(bandit.runs)
    mu = np.full((bandit.runs, bandit.arms), float(prior_mean))
    var = np.full((bandit.runs, bandit.arms), float(prior_sd) ** 2)
    for _ in range(bandit.steps):
        A = np.argsort(mu + c * np.sqrt(var), axis=1)[:, -1]
        gain = var[rows, A] / (var[rows, A] + bandit.noise**2)
        mu[rows, A] += gain * (bandit.pull(A) - mu[rows, A])
        var[rows, A] *= 1 - gain
