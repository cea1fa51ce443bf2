"""Hidden checks. Every agent is judged by replay, on testbeds drawn from the course seed."""

import inspect
from dataclasses import dataclass

import bandits as reference
import numpy as np
import pytest
from bandit_rules import RULES, History

from rlgrade.judge.expect import expect, expect_close, frozen, indices, numbers, parts
from rlgrade.judge.replay import FALSE_FAILURE, Chances, confirm, expect_actions
from rlgrade_envs.testbed import Bandit, GaussianTestbed


@dataclass(frozen=True)
class Case:
    values: np.ndarray
    steps: int
    noise: float
    alpha: float = 0.2
    epsilon: float = 0.05
    c: float = 3.0
    prior_mean: float = 0.0
    prior_sd: float = 1.0

    def bandit(self, rng):
        return Bandit(GaussianTestbed(self.values, self.steps, self.noise), rng.integers(2**62))

    def arguments(self, agent):
        """Return what the agent takes after the bandit and the generator."""
        names = list(inspect.signature(RULES[agent]).parameters)[1:]
        return [np.array(self.values) if n == "values" else getattr(self, n) for n in names]


def replay(student, agent, case, rng):
    """Run the agent, fail unless it followed its rule, and return its history."""
    bandit = case.bandit(rng)
    held = student.hold(bandit)
    result = getattr(student, agent)(held, rng.spawn(1)[0], *case.arguments(agent))
    pulls = len(confirm(held.recorder.record(), bandit.recorder))
    expect(pulls == case.steps, f"you pulled {pulls} times, and there are {case.steps} steps")
    history = History(*bandit.history(), bandit.arms, bandit.noise)
    verdict = RULES[agent](history, *case.arguments(agent))
    if verdict.preferences is not None:
        given = numbers(result, case.values.shape, "H")
        expect_close(
            centred(given),
            centred(verdict.preferences),
            within=1e-3 * (1 + case.alpha * np.abs(history.rewards).max()),
            what="H",
            axes=("run", "arm"),
        )
    expect_actions(history.chosen, verdict.chances, suspicious(history, case.values), noun="arm")
    return history


def centred(preferences):
    """Adding one number to a run's preferences changes no probability, so it is free."""
    return preferences - preferences.mean(axis=1, keepdims=True)


def suspicious(history, values):
    """Name the choices that give away peeking, shared draws, and a fixed opening round."""
    last_step, last_run = np.zeros((2, *history.pulled.shape), dtype=bool)
    last_step[1:] = history.pulled[:-1]
    last_run[:, 1:] = history.pulled[:, :-1]
    tried = history.counts > 0
    opening = np.arange(len(tried))[:, None, None] < history.arms
    return {
        "the truly best arm": values == values.max(axis=1, keepdims=True),
        "the arm of the step before": last_step,
        "the arm that the run before took": last_run,
        "an arm already tried, in the first round,": tried & opening,
    }


def expect_alike(given, expected, what):
    """Fail if the paired runs differ, on average, by more than about six standard errors.

    Right code makes each difference symmetric about 0. Hoeffding's inequality for their signs
    then bounds the chance of failing, whatever their sizes.
    """
    gaps = given - expected
    allowed = np.sqrt(2 * np.log(2 / FALSE_FAILURE) * (gaps**2).sum()) / len(gaps)
    expect(
        abs(gaps.mean()) <= allowed,
        f"your mean {what} is {given.mean():.1f}; the rule's is {expected.mean():.1f} "
        f"(allowed: ±{allowed:.1f})",
    )


def regret(values, chosen):
    return (values.max(axis=1) - values[np.arange(len(values)), chosen]).sum(axis=0)


def agents(**points):
    return pytest.mark.parametrize(
        "agent",
        [pytest.param(a, marks=pytest.mark.points(n, question=a)) for a, n in points.items()],
    )


every_agent = agents(
    optimal=1,
    greedy=2,
    epsilon_greedy=2,
    ucb=2,
    gradient=2,
    gradient_biased=1,
    optimal_gradient=1,
    thompson=2,
    bayes_ucb=1,
)


@every_agent
def test_standard_testbed(student, rng, agent):
    """Follows the rule of {agent} on the usual testbed, and earns what that rule earns."""
    case = Case(rng.normal(size=(160, 5)), steps=30, noise=3.0)
    history = replay(student, agent, case, rng)
    # The same arms in a new order, so that neither side gains from the way it breaks ties.
    twin = Case(rng.permuted(case.values, axis=1), case.steps, case.noise)
    bandit = twin.bandit(rng)
    getattr(reference, agent)(bandit, rng, *twin.arguments(agent))
    chosen, rewards = bandit.history()
    expect_alike(history.rewards.sum(axis=0), rewards.sum(axis=0), "total reward")
    expect_alike(regret(case.values, history.chosen), regret(twin.values, chosen), "regret")


@every_agent
def test_negative_values(student, rng, agent):
    """Follows the rule of {agent} with negative values and other parameters."""
    case = Case(
        rng.normal(-7, 1, size=(130, 3)),
        steps=int(rng.integers(24, 30)),
        noise=rng.uniform(1.5, 2),
        alpha=rng.uniform(0.25, 0.35),
        epsilon=rng.uniform(0.3, 0.4),
        c=rng.uniform(1.8, 2.5),
        prior_mean=rng.uniform(-8, -6),
        prior_sd=rng.uniform(2.5, 3),
    )
    replay(student, agent, case, rng)


@every_agent
def test_long_run(student, rng, agent):
    """Follows the rule of {agent} over a long run with more arms and little noise."""
    case = Case(
        rng.normal(2, 0.2, size=(6, int(rng.integers(6, 9)))),
        steps=int(rng.integers(320, 340)),
        noise=rng.uniform(0.4, 0.6),
        alpha=rng.uniform(0.08, 0.14),
        epsilon=rng.uniform(0.65, 0.8),
        c=rng.uniform(0.4, 0.8),
        prior_mean=rng.uniform(2.1, 2.4),
        prior_sd=rng.uniform(0.2, 0.35),
    )
    replay(student, agent, case, rng)


@agents(gradient=2, gradient_biased=1, optimal_gradient=1)
def test_huge_rewards(student, rng, agent):
    """Follows the rule of {agent} when rewards are in the thousands."""
    # Only three steps: steps this large multiply a rounding error by hundreds each time.
    case = Case(rng.normal(0, 4000, size=(100, 3)), steps=3, noise=1000.0, alpha=0.9)
    replay(student, agent, case, rng)


@pytest.mark.points(1, question="epsilon_greedy")
def test_extreme_epsilon(student, rng):
    """Follows the rule when epsilon is 0, and when it is 1."""
    for epsilon in (0.0, 1.0):
        case = Case(rng.normal(size=(80, 2)), steps=12, noise=1.0, epsilon=epsilon)
        replay(student, "epsilon_greedy", case, rng)


@pytest.mark.points(1, question="epsilon_greedy")
def test_exploration_rate(student, rng):
    """Explores at just the stated rate, over many runs."""
    case = Case(rng.normal(size=(500, 4)), steps=36, noise=1.0, epsilon=rng.uniform(0.65, 0.75))
    replay(student, "epsilon_greedy", case, rng)


@pytest.mark.points(2)
@pytest.mark.parametrize(("runs", "arms"), [(7, 4), (3, 5)])
def test_means_of_a_stream(student, rng, runs, arms):
    """Keeps the mean and the count of every arm, for {runs} runs of {arms} arms."""
    chosen, rewards = rng.integers(arms, size=(12, runs)), rng.normal(-1, 3, size=(12, runs))
    rewards[3] = 0
    means, counts = np.zeros((runs, arms)), np.zeros((runs, arms), dtype=np.int64)
    for step in range(len(chosen)):
        student.update_means(means, counts, frozen(chosen[step]), frozen(rewards[step]))
    pulled = chosen[..., None] == np.arange(arms)
    expected = (pulled * rewards[..., None]).sum(axis=0) / np.maximum(pulled.sum(axis=0), 1)
    expect_close(counts, pulled.sum(axis=0), what="counts", axes=("run", "arm"))
    expect_close(means, expected, within=1e-4, what="means", axes=("run", "arm"))


def expect_softmax(student, preferences, within):
    expected = np.exp(preferences - np.logaddexp.reduce(preferences, axis=1, keepdims=True))
    given = student.softmax(frozen(preferences))
    expect_close(given, expected, within=within, what="π", axes=("run", "arm"))


@pytest.mark.points(2, question="softmax")
def test_softmax_shapes(student, rng):
    """Gives each row's probabilities, for any number of runs and arms."""
    for shape in [(6, 4), (3, 3), (1, 7)]:
        expect_softmax(student, rng.normal(0, 2, size=shape), within=1e-5)


@pytest.mark.points(2, question="softmax")
def test_softmax_extremes(student, rng):
    """Neither overflows nor underflows on preferences in the thousands."""
    preferences = rng.normal(size=(6, 4)) + np.array([[3000], [-3000], [0], [900], [0], [0]])
    preferences[4:] += [[-4000, 2000, 2000, 0], [0, -3000, 0, -3000]]
    expect_softmax(student, preferences, within=1e-3)


@pytest.mark.points(2, question="sample_arms")
def test_sampling(student, rng):
    """Draws each run's arm with the probabilities in its row, zeros included."""
    weights = rng.exponential(size=(4000, 4)) ** 2
    weights[np.arange(2000), rng.integers(4, size=2000)] = 0
    probabilities = rng.permutation(weights / weights.sum(axis=1, keepdims=True))
    given = student.sample_arms(frozen(probabilities), rng.spawn(1)[0])
    expect_actions(indices(given, (4000,), 4, "arms"), Chances.exact(probabilities), noun="arm")


@pytest.mark.points(2, question="sample_arms")
def test_fresh_draws(student, rng):
    """Makes a new draw for each row, and at each call."""
    uniform, held = frozen(np.full((200, 7), 1 / 7)), student.hold(rng.spawn(1)[0])
    # These calls may be pooled, because the stub asks that they be independent.
    drawn = np.array(
        [indices(student.sample_arms(uniform, held), (200,), 7, "arms") for _ in range(2)]
    )
    repeat = np.stack([np.zeros((200, 7), dtype=bool), drawn[0][:, None] == np.arange(7)])
    chances = Chances.exact(np.stack([uniform, uniform]))
    expect_actions(drawn, chances, {"the arm of the call before": repeat}, noun="arm")


@pytest.mark.points(2)
@pytest.mark.parametrize("pulls", ["few", "many"])
def test_posterior(student, rng, pulls):
    """Gives the posterior after {pulls} pulls, and the prior after none."""
    counts = rng.integers(1, 4 if pulls == "few" else 400, size=(5, 3))
    counts[0, 1] = counts[3] = 0
    means = rng.normal(-1, 2, size=counts.shape) * (counts > 0)
    noise, prior_mean, prior_sd = rng.uniform([1.5, -3, 0.4], [2.5, -1, 0.8])
    given = student.posterior(frozen(means), frozen(counts), noise, prior_mean, prior_sd)
    mean, sd = parts(given, "mean", "sd")
    trust = counts / (counts + (noise / prior_sd) ** 2)
    expected = prior_mean + trust * (means - prior_mean)
    expect_close(mean, expected, within=1e-4, what="mean", axes=("run", "arm"))
    expect_close(sd, prior_sd * np.sqrt(1 - trust), within=1e-4, what="sd", axes=("run", "arm"))
