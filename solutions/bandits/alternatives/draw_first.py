"""A generator of its own, seeded with a constant in each call; draws first and decides later."""

import numpy as np


class Tally:
    def __init__(self, bandit):
        self.bandit = bandit
        self.n = np.zeros((bandit.runs, bandit.arms))
        self.total = np.zeros((bandit.runs, bandit.arms))

    def pull(self, arms):
        where = (np.arange(self.bandit.runs), arms)
        np.add.at(self.total, where, self.bandit.pull(arms))
        np.add.at(self.n, where, 1)


def epsilon_greedy(bandit, rng, epsilon=0.05):
    # One number serves as the coin and, stretched, as the arm.
    draws = np.random.default_rng(0).random((bandit.runs, bandit.steps))
    tally = Tally(bandit)
    for u in draws.T:
        # 0 / 0 is NaN, which argmax takes first.
        with np.errstate(invalid="ignore"):
            arms = np.argmax(tally.total / tally.n, axis=1)
        explore = u < epsilon
        arms[explore] = np.floor(u[explore] / epsilon * bandit.arms)
        tally.pull(arms)


def gradient(bandit, rng, alpha=0.2):
    clocks = np.random.RandomState(42).exponential(size=(bandit.steps, bandit.runs, bandit.arms))
    H = np.zeros((bandit.runs, bandit.arms))
    paid = np.zeros((bandit.steps, bandit.runs))
    for t, clock in enumerate(clocks):
        # Keeping the largest preference at 0 changes no probability.
        H -= H.max(axis=1, keepdims=True)
        pi = np.exp(H) / np.exp(H).sum(axis=1, keepdims=True)
        arms = np.argmax(pi / clock, axis=1)
        paid[t] = bandit.pull(arms)
        b = paid[: max(t, 1)].mean(axis=0)
        H += alpha * (paid[t] - b)[:, None] * ((np.arange(bandit.arms) == arms[:, None]) - pi)
    return H


def thompson(bandit, rng, prior_mean=0.0, prior_sd=1.0):
    tally = Tally(bandit)
    for z in np.random.default_rng(0).normal(size=(bandit.steps, bandit.runs, bandit.arms)):
        precision = prior_sd**-2 + tally.n * bandit.noise**-2
        mean = (prior_mean * prior_sd**-2 + tally.total * bandit.noise**-2) / precision
        tally.pull(np.argmax(mean + z / np.sqrt(precision), axis=1))
