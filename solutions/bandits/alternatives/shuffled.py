"""Untried arms in a random order, random tie-breaks, padded counts, and code shared by agents."""

import numpy as np

own = np.random.default_rng()


def random_argmax(scores):
    ties = scores == scores.max(axis=1, keepdims=True)
    return np.argmax(ties * (1 + own.random(scores.shape)), axis=1)


def update_means(means, counts, chosen, rewards):
    where = np.asarray(chosen)[:, None]
    n = np.take_along_axis(counts, where, 1) + 1
    old = np.take_along_axis(means, where, 1)
    np.put_along_axis(means, where, (1 - 1 / n) * old + rewards[:, None] / n, 1)
    np.put_along_axis(counts, where, n, 1)


def optimal(bandit, rng, values):
    for _ in range(bandit.steps):
        bandit.pull(random_argmax(values))


def greedy(bandit, rng):
    return epsilon_greedy(bandit, rng, epsilon=0)


def epsilon_greedy(bandit, rng, epsilon=0.05):
    Q, N = np.zeros((2, bandit.runs, bandit.arms))
    for _ in range(bandit.steps):
        A = random_argmax(np.where(N > 0, Q, np.inf))
        explorers = np.flatnonzero(own.binomial(1, epsilon, bandit.runs))
        A[explorers] = own.choice(bandit.arms, len(explorers))
        update_means(Q, N, A, bandit.pull(A))
    return Q


def ucb(bandit, rng, c=3.0):
    Q, N = np.zeros((2, bandit.runs, bandit.arms))
    for a in own.permutation(bandit.arms):
        A = np.full(bandit.runs, a)
        update_means(Q, N, A, bandit.pull(A))
    while N[0].sum() < bandit.steps:
        A = random_argmax(Q + c * np.sqrt(np.log(N.sum(axis=1, keepdims=True)) / (N + 1e-5)))
        update_means(Q, N, A, bandit.pull(A))


def sample_arms(probabilities, rng):
    return own.multinomial(1, probabilities).argmax(axis=1)


def bayes_ucb(bandit, rng, c=1.5, prior_mean=0.0, prior_sd=1.0):
    Q, N = np.zeros((2, bandit.runs, bandit.arms))
    k = (bandit.noise / prior_sd) ** 2
    for _ in range(bandit.steps):
        A = random_argmax((k * prior_mean + N * Q) / (k + N) + c * bandit.noise / np.sqrt(k + N))
        update_means(Q, N, A, bandit.pull(A))
