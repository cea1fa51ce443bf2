"""The hidden checks."""

import itertools

import cases
import gymnasium
import numpy as np
import pytest
from _shared.cases import BOTH, TERMINATES, TRUNCATES, distinct_values, random_tape
from _shared.softmax import softmax
from _shared.targets import td_target
from approximators import fourier_features, tile_features
from audit import expect_same_columns, observe

from rlgrade.judge import (
    call_unchanged,
    expect_close,
    expect_greedy,
    expect_matches,
    expect_that,
    for_each,
    frozen,
    numbers,
    rounding,
)
from rlgrade_tools.witness import restless, shares_memory, teach

LOOPS = (*cases.ONE_STEP, "monte_carlo")


def value_arrays(rng):
    """Yield positive, negative and mixed values, with the best in each place and at exactly 0."""
    for count in (1, 2, 3, 5, 8):
        for centre in (0.0, -9.0, -0.8):
            yield distinct_values(rng, count, centre)
    for values, shift in itertools.product(([0.0, -1, -2], [-1e11, -2e11, -3e11]), range(3)):
        yield frozen(np.roll(values, shift))


def expect_epsilon_greedy(student, values, epsilon):
    given = numbers(student.epsilon_greedy(frozen(values), epsilon), values.shape)
    extra = given - epsilon / len(values)
    best = values == values.max()
    expect_matches(extra[~best], np.zeros((~best).sum()))
    expect_matches(extra[best].sum(), 1 - epsilon)
    expect_that((extra >= -rounding(1)).all(), "an action has less than its share of ε")


@pytest.mark.points(2, question="epsilon_greedy")
def test_epsilon_greedy(student, rng):
    """Is right for any number of actions, for negative values, and for ε from 0 to 1."""
    for values in value_arrays(rng):
        for epsilon in (0.0, 0.01, rng.uniform(0.1, 0.9), 1.0):
            expect_epsilon_greedy(student, values, epsilon)


@pytest.mark.points(1, question="epsilon_greedy")
def test_epsilon_greedy_ties(student, rng):
    """Gives probabilities that sum to 1 when actions tie."""
    for values in ([0, 0, 0, 0], [2, 2, 1], [-3, -1, -1, -1, -2], [1, 1, 4]):
        expect_epsilon_greedy(student, rng.permutation(values) * 1.0, rng.uniform(0.1, 0.9))


@pytest.mark.points(2)
def test_softmax(student, rng):
    """Is right at low and high temperatures."""
    for count in (1, 2, 4, 7):
        for temperature in (rng.uniform(0.1, 0.3), 1.0, rng.uniform(2, 20)):
            values = distinct_values(rng, count, -2.0)
            expect_matches(student.softmax(values, temperature), softmax(values / temperature))


@pytest.mark.points(1)
def test_softmax_extremes(student, rng):
    """Neither overflows nor underflows."""
    # Eighths and powers of two, so that float32 holds every number exactly.
    offsets = rng.permutation(16)[:4] / 8
    for level in (99_000, -99_000):
        for temperature in (2.0**-13, 4.0):
            values = frozen((level + offsets) * temperature)
            expect_close(student.softmax(values, temperature), softmax(offsets), 0.01)
    expect_matches(student.softmax(frozen(np.array([-9e4, 9e4, 0])), 1.0), [0, 1, 0])


@for_each("name", {"q_target": 2, "double_q_target": 2})
def test_target_going_on(student, rng, name):
    """Is right while the episode goes on, for values of either sign and any γ."""
    expect_targets(student, rng, name, terminated=False)
    if name == "double_q_target":
        # Any tied action will do, and so will a mean over them.
        own, other = frozen(np.array([[1.0, 3.0, 3.0], [9.0, 2.0, 4.0]]))
        expect_close(student.double_q_target(0.0, own, other, False, 1.0), 3, 1 + rounding(4))


@for_each("name", {"q_target": 1, "double_q_target": 1})
def test_target_at_the_end(student, rng, name):
    """Is right at a terminal state, for values of either sign and any γ."""
    expect_targets(student, rng, name, terminated=True)


def expect_targets(student, rng, name, terminated):
    for own in value_arrays(rng):
        # The last array says what the best action of the first is worth.
        values = [own] if name == "q_target" else [own, frozen(rng.uniform(-9, 5, len(own)))]
        for gamma in (0.0, rng.uniform(0.3, 0.95), 1.0):
            reward = rng.uniform(-5, 5)
            given = getattr(student, name)(reward, *values, terminated, gamma)
            expect_matches(given, td_target(reward, values[-1][own.argmax()], terminated, gamma))


def expect_returns(student, states, actions, rewards, gamma):
    given = call_unchanged(student, "first_visit_returns", states, actions, rewards, gamma)
    pairs = list(zip(states, actions, strict=True))
    expect_matches(given, cases.first_returns(pairs, rewards, gamma))


@pytest.mark.points(1, question="first_visit_returns")
def test_returns(student, rng):
    """Discounts from each step onwards, for any γ."""
    for length, gamma in ((1, 0.9), (5, 0.0), (6, 1.0), (9, rng.uniform(0.5, 0.95))):
        states, actions = rng.permutation(length).tolist(), rng.integers(3, size=length).tolist()
        expect_returns(student, states, actions, rng.uniform(-3, 3, length).tolist(), gamma)


@pytest.mark.points(2, question="first_visit_returns")
def test_revisits(student, rng):
    """Keeps the first visit of each state and action, in episodes that go in circles."""
    for gamma in (1.0, rng.uniform(0.7, 0.95)):
        states = [(12 + total, 10, 0) for total in rng.integers(3, size=30).tolist()]
        actions = rng.integers(2, size=30).tolist()
        expect_returns(student, states, actions, rng.uniform(-3, 3, 30).tolist(), gamma)
    expect_returns(student, [0, 1, 0, 1], [0, 0, 0, 0], [-1.0, 0.0, 0.0, 1.0], 1.0)


@pytest.mark.points(2)
def test_bonus_action(student, rng):
    """Picks a best action for any temperature, negative values and negative errors."""
    for number in range(60):
        count, temperature = 2 + number % 5, (0.0, rng.uniform(0.2, 0.6), 2.0, 3.0)[number % 4]
        scale = 1e11 if number % 9 == 0 else 1
        values = frozen((rng.uniform(-1, 1, count) - 8 * (number % 3 == 0)) * scale)
        errors = frozen(rng.uniform(-2, 4, count))
        action = student.bonus_action(values, errors, temperature)
        expect_greedy(action, cases.bonus_scores(values, errors, temperature), what="the action")
    tied = frozen(np.array([0.0, 1.0, 1.0]))
    expect_greedy(student.bonus_action(tied, tied, 1.0), 2 * tied, what="the action")


def each_loop(points, **more):
    return for_each("loop", dict.fromkeys(LOOPS, points) | more)


def replayed(student, loop, env, shape, gamma, episodes, rng):
    """Run the loop, check its tables, and return the run and the temperature."""
    temperature = rng.uniform(1.5, 3)
    exploration = temperature if loop == "centred_q_learning" else restless
    start = rng.uniform(-4, 2, (2, *shape))
    run = observe(student, loop, env, start, gamma, episodes, rng, exploration)
    cases.expect_learning(run, gamma)
    return run, temperature


@each_loop(1)
def test_cliff(student, rng, loop):
    """Learns the table that its own experience of CliffWalking must produce."""
    env = gymnasium.make("CliffWalking-v1", max_episode_steps=6, disable_env_checker=True)
    replayed(student, loop, env, (48, 4), rng.uniform(0.5, 0.8), 12, rng)


@each_loop(1)
def test_blackjack(student, rng, loop):
    """Learns the table that its own experience of Blackjack must produce."""
    env = gymnasium.make("Blackjack-v1", disable_env_checker=True)
    gamma = 0.75 if loop == "centred_q_learning" else 1.0
    replayed(student, loop, env, (32, 11, 2, 2), gamma, 30, rng)


@each_loop(3, q_learning=5, sarsa=5)
def test_everything(student, rng, loop):
    """Explores and learns by the rules, through revisits, long episodes and every kind of end."""
    ends = [TRUNCATES, TERMINATES, TRUNCATES, BOTH] * 20
    lengths = rng.integers(1, 5, len(ends))
    # Longer than a cap on steps is likely to be. A return found by recursion must still fit.
    lengths[-2] = 510 if loop == "monte_carlo" else 1010
    tape, gamma = random_tape(rng, lengths, ends, 4, 3), rng.uniform(0.6, 0.9)
    cases.expect_choices(*replayed(student, loop, tape, (4, 3), gamma, len(ends), rng))


# In CPython -1 and -2 have one hash, so a table keyed by hashes mixes them up.
STATES = [0, 1, -1, -2, 700, (14, 10, 0), (14, 10, 1), (10, 14, 0), "left"]


def expect_table(student, table, rng, actions, initial, step_size):
    """Teach the table, where `step_size(n)` is how far the n-th target should move a value."""
    values, counts = np.full((len(STATES), actions), float(initial)), {}
    lessons, right = [], [values.copy()]
    rows = rng.integers(len(STATES) - 1, size=40).tolist()
    for row, action in zip(rows, rng.integers(actions, size=40).tolist(), strict=True):
        # Targets of 0 catch a table that takes a value of 0 for a missing one.
        target = rng.uniform(-5, 5) if rng.random() < 0.7 else 0.0
        counts[row, action] = counts.get((row, action), 0) + 1
        values[row, action] += step_size(counts[row, action]) * (target - values[row, action])
        lessons.append((STATES[row], action, target))
        right.append(values.copy())
    expect_matches(student.hold(teach)(table, lessons, STATES), right)


@pytest.mark.points(2)
def test_sample_means(student, rng):
    """Averages each state and action apart, from any initial value."""
    expect_table(student, student.SampleMeanTable(2), rng, 2, 0, lambda n: 1 / n)
    expect_table(student, student.SampleMeanTable(3, 5), rng, 3, 5, lambda n: 1 / n)
    targets = rng.uniform(0, 1, 300) + np.linspace(0, 9, 300)
    lessons = [(0, 0, target) for target in targets.tolist()]
    history = student.hold(teach)(student.SampleMeanTable(1, -2.5), lessons, [0])
    expect_matches(numbers(history, (301, 1, 1))[-1, 0, 0], targets.mean())


@pytest.mark.points(2)
def test_constant_steps(student, rng):
    """Takes steps of any size, from any initial value."""
    step = rng.uniform(0.1, 0.4)
    expect_table(student, student.ConstantStepTable(2, step), rng, 2, 0, lambda n: step)
    expect_table(student, student.ConstantStepTable(3, 0.7, 5), rng, 3, 5, lambda n: 0.7)
    expect_table(student, student.ConstantStepTable(1, 1.0, -2.5), rng, 1, -2.5, lambda n: 1.0)


@pytest.mark.points(3)
def test_linear(student, rng):
    """Descends the squared error, with states that are arrays and features of any size."""
    for size, actions, initial in ((5, 2, ()), (3, 3, (2,)), (2, 4, (-1.5,))):
        step, states = rng.uniform(0.03, 0.08), list(rng.uniform(-1.5, 1.5, (4, size)))
        weights, base = np.zeros((size, actions)), sum(initial)
        lessons, right = [], [base + states @ weights]
        for row, action in rng.integers((4, actions), size=(25, 2)).tolist():
            target = rng.uniform(-9, 9)
            weights[:, action] += step * (target - right[-1][row, action]) * states[row]
            lessons.append((states[row], action, target))
            right.append(base + states @ weights)
        # The features are the state's own array, so changing them spoils later predictions.
        linear = student.LinearApproximator(np.asarray, size, actions, step, *initial)
        expect_matches(student.hold(teach)(linear, lessons, states), right)


SETTINGS = {
    "SampleMeanTable": (3, 1.5),
    "ConstantStepTable": (3, 0.5, 1.5),
    "LinearApproximator": (np.ones, 2, 3, 0.1, 1.5),
}


@for_each("name", dict.fromkeys(SETTINGS, 1))
def test_storage(student, name):
    """Shares its storage with neither the caller nor another approximator."""
    make = getattr(student, name)
    first, second = make(*SETTINGS[name]), make(*SETTINGS[name])
    before = numbers(second.predict(2), (None,))
    expect_that(not student.hold(shares_memory)(first, 2), "predict hands out its own storage")
    expect_matches(second.predict(2), before)
    expect_matches(make(*SETTINGS[name]).predict(2), before)


@pytest.mark.points(2)
def test_tile_features(student, rng):
    """Gives each cell a feature of its own, in one, two and three dimensions."""
    for dimensions, tiles, tilings in ((1, 5, 3), (2, 2, 3), (2, 3, 2), (2, 4, 1), (3, 2, 2)):
        # One point well inside each of the smallest cells, where no rounding changes the answer.
        fine = tiles * tilings
        ticks = list((np.arange(fine) + rng.uniform(0.1, 0.9, fine)) / fine)
        if tiles in (2, 4):  # A tile's width is then exact, and so are the edges of the space.
            ticks = [0.0, *ticks[1:], 1.0]
        points = np.array(list(itertools.product(ticks, repeat=dimensions)))
        given = [student.tile_features(frozen(point), tiles, tilings) for point in points]
        right = np.array([tile_features(point, tiles, tilings) for point in points])
        expect_same_columns(given, right, points)


@pytest.mark.points(2)
def test_fourier_features(student, rng):
    """Gives the whole basis in one, two and three dimensions."""
    for dimensions, order in ((1, 5), (2, 3), (3, 2), (2, 0)):
        points = rng.uniform(0, 1, (4, dimensions))
        given = [student.fourier_features(frozen(point), order) for point in points]
        right = np.array([fourier_features(point, order) for point in points])
        expect_same_columns(given, right, points)
