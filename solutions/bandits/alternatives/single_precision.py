"""float32 throughout, and arms held as floats."""

import numpy as np

F = np.float32


def softmax(preferences):
    h = np.asarray(preferences, F)
    e = np.exp(h - h.max(1, keepdims=True))
    return e / e.sum(1, keepdims=True)


def sample_arms(probabilities, rng):
    u = rng.random((len(probabilities), 1), dtype=F)
    return np.argmax(u < np.cumsum(probabilities, 1, dtype=F), 1)


def optimal(bandit, rng, values):
    for _ in range(bandit.steps):
        bandit.pull(values.astype(F).argmax(1).astype(F))


def act(bandit, score):
    S, N = np.zeros((2, bandit.runs, bandit.arms), F)
    for t in range(bandit.steps):
        A = score(t, S / np.maximum(N, 1), N).argmax(1)
        hot = np.eye(bandit.arms, dtype=F)[A]
        S += hot * bandit.pull(A.astype(F)).astype(F)[:, None]
        N += hot


def greedy(bandit, rng):
    act(bandit, lambda t, Q, N: -N if t < bandit.arms else Q)


def ucb(bandit, rng, c=3.0):
    act(bandit, lambda t, Q, N: -N if t < bandit.arms else Q + F(c) * np.sqrt(np.log(F(t)) / N))


def climb(bandit, rng, change):
    H = np.zeros((bandit.runs, bandit.arms), F)
    b = np.zeros((bandit.runs, 1), F)
    for t in range(bandit.steps):
        pi = softmax(H)
        A = sample_arms(pi, rng)
        R = bandit.pull(A).astype(F)[:, None]
        H += change((R - b) * (t > 0), np.eye(bandit.arms, dtype=F)[A], pi)
        b += (R - b) / (t + 1)
    return H


def gradient(bandit, rng, alpha=0.2):
    return climb(bandit, rng, lambda gain, hot, pi: F(alpha) * gain * (hot - pi))


def gradient_biased(bandit, rng, alpha=0.2):
    return climb(bandit, rng, lambda gain, hot, pi: F(alpha) * gain * hot)


def optimal_gradient(bandit, rng, values, alpha=0.2):
    q = values.astype(F)
    return climb(bandit, rng, lambda _, hot, pi: F(alpha) * pi * (q - (pi * q).sum(1)[:, None]))


def posterior(means, counts, noise, prior_mean, prior_sd):
    n = counts.astype(F)
    var = 1 / (F(prior_sd) ** -2 + n / F(noise) ** 2)
    mean = var * (F(prior_mean) / F(prior_sd) ** 2 + n * means.astype(F) / F(noise) ** 2)
    return mean, np.sqrt(var)


def thompson(bandit, rng, prior_mean=0.0, prior_sd=1.0):
    act(bandit, lambda t, Q, N: rng.normal(*posterior(Q, N, bandit.noise, prior_mean, prior_sd)))


def bayes_ucb(bandit, rng, c=1.5, prior_mean=0.0, prior_sd=1.0):
    def score(t, Q, N):
        mean, sd = posterior(Q, N, bandit.noise, prior_mean, prior_sd)
        return mean + F(c) * sd

    act(bandit, score)
