"""The public checks. Run them with `rlgrade check`."""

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
from rlgrade_tools.cartpole import Game
from rlgrade_tools.network import Network
from rlgrade_tools.scripted import NotingAdam, ScriptedEnvs, linear_network

WITHIN = 1e-4
ROWS = ("row", "action")


def expect_per_game(given, expected, what):
    names = [f"{what} of game {game}" for game in range(len(expected))]
    for values, right, name in zip(parts(given, *names), expected, names, strict=True):
        expect_close(values, right, WITHIN, name, axes=("step",))


def expect_integers(actions, what):
    dtype = np.asarray(actions).dtype
    expect_that(dtype.kind in "iu", f"{what} should be integers, and have the type {dtype}")


def only_gradient(optimizer):
    steps = optimizer.steps
    expect_that(steps == 1, f"you called step on the given optimizer {steps} times, not once")
    return optimizer.gradients[0]


@pytest.mark.points(2)
def test_softmax(student):
    """Turns the logits (0, 0), (0, ln 3) and (ln 4, 0) into probabilities."""
    logits = frozen(np.log([[1, 1], [1, 3], [4, 1]]))
    given = student.action_probabilities(linear_network(np.eye(2)), logits)
    expect_close(given, [[0.5, 0.5], [0.25, 0.75], [0.8, 0.2]], WITHIN, "probabilities", ROWS)


@pytest.mark.points(1)
def test_large_logits(student):
    """Gives (0.5, 0.5, 0) for the logits (1000, 1000, 0)."""
    given = student.action_probabilities(linear_network(np.eye(3)), np.array([[1e3, 1e3, 0]]))
    expect_close(given, [[0.5, 0.5, 0]], WITHIN, "probabilities", ROWS)


@pytest.mark.points(1)
def test_certain_actions(student, rng):
    """Picks the only possible action of each row."""
    probabilities = frozen(np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 1, 0]]))
    given = student.sample_actions(probabilities, rng)
    expect_close(given, [1, 0, 2, 1], what="actions", axes=("row",))
    expect_integers(given, "the actions")


@pytest.mark.points(3)
def test_frequencies(student, rng):
    """Draws action 1 about 30% of the time from 1,000 rows of (0.7, 0.3), afresh at each call."""
    probabilities = frozen(np.tile([0.7, 0.3], (1000, 1)))
    generator = student.hold(rng)
    actions = indices(student.sample_actions(probabilities, generator), (1000,), 2, "the actions")
    expect_actions(actions, Chances.exact(probabilities))
    expect_fresh(lambda: student.sample_actions(probabilities[:50], generator), "actions")


@pytest.mark.points(3)
def test_returns_of_one_game(student):
    """Discounts the rewards (4, 0, 8) with γ = 0.5."""
    given = student.discounted_returns([frozen(np.array([4.0, 0, 8]))], 0.5)
    expect_per_game(given, [[6, 4, 8]], "returns")


@pytest.mark.points(2)
def test_returns_of_two_games(student):
    """Gives the handout's returns: games of 3 steps and 1 step, with γ = 0.5."""
    given = student.discounted_returns([frozen(np.ones(3)), frozen(np.ones(1))], 0.5)
    expect_per_game(given, [[1.75, 1.5, 1], [1]], "returns")


@pytest.mark.points(3)
def test_normalize(student):
    """Normalises the handout's returns: (1.75, 1.5, 1) and (1)."""
    given = student.normalize_returns([frozen(np.array([1.75, 1.5, 1])), frozen(np.ones(1))])
    expect_per_game(given, [[1.347151, 0.577350, -0.962250], [-0.962250]], "advantages")


@pytest.mark.points(1)
def test_equal_returns(student):
    """Gives zeros when every return is 1."""
    given = student.normalize_returns([frozen(np.ones(1)), frozen(np.ones(2))])
    expect_per_game(given, [[0], [0, 0]], "advantages")


@pytest.mark.points(3)
def test_log_probability_gradient(student):
    """Differentiates log π for each action of the policy (0.25, 0.75), and for (0.9, 0.1)."""
    probabilities = frozen(np.array([[0.25, 0.75], [0.25, 0.75], [0.9, 0.1]]))
    given = student.log_probability_gradient(probabilities, frozen(np.array([0, 1, 0])))
    expect_close(given, [[0.75, -0.75], [-0.25, 0.25], [0.1, -0.1]], WITHIN, "gradient", ROWS)


@pytest.mark.points(2, question="play_games")
@pytest.mark.parametrize(("lengths", "cut_short"), [([3, 3], []), ([2, 6, 4], [2])])
def test_scripted_games(student, rng, lengths, cut_short):
    """Records the games of ScriptedEnvs({lengths}, cut_short={cut_short})."""
    envs = ScriptedEnvs(lengths, cut_short)
    held = student.hold(envs)
    games = student.play_games(linear_network(np.zeros((3, 2))), held, rng)
    batches = held.taken
    expect_that(len(batches) == 1, f"you called envs.reset() {len(batches)} times, not once")
    expect_that(
        len(batches[0]) >= max(lengths), f"you stopped after {len(batches[0])} steps, too soon"
    )
    names = [f"game {copy}" for copy in range(len(lengths))]
    script = envs.script(0, np.array(batches[0]))
    for game, right, name in zip(parts(games, *names), script, names, strict=True):
        observations, actions, rewards = parts(game, *Game._fields)
        steps = len(numbers(rewards, (None,), f"the rewards of {name}"))
        expect_that(
            steps == len(right.rewards), f"{name} lasted {len(right.rewards)} steps, not {steps}"
        )
        expect_close(observations, right.observations, WITHIN, f"{name}'s observations")
        expect_close(actions, right.actions, what=f"{name}'s actions", axes=("step",))
        expect_integers(actions, f"{name}'s actions")
        expect_close(rewards, right.rewards, WITHIN, f"{name}'s rewards", axes=("step",))


@pytest.mark.points(2)
def test_games_follow_the_policy(student, rng):
    """Draws action 1 about 75% of the time, when the policy is always (0.25, 0.75)."""
    envs = student.hold(ScriptedEnvs([20] * 40))
    student.play_games(linear_network(np.zeros((3, 2)), np.log([1, 3])), envs, rng)
    actions = indices(envs.taken, (1, None, 40), 2, "the actions of one batch").ravel()
    expect_actions(actions, Chances.exact(np.tile([0.25, 0.75], (len(actions), 1))))


@pytest.mark.points(3)
def test_handout_update(student):
    """Gives Adam the gradient of the handout's example."""
    games = [
        Game(np.array([[1.0], [1], [-1]]), np.array([1, 1, 1]), np.ones(3)),
        Game(np.array([[1.0]]), np.array([0]), np.ones(1)),
    ]
    optimizer = student.hold(NotingAdam(linear_network(np.zeros((1, 2)))))
    student.reinforce_update(optimizer.network, optimizer, games, 0.5)
    expected = [0.481125, -0.481125, 0.240563, -0.240563]
    expect_close(only_gradient(optimizer), expected, WITHIN, "gradient", axes=("parameter",))


@pytest.mark.points(2)
def test_deep_update(student, public_cases):
    """Gives Adam the right gradient for a network with two hidden layers."""
    case = public_cases
    games = [
        Game(case["observations"][i, :n], case["actions"][i, :n], np.ones(n))
        for i, n in enumerate(case["lengths"])
    ]
    network = Network.from_parameters(case["sizes"].tolist(), case["parameters"], "tanh")
    optimizer = student.hold(NotingAdam(network))
    student.reinforce_update(optimizer.network, optimizer, games, float(case["gamma"]))
    expect_close(only_gradient(optimizer), case["gradient"], WITHIN, "gradient", ("parameter",))


@pytest.mark.points(4)
def test_train(student, rng):
    """Plays 3 batches of scripted games, makes 3 updates, and returns the games' lengths."""
    envs = student.hold(ScriptedEnvs([2, 5]))
    optimizer = student.hold(NotingAdam(linear_network(np.zeros((3, 2)))))
    lengths = student.train(optimizer.network, optimizer, envs, rng, 3, 0.9)
    batches, steps = len(envs.taken), optimizer.steps
    expect_that(batches == 3, f"you played {batches} batches, not 3")
    expect_that(steps == 3, f"the given optimizer made {steps} steps, not 3")
    expect_close(lengths, [[2, 5], [5, 2], [2, 5]], what="lengths", axes=("iteration", "game"))
