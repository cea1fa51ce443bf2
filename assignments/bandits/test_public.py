"""The public checks. Agents play scripted bandits, small enough to follow by hand."""

import numpy as np
import pytest

from rlgrade.judge import (
    Chances,
    expect_actions,
    expect_close,
    expect_fresh,
    expect_that,
    frozen,
    indices,
    numbers,
    parts,
)
from rlgrade.judge.replay import confirm
from rlgrade_envs.testbed import Bandit, ScriptedTestbed

GRID = ("run", "arm")


def play(student, agent, script, noise, rng, *arguments):
    """Return the agent's result, and its pulls and rewards with shape (steps, runs)."""
    bandit = Bandit(ScriptedTestbed(script, float(noise)))
    held = student.hold(bandit)
    result = getattr(student, agent)(held, rng.spawn(1)[0], *arguments)
    pulls = len(confirm(held.recorder.record(), bandit.recorder))
    expect_that(pulls == bandit.steps, f"you pulled {pulls} times in {bandit.steps} steps")
    return result, *bandit.history()


def expect_path(student, agent, rule, cases, rng, *extra):
    """Compare the pulls with the one right path. The order of the opening round is free."""
    parameters = [*cases[f"{rule}_parameters"].tolist(), *extra]
    _, chosen, rewards = play(student, agent, cases["script"], cases["noise"], rng, *parameters)
    for run, path in enumerate(cases[f"{rule}_path"].T):
        yours, paid = chosen[:, run], rewards[:, run]
        expect_that(
            sorted(yours[:3]) == [0, 1, 2],
            f"run {run}: you began with arms {yours[:3].tolist()}, but here the rule starts by "
            "trying each of the three",
        )
        for step in range(3, len(path)):
            seen = "; ".join(
                f"arm {arm} paid {paid[:step][yours[:step] == arm].tolist()}" for arm in range(3)
            )
            expect_that(
                yours[step] == path[step],
                f"run {run}, step {step}: you pulled arm {yours[step]}, and the rule pulls arm "
                f"{path[step]}. So far {seen}. Parameters: {parameters}, noise {cases['noise']}",
            )


def expect_opening(student, agent, rng, *arguments):
    """However well the first arm pays, the untried ones come next."""
    _, chosen, _ = play(student, agent, np.full((1, 3, 3), 9000.0), 1, rng, *arguments)
    arms = chosen[:, 0].tolist()
    expect_that(sorted(arms) == [0, 1, 2], f"every arm pays 9000, and you began with arms {arms}")


def expect_tree(student, agent, cases, rng, runs=800):
    """Play four steps many times. The data gives the rule's chances along every possible path."""
    parameters = cases[f"{agent}_parameters"].tolist()
    known = [np.tile(cases["tree_values"], (runs, 1))] if agent == "optimal_gradient" else []
    script = np.tile(cases["tree"], (runs, 1, 1))
    result, chosen, rewards = play(student, agent, script, cases["noise"], rng, *known, *parameters)
    paths = np.ravel_multi_index(tuple(chosen), (3, 3, 3, 3))
    if f"{agent}_preferences" in cases:
        given, right = numbers(result, (runs, 3), "H"), cases[f"{agent}_preferences"][paths]
        # Adding one number to all of a run's preferences changes nothing, so it is allowed.
        errors = np.ptp(given - right, axis=1)
        run = errors.argmax()
        values = f" and values {cases['tree_values'].tolist()}" if known else ""
        expect_that(
            errors[run] < 1e-3,
            f"with alpha {parameters[0]}{values}, a run pulled arms {chosen[:, run].tolist()} and "
            f"was paid {rewards[:, run].tolist()}: you gave H = {given[run].round(3).tolist()}, "
            f"and the rule gives {right[run].round(3).tolist()}",
        )
    chances = Chances(cases[f"{agent}_low"][:, paths], cases[f"{agent}_high"][:, paths])
    expect_actions(chosen, chances, noun="arm")


@pytest.mark.points(1, question="optimal")
def test_optimal(student, rng):
    """Pulls each run's best arm at every step."""
    values = np.array([[0.5, 2.0, 1.0], [-1.0, -3.0, -0.5]])
    _, chosen, _ = play(student, "optimal", np.dstack([values] * 4), 0, rng, values)
    expect_close(chosen, [[1, 2]] * 4, what="the arm pulled", axes=("step", "run"))


@pytest.mark.points(2)
def test_update_means(student):
    """Updates the pulled arm's mean and count in each run, in place."""
    means, counts = np.array([[2.0, 0.0, 1.0], [0.0, -1.0, 4.0]]), np.array([[3, 0, 1], [0, 2, 1]])
    student.update_means(means, counts, frozen(np.array([0, 2])), frozen(np.array([4.0, -1.0])))
    student.update_means(means, counts, frozen(np.array([1, 1])), frozen(np.array([0.5, 5.0])))
    expect_close(counts, [[4, 1, 1], [0, 3, 2]], what="counts", axes=GRID)
    expect_close(means, [[2.5, 0.5, 1], [0, 1, 1.5]], within=1e-4, what="means", axes=GRID)


@pytest.mark.points(3, question="greedy")
def test_greedy(student, public_cases, rng):
    """Tries each arm, then follows the best sample mean."""
    expect_path(student, "greedy", "greedy", public_cases, rng)
    expect_opening(student, "greedy", rng)


@pytest.mark.points(1, question="epsilon_greedy")
def test_no_exploration(student, public_cases, rng):
    """Is greedy when epsilon is 0."""
    expect_path(student, "epsilon_greedy", "greedy", public_cases, rng, 0.0)
    expect_opening(student, "epsilon_greedy", rng, 0.0)


@pytest.mark.points(3, question="epsilon_greedy", seconds=3)
def test_exploration(student, public_cases, rng):
    """Explores with probability epsilon, among all arms, from the first step."""
    expect_tree(student, "epsilon_greedy", public_cases, rng, runs=1500)


@pytest.mark.points(4, question="ucb")
def test_ucb(student, public_cases, rng):
    """Tries each arm, then follows the highest upper bound."""
    expect_path(student, "ucb", "ucb", public_cases, rng)
    expect_opening(student, "ucb", rng)


@pytest.mark.points(2)
def test_softmax(student):
    """Turns each row of preferences into probabilities, also with 1000 added to a row."""
    preferences = np.array([[0.0, 0.0, 0.0], [1.0, 2.0, -1.0]])
    expected = [[1 / 3, 1 / 3, 1 / 3], [0.259496, 0.705385, 0.035119]]
    expect_close(student.softmax(frozen(preferences)), expected, 1e-5, "π", GRID)
    preferences[1] += 1000
    expect_close(student.softmax(frozen(preferences)), expected, 1e-3, "π, with 1000 added", GRID)


@pytest.mark.points(2)
def test_sample_arms(student, rng):
    """Draws each run's arm with the probabilities in its row, afresh at each call."""
    probabilities = frozen(np.tile([[0.2, 0.5, 0.3], [0.9, 0.0, 0.1]], (500, 1)))
    generator = student.hold(rng)
    given = student.sample_arms(probabilities, generator)
    expect_actions(indices(given, (1000,), 3, "arms"), Chances.exact(probabilities), noun="arm")
    expect_fresh(lambda: student.sample_arms(probabilities[:50], generator), "arms")


@pytest.mark.points(4, question="gradient", seconds=3)
def test_gradient(student, public_cases, rng):
    """Draws from the softmax, and moves every preference along the sampled gradient."""
    expect_tree(student, "gradient", public_cases, rng)


@pytest.mark.points(3, question="gradient_biased", seconds=3)
def test_gradient_biased(student, public_cases, rng):
    """Draws from the softmax, and moves only the pulled arm's preference."""
    expect_tree(student, "gradient_biased", public_cases, rng)


@pytest.mark.points(3, question="optimal_gradient", seconds=3)
def test_optimal_gradient(student, public_cases, rng):
    """Draws from the softmax, and moves the preferences along the exact gradient."""
    expect_tree(student, "optimal_gradient", public_cases, rng)


@pytest.mark.points(2)
def test_posterior(student):
    """Blends the prior with the sample mean, and narrows with each pull."""
    means, counts = frozen(np.array([[0.0, 4.0, -2.0]])), frozen(np.array([[0, 4, 12]]))
    mean, sd = parts(student.posterior(means, counts, 3.0, 1.0, 1.5), "mean", "sd")
    expect_close(mean, [[1, 2.5, -1.25]], within=1e-4, what="mean", axes=GRID)
    expect_close(sd, [[1.5, 1.06066, 0.75]], within=1e-4, what="sd", axes=GRID)


@pytest.mark.points(3, question="thompson", seconds=3)
def test_thompson(student, public_cases, rng):
    """Pulls each arm as often as the posterior says that it is the best."""
    expect_tree(student, "thompson", public_cases, rng)


@pytest.mark.points(3, question="bayes_ucb")
def test_bayes_ucb(student, public_cases, rng):
    """Follows the highest posterior mean plus c posterior deviations."""
    expect_path(student, "bayes_ucb", "bayes_ucb", public_cases, rng)
