"""Nine ways to play a many-armed bandit.

Each agent plays `bandit.runs` independent runs at once. A run has `bandit.arms` arms.
`bandit.pull(chosen)` takes one arm for each run, shape (runs,), and returns one reward for each
run. These rules hold for every agent:

- Call `bandit.pull` exactly `bandit.steps` times. There are at least as many steps as arms.
- Rewards and true values may be in the thousands, of either sign.
- Learn only from the rewards that `pull` returns. True values are for agents given `values`.
- Runs share nothing: each has its own estimates, and its own random draws at each step.
- Break ties as you like. Draw from `rng`, or from any other generator.
"""

import numpy as np

from rlgrade_envs.testbed import Bandit
from rlgrade_tools.arrays import FloatArray, IntArray


def optimal(bandit: Bandit, rng: np.random.Generator, values: FloatArray) -> None:
    """Always pull the arm with the highest true value. `values` has shape (runs, arms)."""
    ### BEGIN SOLUTION
    best = values.argmax(axis=1)
    for _ in range(bandit.steps):
        bandit.pull(best)
    ### END SOLUTION


def update_means(
    means: FloatArray, counts: IntArray, chosen: IntArray, rewards: FloatArray
) -> None:
    """Add one reward for each run to the sample means. Change `means` and `counts` in place.

    `means[i, a]` is the mean of the `counts[i, a]` rewards that arm a has paid in run i, or 0 if
    there are none. Run i has just pulled arm `chosen[i]` and been paid `rewards[i]`. Leave
    `chosen` and `rewards` unchanged.
    """
    ### BEGIN SOLUTION
    pulled = np.arange(len(chosen)), chosen
    counts[pulled] += 1
    means[pulled] += (rewards - means[pulled]) / counts[pulled]
    ### END SOLUTION


def greedy(bandit: Bandit, rng: np.random.Generator) -> None:
    """Pull each arm once, in any order, and from then on the arm with the best sample mean."""
    ### BEGIN SOLUTION
    means = np.zeros((bandit.runs, bandit.arms))
    counts = np.zeros(means.shape, dtype=np.int64)
    for _ in range(bandit.steps):
        chosen = np.where(counts == 0, np.inf, means).argmax(axis=1)
        update_means(means, counts, chosen, bandit.pull(chosen))
    ### END SOLUTION


def epsilon_greedy(bandit: Bandit, rng: np.random.Generator, epsilon: float = 0.05) -> None:
    """At every step, the first included, explore with probability `epsilon`, from 0 to 1.

    To explore, pull an arm drawn uniformly from all the arms, the greedy one included. Otherwise
    pull an arm that this run has never pulled, if there is one, or else the arm with the best
    sample mean. Every reward counts towards the means.
    """
    ### BEGIN SOLUTION
    means = np.zeros((bandit.runs, bandit.arms))
    counts = np.zeros(means.shape, dtype=np.int64)
    for _ in range(bandit.steps):
        best = np.where(counts == 0, np.inf, means).argmax(axis=1)
        explore = rng.random(bandit.runs) < epsilon
        chosen = np.where(explore, rng.integers(bandit.arms, size=bandit.runs), best)
        update_means(means, counts, chosen, bandit.pull(chosen))
    ### END SOLUTION


def ucb(bandit: Bandit, rng: np.random.Generator, c: float = 3.0) -> None:
    """Pull each arm once, in any order, and then the arm with the highest Q + c √(ln t / N).

    Q is the arm's sample mean and N its number of pulls. t is the number of pulls that the run
    has made so far, not counting the one being chosen. `c` is positive.
    """
    ### BEGIN SOLUTION
    means = np.zeros((bandit.runs, bandit.arms))
    counts = np.zeros(means.shape, dtype=np.int64)
    for t in range(bandit.steps):
        if t < bandit.arms:
            chosen = np.full(bandit.runs, t)
        else:
            chosen = (means + c * np.sqrt(np.log(t) / counts)).argmax(axis=1)
        update_means(means, counts, chosen, bandit.pull(chosen))
    ### END SOLUTION


def softmax(preferences: FloatArray) -> FloatArray:
    """Return the softmax of each row of `preferences`, shape (runs, arms), as a new array.

    Preferences may be in the thousands, of either sign, and far apart within a row or between
    rows. Leave the argument unchanged.
    """
    ### BEGIN SOLUTION
    weights = np.exp(preferences - preferences.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
    ### END SOLUTION


def sample_arms(probabilities: FloatArray, rng: np.random.Generator) -> IntArray:
    """Return one arm for each run, shape (runs,), drawn with the probabilities in its row.

    `probabilities` has shape (runs, arms) and may hold zeros; leave it unchanged. Each row, and
    each call, makes a draw of its own.
    """
    ### BEGIN SOLUTION
    # The last edge is left out: rounding can put it just below 1.
    edges = probabilities.cumsum(axis=1)[:, :-1]
    return (rng.random((len(probabilities), 1)) >= edges).sum(axis=1)
    ### END SOLUTION


def gradient(bandit: Bandit, rng: np.random.Generator, alpha: float = 0.2) -> FloatArray:
    """Learn preferences H by stochastic gradient ascent. Return the final H, shape (runs, arms).

    H starts at 0. At each step draw an arm A from π = softmax(H), receive R, and change every
    arm a by alpha (R − b) (1[a = A] − π(a)). The baseline b is the mean of the run's earlier
    rewards, without R; at the first step it is R itself.
    """
    ### BEGIN SOLUTION
    preferences = np.zeros((bandit.runs, bandit.arms))
    earned = np.zeros(bandit.runs)
    for t in range(bandit.steps):
        policy = softmax(preferences)
        chosen = sample_arms(policy, rng)
        rewards = bandit.pull(chosen)
        baseline = earned / t if t else rewards
        direction = np.eye(bandit.arms)[chosen] - policy
        preferences += alpha * (rewards - baseline)[:, None] * direction
        earned += rewards
    return preferences
    ### END SOLUTION


def gradient_biased(bandit: Bandit, rng: np.random.Generator, alpha: float = 0.2) -> FloatArray:
    """Like `gradient`, but change only the pulled arm, by alpha (R − b). Return the final H."""
    ### BEGIN SOLUTION
    preferences = np.zeros((bandit.runs, bandit.arms))
    earned = np.zeros(bandit.runs)
    for t in range(bandit.steps):
        policy = softmax(preferences)
        chosen = sample_arms(policy, rng)
        rewards = bandit.pull(chosen)
        baseline = earned / t if t else rewards
        preferences[np.arange(bandit.runs), chosen] += alpha * (rewards - baseline)
        earned += rewards
    return preferences
    ### END SOLUTION


def optimal_gradient(
    bandit: Bandit, rng: np.random.Generator, values: FloatArray, alpha: float = 0.2
) -> FloatArray:
    """Follow the exact gradient, from the true `values` q. Return the final H, shape (runs, arms).

    H starts at 0. At each step pull an arm drawn from π = softmax(H), ignore its reward, and then
    change every arm a by alpha π(a) (q(a) − Σ π q). `values` has shape (runs, arms).
    """
    ### BEGIN SOLUTION
    preferences = np.zeros((bandit.runs, bandit.arms))
    for _ in range(bandit.steps):
        policy = softmax(preferences)
        bandit.pull(sample_arms(policy, rng))
        expected = (policy * values).sum(axis=1, keepdims=True)
        preferences += alpha * policy * (values - expected)
    return preferences
    ### END SOLUTION


def posterior(
    means: FloatArray, counts: IntArray, noise: float, prior_mean: float, prior_sd: float
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and the standard deviation of each arm's value, given its rewards.

    `means` and `counts` are as in `update_means`; leave them unchanged. Both results have their
    shape. Before any reward, a value is Gaussian with `prior_mean` and standard deviation
    `prior_sd`. `noise` is the standard deviation of a reward. Both deviations are positive, and
    counts may be 0.
    """
    ### BEGIN SOLUTION
    precision = 1 / prior_sd**2 + counts / noise**2
    centre = (prior_mean / prior_sd**2 + counts * means / noise**2) / precision
    return centre, 1 / np.sqrt(precision)
    ### END SOLUTION


def thompson(
    bandit: Bandit, rng: np.random.Generator, prior_mean: float = 0.0, prior_sd: float = 1.0
) -> None:
    """At every step draw a value for each arm from its posterior, and pull the highest.

    The draws are independent. There is no opening round: an arm never pulled has the prior.
    `bandit.noise` is the standard deviation of a reward.
    """
    ### BEGIN SOLUTION
    means = np.zeros((bandit.runs, bandit.arms))
    counts = np.zeros(means.shape, dtype=np.int64)
    for _ in range(bandit.steps):
        centre, spread = posterior(means, counts, bandit.noise, prior_mean, prior_sd)
        chosen = (centre + spread * rng.standard_normal(centre.shape)).argmax(axis=1)
        update_means(means, counts, chosen, bandit.pull(chosen))
    ### END SOLUTION


def bayes_ucb(
    bandit: Bandit,
    rng: np.random.Generator,
    c: float = 1.5,
    prior_mean: float = 0.0,
    prior_sd: float = 1.0,
) -> None:
    """At every step pull the arm with the highest posterior mean + c × posterior deviation.

    There is no opening round: an arm never pulled has the prior. `bandit.noise` is the standard
    deviation of a reward, and `c` is positive.
    """
    ### BEGIN SOLUTION
    means = np.zeros((bandit.runs, bandit.arms))
    counts = np.zeros(means.shape, dtype=np.int64)
    for _ in range(bandit.steps):
        centre, spread = posterior(means, counts, bandit.noise, prior_mean, prior_sd)
        chosen = (centre + c * spread).argmax(axis=1)
        update_means(means, counts, chosen, bandit.pull(chosen))
    ### END SOLUTION
