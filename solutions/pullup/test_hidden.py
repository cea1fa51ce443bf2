"""The hidden checks. docs/assignments/pullup.md says why each is sound."""

from itertools import combinations

import cases
import numpy as np
import pullup as reference
import pytest
from cases import expect_standard_normal, walk
from drills import BOTH, GOES_ON, TERMINATES, TRUNCATES, Posed, Scorer, Scripted

from rlgrade.errors import Failure
from rlgrade.judge import (
    expect_agrees,
    expect_close,
    expect_fresh,
    expect_matches,
    expect_one_of,
    expect_that,
    frozen,
    numbers,
    parts,
    rounding,
)

# Where the biases are among the parameters of `act`.
BIASES = slice(3, None, 4)
# (bodies, joints, features). Equal sizes let a wrong axis broadcast without an error.
SIZES = [(7, 3, 5), (4, 4, 4), (3, 3, 2), (1, 5, 3), (6, 1, 1), (2, 6, 1)]


def expect_torques(student, rng, error, speed, strength):
    for bodies, joints, _ in [*SIZES, (40, 4, 0)]:
        angles = rng.uniform(-2, 2, (bodies, joints))
        inputs = (
            angles + rng.uniform(-error, error, angles.shape),
            angles,
            rng.uniform(-speed, speed, angles.shape),
            rng.uniform(50, 250, joints),
            rng.uniform(2, 20, joints),
            rng.uniform(strength, 2 * strength, joints),
        )
        torques = student.joint_torques(*map(frozen, inputs))
        expect_close(torques, reference.joint_torques(*inputs), within=2e-3, what="torques")


@pytest.mark.points(4, question="joint_torques")
def test_torques_within_strength(student, rng):
    """Uses each joint's own gains, however far away the target is."""
    expect_torques(student, rng, error=4.5, speed=5, strength=2000)


@pytest.mark.points(4, question="joint_torques")
def test_torques_at_the_limit(student, rng):
    """Limits the total torque, in both directions and for each joint apart."""
    expect_torques(student, rng, error=1.5, speed=12, strength=60)


def expect_targets(student, rng, sizes, bias=0.0):
    for bodies, joints, count in sizes:
        table = rng.normal(0, 0.6, (bodies, joints, count + 1))
        table[:, :, -1] += bias * rng.choice([-1, 0, 1], (bodies, joints))
        low = rng.uniform(-2, 1, joints)
        features = rng.normal(0, 1.5, (bodies, count))
        case = table.reshape(bodies, -1), features, low, low + rng.uniform(0.5, 3, joints)
        expect_agrees(student, reference.target_angles, [case])


@pytest.mark.points(4, question="target_angles")
def test_targets_of_gymnasts(student, rng):
    """Gives every gymnast the targets of its own policy."""
    expect_targets(student, rng, [(20, 4, 3)])


@pytest.mark.points(5, question="target_angles")
def test_targets_of_any_size(student, rng):
    """Works for any number of bodies, joints and features."""
    expect_targets(student, rng, SIZES)


@pytest.mark.points(2, question="target_angles")
def test_targets_of_large_drives(student, rng):
    """Reaches the limits, and stays finite, when a drive is in the thousands."""
    expect_targets(student, rng, [(20, 4, 3)], bias=3000.0)


def expect_returns(student, rng, lengths, kinds, gamma):
    """First episodes have these lengths and endings; short, random episodes follow them."""
    lengths = np.asarray(lengths)
    count, steps = len(lengths), lengths.max() + 4
    times = np.arange(steps)[:, None]
    endings = rng.choice([GOES_ON, TERMINATES, TRUNCATES], (steps, count))
    endings[times < lengths] = GOES_ON
    endings[lengths - 1, np.arange(count)] = kinds
    rewards = rng.normal(0, 1, (steps, count)) * (rng.random((steps, count)) < 0.8)
    for step in range(1, steps):
        restarting = endings[step - 1] != GOES_ON
        endings[step, restarting], rewards[step, restarting] = GOES_ON, 0.0
    observations = rng.uniform(-1, 1, (steps + 1, count, 3))
    weights = rng.uniform(-1, 1, (count, 2))

    def policy(seen):
        return np.asarray(seen)[..., :2] * weights

    envs = student.hold(Scripted(observations, rewards, endings, action_size=2))
    returns = student.rollout_returns(envs, policy, gamma)
    counted = times < lengths
    terms = rewards * counted * gamma**times
    expect_close(returns, terms.sum(axis=0), rounding(np.abs(terms).sum(axis=0)), "returns")
    expect_that(envs.seeds == [None], "envs.reset() must be called once, with no seed")
    actions = numbers(envs.actions, (lengths.max(), count, 2), "the actions of all steps")
    counted = counted[: len(actions)]
    due = policy(observations[: len(actions)])
    expect_matches(actions[counted], due[counted], "actions")


@pytest.mark.points(4, question="rollout_returns")
def test_discounting(student, rng):
    """Follows the policy and discounts, for any gamma from 0 to 1."""
    for gamma, count in ((0.0, 3), (rng.uniform(0.5, 0.95), 6), (1.0, 1)):
        expect_returns(student, rng, [6] * count, TERMINATES, gamma)


@pytest.mark.points(4, question="rollout_returns")
def test_terminations(student, rng):
    """Ignores an environment for good once its episode has terminated."""
    lengths = rng.permutation([1, 1, 2, 3, 5, 8, 9, 14])
    expect_returns(student, rng, lengths, TERMINATES, rng.uniform(0.85, 0.95))


@pytest.mark.points(4, question="rollout_returns")
def test_truncations(student, rng):
    """Treats truncation as an ending too, and stops when the last episode ends."""
    kinds = [TRUNCATES, TERMINATES, BOTH] * 3
    for lengths, gamma in (([3, 2, 1, 12, 7, 5, 1, 4, 9], 1.0), ([2, 9, 4, 6, 1, 3, 5, 4, 9], 0.9)):
        expect_returns(student, rng, lengths, kinds, gamma)


@pytest.mark.points(2, question="rollout_returns")
def test_long_episodes(student, rng):
    """Plays a long episode to its end."""
    expect_returns(student, rng, [int(rng.integers(1050, 1100)), 40], TRUNCATES, 1.0)


def expect_refit(student, rng, population, size, elites, min_std):
    samples = rng.normal(rng.uniform(-1, 1, size), np.geomspace(0.2, 3, size), (population, size))
    # Negative, mixed and positive scores, never so close that rounding could reorder them.
    for offset in (-30, -population / 10, 5):
        scores = rng.permutation(population) / 7 + offset
        expect_agrees(student, reference.refit, [(samples, scores, elites, min_std)])


@pytest.mark.points(4, question="refit")
def test_refit_elites(student, rng):
    """Fits the best samples, whatever the sign of the scores and the number of elites."""
    for population, size, elites in ((30, 5, 7), (6, 6, 3), (8, 3, 8), (9, 1, 4), (1, 2, 1)):
        expect_refit(student, rng, population, size, elites, min_std=0.0)


@pytest.mark.points(3, question="refit")
def test_refit_floors(student, rng):
    """Applies the floor to each entry apart, also with a single elite."""
    for elites in (12, 2, 1):
        expect_refit(student, rng, 25, 8, elites, min_std=rng.uniform(0.5, 0.9))


@pytest.mark.points(2, question="refit")
def test_refit_ties(student, rng):
    """Keeps exactly the stated number of elites when scores tie."""
    samples, scores = rng.normal(0, 1, (9, 4)), rng.permutation([3.0, 3, 1, 1, 1, 1, 0, 0, -2])
    best, tied = np.flatnonzero(scores > 1), np.flatnonzero(scores == 1)
    choices = [samples[[*best, *pair]] for pair in combinations(tied, 2)]
    fit = student.refit(frozen(samples), frozen(scores), 4, 0.0)
    expect_one_of(fit, [(rows.mean(axis=0), rows.std(axis=0)) for rows in choices], "(mean, std)")


def replay_search(student, rng, size, population, elites, min_std, generations):
    """Run a search, check its results exactly, and return its standardised draws."""
    mean, std = rng.uniform(-3, 3, size), rng.permutation(np.geomspace(0.4, 3, size))
    goal = mean + std * rng.normal(size=size)
    score = student.hold(Scorer(lambda samples: -np.abs(samples - goal).sum(axis=1)))
    settings = population, elites, min_std, generations, rng.spawn(1)[0]
    result = student.cross_entropy_method(score, frozen(mean), frozen(std), *settings)
    final, scores = parts(result, "mean", "scores")
    samples = numbers(score.samples, (generations, population, size), "the samples scored")
    paid = numbers(score.paid, (generations, population), "the scores given")
    expected, draws = walk(samples, paid, mean, std, elites, min_std)
    expect_close(final, expected, within=1e-3, what="the final mean")
    expect_matches(scores, paid, "scores")
    return draws


@pytest.mark.points(4, question="cross_entropy_method")
def test_search_results(student, rng):
    """Returns the last refit's mean and every score, for searches of any size."""
    for size, population, elites, generations in ((5, 20, 6, 3), (4, 4, 4, 4), (1, 7, 2, 1)):
        replay_search(student, rng, size, population, elites, 0.2, generations)


@pytest.mark.points(4, question="cross_entropy_method")
def test_search_draws(student, rng):
    """Draws independent Gaussian samples, as the search moves and narrows."""
    expect_standard_normal(replay_search(student, rng, 4, 150, 20, 0.02, 6))
    expect_standard_normal(replay_search(student, rng, 100, 8, 3, 0.05, 5))


@pytest.mark.points(4, question="cross_entropy_method")
def test_search_floor(student, rng):
    """Starts with the given spread, and keeps exploring at the floor after the elites agree."""
    expect_standard_normal(replay_search(student, rng, 30, 5, 1, rng.uniform(0.2, 0.4), 25))
    # One of 100 Gaussian draws is this far out less than once in 10**12.
    draws = replay_search(student, rng, 5, 20, 4, min_std=30.0, generations=1)
    expect_that(np.abs(draws).max() < 8, "the first generation is wider than the given `std`")


@pytest.mark.points(2)
def test_search_generator(student, rng):
    """Makes new draws in every search."""
    generator = student.hold(rng.spawn(1)[0])
    problem = Scorer(lambda samples: samples[:, 0]), np.zeros(6), np.ones(6), 9, 3, 0.1, 2
    expect_fresh(lambda: student.cross_entropy_method(*problem, generator)[0], "final mean")


def learned(student, envs, generations, rng):
    parameters, scores = parts(student.learn(envs, generations, rng), "parameters", "scores")
    return numbers(parameters, (reference.PARAMETER_COUNT,), "parameters"), scores


def expect_stated_search(student, rng):
    count, generations = int(rng.integers(150, 170)), 6
    envs = cases.Examined(count, rng)
    held = student.hold(envs)
    parameters, scores = learned(student, held, generations, rng.spawn(1)[0])
    paid = numbers(held.paid, (generations, count), "the episodes played")
    actions = numbers(held.actions, (generations * envs.STEPS, count, 4), "the actions")
    samples = np.array([cases.parameters_behind(envs, a) for a in np.split(actions, generations)])
    start = np.zeros(16), np.full(16, reference.START_STD)
    expected, draws = walk(samples, paid, *start, reference.ELITES, reference.MIN_STD)
    expect_close(scores, paid, within=1e-3, what="scores")
    expect_close(parameters, expected, within=2e-3, what="parameters")
    # Right code strays by seven standard errors less than once in ten billion.
    centres = draws[0].clip(-4, 4).mean(axis=0)
    expect_close(centres, start[0], 7 / count**0.5, "the mean of the first samples")
    # The pay narrows only the biases to the floor, so a few draws are enough for the weights.
    expect_standard_normal(draws[..., BIASES])
    expect_standard_normal(draws[:2, :40])


@pytest.mark.points(6, question="learn", seconds=6)
def test_learning_is_the_stated_search(student, rng):
    """Runs the stated search, with the stated constants, on the environments that it is given."""
    expect_stated_search(student, rng)
    envs, generator = Posed(9, lambda pushes: pushes[:, 0]), student.hold(rng.spawn(1)[0])
    expect_fresh(lambda: learned(student, envs, 1, generator)[0], "parameters")


@pytest.mark.points(5, question="learn", seconds=20)
def test_chin_over_bar(student, rng):
    """Learns a policy that holds the gymnast's chin over the bar."""
    # A policy that was stored, not learned, would not follow a change of task.
    parameters, _ = learned(student, Posed(64, lambda pushes: -pushes[:, 0]), 1, rng.spawn(1)[0])
    expect_that(parameters[BIASES][0] < 0, "it ignores the rewards")
    # Every right search has the same small chance to miss, so independent tries make it tiny.
    for attempt in range(cases.ATTEMPTS):
        if attempt == 1:  # Code that is not the stated search gets no second try.
            expect_stated_search(student, rng)
        envs = cases.hurried_gymnasts(cases.POPULATION, rng)
        parameters, _ = learned(student, envs, cases.GENERATIONS, rng.spawn(1)[0])
        expect_that(np.abs(parameters).max() < 1e6, "the parameters have blown up")
        if cases.holds_chin_over_bar(parameters[None], rng).all():
            return
    raise Failure(f"the chin did not stay over the bar in any of {cases.ATTEMPTS} searches")
