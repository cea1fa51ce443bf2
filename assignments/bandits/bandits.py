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
    # TODO: about 3 lines.
    raise NotImplementedError("optimal")


def update_means(
    means: FloatArray, counts: IntArray, chosen: IntArray, rewards: FloatArray
) -> None:
    """Add one reward for each run to the sample means. Change `means` and `counts` in place.

    `means[i, a]` is the mean of the `counts[i, a]` rewards that arm a has paid in run i, or 0 if
    there are none. Run i has just pulled arm `chosen[i]` and been paid `rewards[i]`. Leave
    `chosen` and `rewards` unchanged.
    """
    # TODO: about 3 lines.
    raise NotImplementedError("update_means")


def greedy(bandit: Bandit, rng: np.random.Generator) -> None:
    """Pull each arm once, in any order, and from then on the arm with the best sample mean."""
    # TODO: about 5 lines.
    raise NotImplementedError("greedy")


def epsilon_greedy(bandit: Bandit, rng: np.random.Generator, epsilon: float = 0.05) -> None:
    """At every step, the first included, explore with probability `epsilon`, from 0 to 1.

    To explore, pull an arm drawn uniformly from all the arms, the greedy one included. Otherwise
    pull an arm that this run has never pulled, if there is one, or else the arm with the best
    sample mean. Every reward counts towards the means.
    """
    # TODO: about 7 lines.
    raise NotImplementedError("epsilon_greedy")


def ucb(bandit: Bandit, rng: np.random.Generator, c: float = 3.0) -> None:
    """Pull each arm once, in any order, and then the arm with the highest Q + c √(ln t / N).

    Q is the arm's sample mean and N its number of pulls. t is the number of pulls that the run
    has made so far, not counting the one being chosen. `c` is positive.
    """
    # TODO: about 8 lines.
    raise NotImplementedError("ucb")


def softmax(preferences: FloatArray) -> FloatArray:
    """Return the softmax of each row of `preferences`, shape (runs, arms), as a new array.

    Preferences may be in the thousands, of either sign, and far apart within a row or between
    rows. Leave the argument unchanged.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("softmax")


def sample_arms(probabilities: FloatArray, rng: np.random.Generator) -> IntArray:
    """Return one arm for each run, shape (runs,), drawn with the probabilities in its row.

    `probabilities` has shape (runs, arms) and may hold zeros; leave it unchanged. Each row, and
    each call, makes a draw of its own.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("sample_arms")


def gradient(bandit: Bandit, rng: np.random.Generator, alpha: float = 0.2) -> FloatArray:
    """Learn preferences H by stochastic gradient ascent. Return the final H, shape (runs, arms).

    H starts at 0. At each step draw an arm A from π = softmax(H), receive R, and change every
    arm a by alpha (R − b) (1[a = A] − π(a)). The baseline b is the mean of the run's earlier
    rewards, without R; at the first step it is R itself.
    """
    # TODO: about 11 lines.
    raise NotImplementedError("gradient")


def gradient_biased(bandit: Bandit, rng: np.random.Generator, alpha: float = 0.2) -> FloatArray:
    """Like `gradient`, but change only the pulled arm, by alpha (R − b). Return the final H."""
    # TODO: about 10 lines.
    raise NotImplementedError("gradient_biased")


def optimal_gradient(
    bandit: Bandit, rng: np.random.Generator, values: FloatArray, alpha: float = 0.2
) -> FloatArray:
    """Follow the exact gradient, from the true `values` q. Return the final H, shape (runs, arms).

    H starts at 0. At each step pull an arm drawn from π = softmax(H), ignore its reward, and then
    change every arm a by alpha π(a) (q(a) − Σ π q). `values` has shape (runs, arms).
    """
    # TODO: about 7 lines.
    raise NotImplementedError("optimal_gradient")


def posterior(
    means: FloatArray, counts: IntArray, noise: float, prior_mean: float, prior_sd: float
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and the standard deviation of each arm's value, given its rewards.

    `means` and `counts` are as in `update_means`; leave them unchanged. Both results have their
    shape. Before any reward, a value is Gaussian with `prior_mean` and standard deviation
    `prior_sd`. `noise` is the standard deviation of a reward. Both deviations are positive, and
    counts may be 0.
    """
    # TODO: about 3 lines.
    raise NotImplementedError("posterior")


def thompson(
    bandit: Bandit, rng: np.random.Generator, prior_mean: float = 0.0, prior_sd: float = 1.0
) -> None:
    """At every step draw a value for each arm from its posterior, and pull the highest.

    The draws are independent. There is no opening round: an arm never pulled has the prior.
    `bandit.noise` is the standard deviation of a reward.
    """
    # TODO: about 6 lines.
    raise NotImplementedError("thompson")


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
    # TODO: about 6 lines.
    raise NotImplementedError("bayes_ucb")
