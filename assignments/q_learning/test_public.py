"""The public checks. Run them with `rlgrade check` or `pytest`."""

import gymnasium
import numpy as np
import pytest
from audit import (
    blind_episodes,
    expect_episode_targets,
    expect_policy_followed,
    expect_same_columns,
    expect_targets,
    observe,
)

from rlgrade.judge import expect_matches, expect_that, for_each, frozen, indices, numbers
from rlgrade.judge.replay import episodes
from rlgrade_tools.witness import Scene, Tape, shares_memory, teach


def array(*values):
    return frozen(np.array(values, dtype=float))


@pytest.mark.points(2)
def test_epsilon_greedy(student):
    """Gives every action its share of ε, and the best action the rest."""
    for values, epsilon, right in (
        (array(1, 3, 2, 0), 0.2, [0.05, 0.85, 0.05, 0.05]),
        (array(-4, -3, -1), 0.3, [0.1, 0.1, 0.8]),
    ):
        what = f"epsilon_greedy({values}, {epsilon})"
        expect_matches(student.epsilon_greedy(values, epsilon), right, what, ("action",))
    tied = numbers(student.epsilon_greedy(array(0, 0, 0), 0.3), (3,))
    expect_matches(tied.sum(), 1, "the sum of epsilon_greedy([0. 0. 0.], 0.3)")


@pytest.mark.points(1)
def test_softmax(student):
    """Turns values into probabilities, large values included."""
    for values in (array(0, 1, 2), array(5000, 5001, 5002)):
        right = [0.186324, 0.307196, 0.506480]
        expect_matches(student.softmax(values, 2.0), right, f"softmax({values}, 2)", ("action",))


@pytest.mark.points(2)
def test_q_target(student):
    """Looks one step ahead, unless the episode has terminated."""
    for values, terminated, right in (
        (array(2, 4, 3), False, 4.6),
        (array(-5, -2), False, -0.8),
        (array(2, 4, 3), True, 1.0),
    ):
        what = f"q_target(1, {values}, {terminated}, 0.9)"
        expect_matches(student.q_target(1.0, values, terminated, 0.9), right, what)


def on_tape(student, loop, cases, rng, **options):
    """Run a loop for three short episodes. The second is truncated; the third ends both ways."""
    scenes, rewards, state = [], cases["rewards"].tolist(), 0
    for length, ended in zip(cases["lengths"].tolist(), cases["terminated"].tolist(), strict=True):
        cut = len(scenes) > 0
        scenes.append(Scene(range(state, state + length + 1), rewards[:length], ended, cut))
        rewards, state = rewards[length:], state + length + 1
    gamma = float(cases["gamma"])
    return observe(student, loop, Tape(scenes, 3), cases["start"], gamma, 3, rng, **options)


@pytest.mark.points(2, question="q_learning")
def test_q_learning_targets(student, public_cases, rng):
    """Makes the right update at each step of three short episodes."""
    expect_targets(on_tape(student, "q_learning", public_cases, rng), public_cases["q_learning"])


@pytest.mark.points(2, question="q_learning")
def test_cliff(student, rng):
    """Finds the shortest path along the cliff."""

    def greedy(values):
        return np.eye(4)[np.argmax(values)]

    # Each value starts optimistic and takes its latest target, so the search needs no luck.
    env = gymnasium.make("CliffWalking-v1", max_episode_steps=200, disable_env_checker=True)
    run = observe(student, "q_learning", env, np.zeros((1, 48, 4)), 1.0, 45, rng, greedy)
    last = episodes(run.steps)[-1]
    total = sum(step.reward for step in last)
    cells = [step.state for step in last][:20]
    expect_that(
        total == -13, f"episode 45 returned {total:g}, not -13. It began with cells {cells}"
    )


@pytest.mark.points(2, question="sarsa")
def test_sarsa_targets(student, public_cases, rng):
    """Makes the right update at each step of three short episodes."""
    # Several times, since an action that is drawn twice often comes out the same.
    for _ in range(5):
        run = on_tape(student, "sarsa", public_cases, rng)
        # Column a is the target if the next action is a. At a time limit that action is unseen.
        legal = np.column_stack([public_cases["sarsa"], public_cases["expected_sarsa"]])
        for t, following in enumerate([*run.steps[1:], run.steps[0]]):
            if not run.steps[t].truncated:
                legal[t, np.arange(4) != following.action] = np.nan
        expect_targets(run, legal)


@pytest.mark.points(2, question="expected_sarsa")
def test_expected_sarsa_targets(student, public_cases, rng):
    """Makes the right update at each step of three short episodes."""
    run = on_tape(student, "expected_sarsa", public_cases, rng)
    expect_targets(run, public_cases["expected_sarsa"])


@pytest.mark.points(1)
def test_double_q_target(student):
    """Lets one array choose and the other value."""
    own, other = array(-3, -1, -2), array(10, 4, 7)
    for terminated, right in ((False, 3.0), (True, 1.0)):
        what = f"double_q_target(1, {own}, {other}, {terminated}, 0.5)"
        expect_matches(student.double_q_target(1.0, own, other, terminated, 0.5), right, what)


@pytest.mark.points(2, question="double_q_learning")
def test_double_q_learning_targets(student, public_cases, rng):
    """Makes the right update, of either table, at each step of three short episodes."""
    run = on_tape(student, "double_q_learning", public_cases, rng)
    legal = np.array(public_cases["double_q_learning"])
    for row, update in zip(legal, run.updates, strict=False):
        row[1 - update.table] = np.nan
    expect_targets(run, legal)


@pytest.mark.points(2)
def test_first_visit_returns(student):
    """Finds the returns of the handout's episode."""
    returns = student.first_visit_returns(
        ["A", "B", "A", "A"], [0, 1, 0, 1], [1.0, 2.0, 4.0, 8.0], 0.5
    )
    right = {("A", 0): 4.0, ("B", 1): 6.0, ("A", 1): 8.0}
    expect_matches(returns, right, "returns")


@pytest.mark.points(2, question="monte_carlo")
def test_monte_carlo_targets(student, public_cases, rng):
    """Makes the right updates after each of three short episodes."""
    run = on_tape(student, "monte_carlo", public_cases, rng)
    returns = iter(public_cases["monte_carlo"])
    wanted = [{(s.state, s.action): next(returns) for s in steps} for steps in episodes(run.steps)]
    expect_episode_targets(run, wanted)


DRAWING_LOOPS = ("q_learning", "sarsa", "expected_sarsa", "double_q_learning", "monte_carlo")


@for_each("loop", dict.fromkeys(DRAWING_LOOPS, 1))
def test_exploration(student, rng, loop):
    """Draws its actions on FrozenLake from the policy, with the values it has learned so far."""
    env = gymnasium.make("FrozenLake-v1", max_episode_steps=8, disable_env_checker=True)
    run = observe(student, loop, env, rng.uniform(-3, 3, (2, 16, 4)), 0.9, 25, rng)
    expect_that(run.updates, "you made no update")
    if loop != "monte_carlo":
        expect_targets(run, None)
    expect_policy_followed(run)
    # Fair draws give so few with a chance under 28 (2 / 4^6)^6, which is under 1e-18.
    expect_that(
        len(blind_episodes(student, loop, rng)) > 2,
        "with all actions equally likely, your episodes repeat the same actions: each needs new "
        "random numbers",
    )


@pytest.mark.points(1)
def test_bonus_action(student):
    """Weighs value against doubt."""
    values, errors = array(3, 2, 0), array(-1, 1, 4)
    for temperature, right in ((0.5, 0), (1.5, 1), (3.0, 2)):
        action = indices(student.bonus_action(values, errors, temperature), (), 3, "the action")
        what = f"bonus_action({values}, {errors}, {temperature})"
        expect_that(action == right, f"{what}: you chose {action}, not {right}")


def centred_on_tape(student, cases, rng):
    temperature = float(cases["temperature"])
    return on_tape(student, "centred_q_learning", cases, rng, exploration=temperature)


@pytest.mark.points(2, question="centred_q_learning")
def test_centred_targets(student, public_cases, rng):
    """Makes the right update of Q at each step of three short episodes."""
    run = centred_on_tape(student, public_cases, rng)
    expect_targets(run, public_cases["centred_q_learning"], run.of_table(0))


@pytest.mark.points(1, question="centred_q_learning")
def test_centred_errors(student, public_cases, rng):
    """Acts with the bonus, and teaches the second approximator its squared errors."""
    run = centred_on_tape(student, public_cases, rng)
    for t, right in enumerate(public_cases["centred_actions"]):
        expect_that(
            run.actions[t] == right, f"{run.describe(t)}: the best action with bonus is {right}"
        )
    expect_targets(run, public_cases["centred_errors"], run.of_table(1), "the error")


def expect_lessons(student, approximator, lessons, states, right):
    """Compare the predictions for `states` at first and after each lesson."""
    history = student.hold(teach)(approximator, lessons, states)
    moments = ["at first", *(f"after update{lesson}" for lesson in lessons)]
    for moment, predictions, rows in zip(moments, history, right, strict=True):
        for state, prediction, row in zip(states, predictions, rows, strict=True):
            expect_matches(prediction, row, f"predict({state}) {moment}", ("action",))
    expect_that(
        not student.hold(shares_memory)(approximator, states[0]),
        "predict returns the approximator's own storage, and should return a new array",
    )


TABLE_LESSONS = [(7, 0, 3.0), (7, 0, 6.0), ((14, 10, 0), 1, -0.5), (7, 1, 2.0)]
TABLE_STATES = [7, (14, 10, 0)]


@pytest.mark.points(1)
def test_sample_mean_table(student):
    """Averages the targets of each state and action."""
    seven = [[1, 1], [3, 1], [4.5, 1], [4.5, 1], [4.5, 2]]
    hand = [[1, 1], [1, 1], [1, 1], [1, -0.5], [1, -0.5]]
    right = zip(seven, hand, strict=True)
    expect_lessons(student, student.SampleMeanTable(2, 1), TABLE_LESSONS, TABLE_STATES, right)


@pytest.mark.points(1)
def test_constant_step_table(student):
    """Moves a quarter of the way to each target."""
    seven = [[1, 1], [1.5, 1], [2.625, 1], [2.625, 1], [2.625, 1.25]]
    hand = [[1, 1], [1, 1], [1, 1], [1, 0.625], [1, 0.625]]
    table = student.ConstantStepTable(2, 0.25, 1)
    expect_lessons(student, table, TABLE_LESSONS, TABLE_STATES, zip(seven, hand, strict=True))


@pytest.mark.points(2)
def test_linear_approximator(student):
    """Learns about one state from another, as in the handout's example."""
    linear = student.LinearApproximator(lambda x: np.array([1.0, x, 0.0]), 3, 2, 0.1, 1.0)
    right = [[[1, 1], [1, 1]], [[2.5, 1], [0.7, 1]], [[2.5, 1.2], [0.7, 0.6]]]
    expect_lessons(student, linear, [(2, 0, 4.0), (-1, 1, -1.0)], [2, -1], right)


@pytest.mark.points(1)
def test_tile_features(student, public_cases):
    """Codes six points with two tilings of two tiles."""
    points = public_cases["points"]
    given = [student.tile_features(point, 2, 2) for point in points]
    expect_same_columns(given, public_cases["tile_features"], points)


@pytest.mark.points(1)
def test_fourier_features(student, public_cases):
    """Gives the basis of order 2 at six points."""
    points = public_cases["points"]
    given = [student.fourier_features(point, 2) for point in points]
    expect_same_columns(given, public_cases["fourier_features"], points)
