"""Hidden checks. Every agent is judged by replay, on testbeds drawn from the course seed."""

import inspect
from dataclasses import dataclass

import bandits as reference
import cases
import numpy as np
import pytest
from _shared import sampling
from _shared.softmax import EXTREME_WITHIN, extreme_logits, softmax

from rlgrade.judge import (
    expect_actions,
    expect_agrees,
    expect_close,
    expect_that,
    for_each,
    frozen,
    indices,
    numbers,
)
from rlgrade_envs.testbed import Bandit, ScriptedTestbed

GRID = ("run", "arm")
GRADIENT_AGENTS = {"gradient": 2, "gradient_biased": 1, "optimal_gradient": 1}
VALUE_AGENTS = {"optimal": 1, "greedy": 2, "epsilon_greedy": 2, "ucb": 2}
AGENTS = VALUE_AGENTS | GRADIENT_AGENTS | {"thompson": 2, "bayes_ucb": 1}


@dataclass(frozen=True)
class Case:
    """A testbed, and the parameters of every agent."""

    values: np.ndarray
    steps: int
    noise: float
    alpha: float = 0.2
    epsilon: float = 0.05
    c: float = 3.0
    prior_mean: float = 0.0
    prior_sd: float = 1.0


def expect_rule(student, agent, case, rng):
    """Run the agent, and fail unless its rule could have made its pulls."""
    rule = getattr(cases, agent)
    arguments = [getattr(case, name) for name in list(inspect.signature(rule).parameters)[1:]]
    runs, arms = case.values.shape
    # Rewards are drawn beforehand, so they follow from the pulls and need no second run.
    script = rng.normal(case.values[..., None], case.noise, (runs, arms, case.steps))
    bandit = student.hold(Bandit(ScriptedTestbed(script, case.noise)))
    # Copies, since an agent is free to change `values`.
    copies = [np.copy(each) if np.ndim(each) else each for each in arguments]
    result = getattr(student, agent)(bandit, rng.spawn(1)[0], *copies)

    chosen = indices(bandit.history()[0], (None, runs), arms, "the arms pulled")
    expect_that(len(chosen) == case.steps, f"you pulled {len(chosen)} times in {case.steps} steps")
    history = cases.History(chosen, script, case.noise)
    allowed = rule(history, *arguments)
    if allowed.preferences is not None:
        given = centred(numbers(result, (runs, arms), "H"))
        within = 1e-3 * (1 + case.alpha * np.abs(history.rewards).max())
        expect_close(given, centred(allowed.preferences), within, "H less its mean", GRID)
    expect_actions(chosen, allowed.chances, suspicious(history, case.values), noun="arm")


def centred(preferences):
    """Adding one number to a run's preferences changes no probability, so it is free."""
    return preferences - preferences.mean(axis=1, keepdims=True)


def suspicious(history, values):
    """Name the choices that give away peeking, shared draws, and a fixed opening round."""
    last_step, last_run = np.zeros((2, *history.pulled.shape), dtype=bool)
    last_step[1:] = history.pulled[:-1]
    last_run[:, 1:] = history.pulled[:, :-1]
    tried = history.counts > 0
    opening = np.arange(len(tried))[:, None, None] < values.shape[1]
    return {
        "the truly best arm": values == values.max(axis=1, keepdims=True),
        "the arm of the step before": last_step,
        "the arm that the run before took": last_run,
        "an arm already tried, in the first round,": tried & opening,
    }


@for_each("agent", AGENTS, seconds=4)
def test_standard_testbed(student, rng, agent):
    """Follows the rule of {agent} on the usual testbed."""
    expect_rule(student, agent, Case(rng.normal(size=(160, 5)), steps=30, noise=3.0), rng)


@for_each("agent", AGENTS, seconds=4)
def test_negative_values(student, rng, agent):
    """Follows the rule of {agent} with other parameters, and values far from 0."""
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
    expect_rule(student, agent, case, rng)
    if agent not in GRADIENT_AGENTS:
        # No number in the thousands can stand for "untried", or for "no best arm yet".
        values = rng.normal([[9900], [-9900]] * 20, 5, size=(40, 3))
        case = Case(values, steps=6, noise=5.0, epsilon=0.0, c=5.0, prior_sd=100.0)
        expect_rule(student, agent, case, rng)


@for_each("agent", AGENTS, seconds=3)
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
    expect_rule(student, agent, case, rng)
    if agent in ("thompson", "bayes_ucb"):
        # A long run forgets its prior. In a short one a narrow prior decides.
        values = rng.normal(0.7, 0.3, size=(250, 3))
        case = Case(values, steps=6, noise=0.2, prior_mean=0.7, prior_sd=0.04)
        expect_rule(student, agent, case, rng)


@for_each("agent", GRADIENT_AGENTS)
def test_huge_rewards(student, rng, agent):
    """Follows the rule of {agent} when rewards are in the thousands."""
    # Only three steps: steps this large multiply a rounding error by hundreds each time.
    case = Case(rng.normal(0, 4000, size=(100, 3)), steps=3, noise=1000.0, alpha=0.9)
    expect_rule(student, agent, case, rng)


@pytest.mark.points(1, question="epsilon_greedy")
def test_extreme_epsilon(student, rng):
    """Follows the rule when epsilon is 0, and when it is 1."""
    for epsilon in (0.0, 1.0):
        case = Case(rng.normal(size=(80, 2)), steps=12, noise=1.0, epsilon=epsilon)
        expect_rule(student, "epsilon_greedy", case, rng)


@pytest.mark.points(1, question="epsilon_greedy", seconds=5)
def test_exploration_rate(student, rng):
    """Explores at just the stated rate, over many runs."""
    case = Case(rng.normal(size=(500, 4)), steps=36, noise=1.0, epsilon=rng.uniform(0.65, 0.75))
    expect_rule(student, "epsilon_greedy", case, rng)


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
    expect_close(counts, pulled.sum(axis=0), what="counts", axes=GRID)
    expect_close(means, expected, 1e-4, "means", GRID)


@pytest.mark.points(2, question="softmax")
def test_softmax_shapes(student, rng):
    """Gives each row's probabilities, for any number of runs and arms."""
    shapes = (6, 4), (3, 3), (1, 7)
    expect_agrees(student, reference.softmax, [[rng.normal(0, 2, shape)] for shape in shapes])


@pytest.mark.points(2, question="softmax")
def test_softmax_extremes(student, rng):
    """Neither overflows nor underflows on preferences in the thousands."""
    preferences = frozen(extreme_logits(rng, 4))
    expect_close(student.softmax(preferences), softmax(preferences), EXTREME_WITHIN, "π", GRID)


@pytest.mark.points(2)
def test_sampling(student, rng):
    """Draws each run's arm with the probabilities in its row, zeros included."""
    probabilities = sampling.random_probabilities(rng, 4000, 8)
    arms = sampling.draw(student.sample_arms, probabilities, rng.spawn(1)[0])
    sampling.expect_drawn(arms, probabilities)


@pytest.mark.points(2)
def test_fresh_draws(student, rng):
    """Makes a new draw for each row, and at each call."""
    sampling.expect_independent_calls(student.sample_arms, student.hold(rng.spawn(1)[0]))


@pytest.mark.points(2)
@pytest.mark.parametrize("pulls", ["few", "many"])
def test_posterior(student, rng, pulls):
    """Gives the posterior after {pulls} pulls, and the prior after none."""
    counts = rng.integers(1, 4 if pulls == "few" else 400, size=(5, 3))
    counts[0, 1] = counts[3] = 0
    means = rng.normal(-1, 2, size=counts.shape) * (counts > 0)
    noise, prior_mean, prior_sd = rng.uniform([1.5, -3, 0.4], [2.5, -1, 0.8])
    expect_agrees(student, reference.posterior, [(means, counts, noise, prior_mean, prior_sd)])
