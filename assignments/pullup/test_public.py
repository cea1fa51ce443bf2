"""The public checks. Run them with `rlgrade check` or `pytest`."""

import numpy as np
import pytest
from drills import GOES_ON, TERMINATES, TRUNCATES, Posed, Scorer, Scripted

from rlgrade.judge import expect_close, expect_that, frozen, numbers, parts
from rlgrade.judge.student import CallFailed

BODY_JOINT = ("body", "joint")


def table(*rows):
    return frozen(np.array(rows, dtype=float))


@pytest.mark.points(2)
def test_gentle_torques(student):
    """Pulls towards the target and resists speed."""
    targets, angles = table([1.0, 0.0], [0.5, 0.5]), table([0.8, 0.5], [0.5, 0.5])
    speeds = table([2.0, 0.0], [0.0, -1.0])
    gains = table(250, 80), table(4, 6), table(120, 100)
    torques = student.joint_torques(targets, angles, speeds, *gains)
    expect_close(torques, [[42, -40], [0, 6]], within=1e-3, what="torques", axes=BODY_JOINT)


@pytest.mark.points(2)
def test_limited_torques(student):
    """Limits each torque to its joint's strength."""
    targets, angles = table([2.0, 2.0], [0.0, 0.0]), table([0.0, 0.0], [2.0, 2.0])
    speeds = table([5.0, 0.0], [0.0, 0.0])
    gains = table(250, 80), table(4, 6), table(120, 100)
    torques = student.joint_torques(targets, angles, speeds, *gains)
    expect_close(torques, [[120, 100], [-120, -100]], within=1e-3, what="torques", axes=BODY_JOINT)


@pytest.mark.points(2)
def test_worked_policy(student):
    """Gives the targets of the handout's worked example."""
    parameters, features = table([1.0, -2.0, 0.5, 0.0, 1.0, -0.5]), table([0.5, 0.25])
    targets = student.target_angles(parameters, features, table(0, -1), table(2, 3))
    expect_close(targets, [[1.462117, 0.510163]], within=1e-4, what="targets", axes=BODY_JOINT)


@pytest.mark.points(3)
def test_batch_of_policies(student, public_cases):
    """Gives each of five bodies its own policy."""
    names = ("parameters", "features", "low", "high")
    targets = student.target_angles(*(public_cases[name] for name in names))
    expect_close(targets, public_cases["targets"], within=1e-4, what="targets", axes=BODY_JOINT)


def scripted(student, rewards, endings):
    """Environments in which observation t is t / 10 for the first, and its negative otherwise."""
    signs = np.where(np.arange(len(rewards[0])) == 0, 1, -1)
    observations = np.outer(np.arange(len(rewards) + 1) / 10, signs)[:, :, None]
    return student.hold(Scripted(observations, rewards, endings, action_size=1))


@pytest.mark.points(4)
def test_episodes_of_one_length(student):
    """Acts on the latest observations and discounts the rewards."""
    endings = [[GOES_ON, GOES_ON], [GOES_ON, GOES_ON], [TERMINATES, TERMINATES]]
    envs = scripted(student, [[1, 0], [2, 0], [4, -8]], endings)
    returns = student.rollout_returns(envs, lambda seen: 2 * seen, 0.5)
    expect_close(returns, [3, -2], within=1e-4, what="returns", axes=("environment",))
    expect_that(envs.seeds == [None], "call envs.reset() exactly once, with no seed")
    actions = [[[0], [0]], [[0.2], [-0.2]], [[0.4], [-0.4]]]
    expect_close(envs.actions, actions, within=1e-4, what="actions", axes=("step", "env", "entry"))


@pytest.mark.points(4)
def test_episodes_of_two_lengths(student):
    """Counts only the first episode of each environment, as in the worked example."""
    endings = [[TERMINATES, GOES_ON], [GOES_ON, GOES_ON], [GOES_ON, TRUNCATES]]
    envs = scripted(student, [[5, 1], [0, 2], [7, 4]], endings)
    returns = student.rollout_returns(envs, lambda seen: seen, 0.5)
    expect_close(returns, [5, 3], within=1e-4, what="returns", axes=("environment",))


def expect_refit(student, min_std, mean, std):
    samples, scores = table([0, 5], [1, 2], [9, 9], [3, 2.2]), table(-7, -1, -9, -2)
    fit = parts(student.refit(samples, scores, 2, min_std), "mean", "std")
    expect_close(fit[0], mean, within=1e-4, what="mean", axes=("entry",))
    expect_close(fit[1], std, within=1e-4, what="std", axes=("entry",))


@pytest.mark.points(3, question="refit")
def test_refit(student):
    """Fits a Gaussian to the best samples of the worked example."""
    expect_refit(student, min_std=0.0, mean=[2, 2.1], std=[1, 0.1])


@pytest.mark.points(2, question="refit")
def test_refit_floor(student):
    """Raises a standard deviation that is below the floor, and no other."""
    expect_refit(student, min_std=0.5, mean=[2, 2.1], std=[1, 0.5])


@pytest.mark.points(3)
def test_search_results(student, rng):
    """Scores each generation once, and returns the last mean and all scores."""
    score = student.hold(Scorer(lambda samples: samples[:, 0]))
    result = student.cross_entropy_method(score, table(1, 2), table(1, 1), 10, 3, 0.1, 4, rng)
    mean, scores = parts(result, "mean", "scores")
    shapes = [batch.shape for batch in score.samples]
    expect_that(
        shapes == [(10, 2)] * 4, f"score needs 4 batches of shape (10, 2), and got {shapes}"
    )
    expect_close(scores, score.paid, within=1e-4, what="scores", axes=("generation", "sample"))
    last, _ = parts(student.refit(score.samples[-1], score.paid[-1], 3, 0.1), "mean", "std")
    expect_close(mean, numbers(last, (2,), "refit's mean"), within=1e-4, what="the final mean")


def expect_spread(samples, mean, std, source):
    # Of 1,000 Gaussian draws, each statistic strays this far less than once in 10**12.
    for entry, column in enumerate(numbers(samples, (1000, 2), "the samples").T):
        expect_that(
            abs(column.mean() - mean[entry]) <= std[entry] / 4
            and abs(column.std() - std[entry]) <= std[entry] / 4,
            f"entry {entry} of your samples has mean {column.mean():.2f} and standard deviation "
            f"{column.std():.2f}, but {source} has {mean[entry]:.2f} and {std[entry]:.2f}",
        )


@pytest.mark.points(3)
def test_search_samples(student, rng):
    """Draws each generation from the current Gaussian."""
    score = student.hold(Scorer(lambda samples: -np.abs(samples[:, 0])))
    mean, std = table(3, -5), table(4, 0.3)
    student.cross_entropy_method(score, mean, std, 1000, 100, 0.01, 2, rng)
    expect_that(len(score.samples) == 2, f"2 generations called score {len(score.samples)} times")
    first, second = score.samples
    expect_spread(first, mean, std, "the first Gaussian")
    fit = numbers(student.refit(first, score.paid[0], 100, 0.01), (2, 2), "refit's result")
    expect_spread(second, *fit, "your refit of the first generation")


@pytest.mark.points(2)
def test_learning_results(student, rng):
    """Plays one episode a generation, and reports its returns."""
    envs = student.hold(Posed(12, lambda pushes: pushes[:, 0]))
    parameters, scores = parts(student.learn(envs, 3, rng), "parameters", "scores")
    numbers(parameters, (16,), "parameters")
    expect_that(len(envs.paid) == 3, f"3 generations played {len(envs.paid)} episodes in `envs`")
    expect_close(scores, envs.paid, within=1e-4, what="scores", axes=("generation", "sample"))


@pytest.mark.points(3)
def test_learning_direction(student, rng):
    """Learns to bend the elbow when that pays, and to straighten it when that does."""
    shipped = {"START_STD": 1, "MIN_STD": 0.1, "ELITES": 8}
    shipped |= {"KP": [250, 250, 200, 80], "KD": [4, 15, 15, 4]}
    for name, value in shipped.items():
        try:
            constant = getattr(student, name)
        except CallFailed:  # Code that writes the number out has no need of the name.
            continue
        expect_close(constant, value, what=f"the provided constant {name}")
    # Right code fails only if fewer than 8 of 64 draws have the sign that pays: 4 in 10**11.
    for sign, verb in ((1, "bending"), (-1, "straightening")):
        envs = Posed(64, lambda pushes, sign=sign: sign * pushes[:, 0])
        parameters, _ = parts(student.learn(envs, 1, rng.spawn(1)[0]), "parameters", "scores")
        bias = numbers(parameters, (16,), "parameters")[3]
        expect_that(
            sign * bias > 0, f"{verb} the elbow pays, but its bias went from 0 to {bias:.2f}"
        )
