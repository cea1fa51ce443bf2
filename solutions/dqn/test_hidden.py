"""The hidden checks. Tolerances leave room for float32."""

import dqn as reference
import numpy as np
import pytest
from buffer_replay import Stop, expect_uniform, replay

from rlgrade.judge.expect import expect, expect_close, frozen, numbers, parts
from rlgrade.judge.replay import near_best
from rlgrade_tools.dqn_loop import Batch, Transition
from rlgrade_tools.network import Network

WITHIN = 1e-4


@pytest.mark.points(3, question="ReplayBuffer")
def test_buffer_filling(student, rng):
    """While it fills, samples whole transitions that were added, and keeps them all."""
    replay(student, 40, [Stop(n, (n + 1) // 2, 3) for n in range(1, 41, 3)], rng)


@pytest.mark.points(4, question="ReplayBuffer")
def test_buffer_evicting(student, rng):
    """Once full, forgets the oldest transition at each add, lap after lap."""
    replay(student, 5, [Stop(n, 5, 3) for n in range(5, 23)], rng)


@pytest.mark.points(2, question="ReplayBuffer")
def test_buffer_sizes(student, rng):
    """Works for any capacity, batch size and length of state."""
    replay(student, 1, [Stop(1, 1), Stop(2, 1), Stop(5, 1)], rng, features=1)
    ages = replay(student, 1200, [Stop(1100, 64), Stop(2700, 300, 2)], rng, features=7)[-1]
    # Right code avoids a tenth of the buffer with a chance of at most 0.9^600.
    expect(len(np.unique(ages // 120)) == 10, "a part of a large buffer is never sampled")


@pytest.mark.points(2, question="ReplayBuffer")
def test_buffer_separate(student):
    """Each buffer has its own storage, and counts a repeated transition again."""
    transition = Transition(np.zeros(2), 0, 0.0, np.zeros(2), False, False)
    first = student.ReplayBuffer(5)
    first.add(transition)
    second = student.ReplayBuffer(2)
    for buffer in (first, second, first):
        buffer.add(transition)
    expect_close([len(first), len(second)], [3, 1], what="the lengths")


@pytest.mark.points(3, question="ReplayBuffer")
@pytest.mark.parametrize(
    ("when", "capacity", "added"), [("Partly full", 30, 12), ("Overflowed", 16, 39)]
)
def test_buffer_uniform(student, rng, when, capacity, added):
    """{when}, draws every transition equally often, and each row and batch afresh."""
    # The early stop catches code that goes on sampling from what it held at first.
    _, ages = replay(student, capacity, [Stop(4, 4), Stop(added, 4, 500)], rng)
    expect_uniform(ages, min(capacity, added), rng)


def expect_rates(student, steps, *schedule):
    for step in map(int, steps):
        given = student.exploration_rate(step, *schedule)
        expect_close(given, reference.exploration_rate(step, *schedule), 1e-6, f"ε at step {step}")


def schedule(rng):
    hold, decay = int(rng.integers(5, 20)), int(rng.integers(25, 60))
    return rng.uniform(0.6, 0.9), rng.uniform(0.15, 0.4), hold, decay


@pytest.mark.points(3, question="exploration_rate")
def test_schedule_line(student, rng):
    """Falls in a straight line, in whatever order the steps are asked for."""
    start, end, hold, decay = schedule(rng)
    expect_rates(student, hold + rng.permutation(decay)[:12], start, end, hold, decay)
    expect_rates(student, rng.integers(10**6, size=3), start, end, 0, 10**6)


@pytest.mark.points(2, question="exploration_rate")
def test_schedule_ends(student, rng):
    """Is flat before the fall and after it, with its corners on the right steps."""
    start, end, hold, decay = schedule(rng)
    corners = [corner + shift for corner in (hold, hold + decay) for shift in (-1, 0, 1)]
    expect_rates(student, [0, *corners, 10**7], start, end, hold, decay)


@pytest.mark.points(2, question="exploration_rate")
def test_schedule_edges(student):
    """Handles no hold, a fall of one step, an end of 0 and a constant rate."""
    for edge in [(1.0, 0.0, 0, 1), (0.5, 0.0, 2, 2), (0.3, 0.3, 1, 2), (0.0, 0.0, 0, 3)]:
        expect_rates(student, range(6), *edge)


def network(rng, sizes=(4, 8, 3), shift=0.0):
    """Its outputs lie within 4 of `shift`, and none of its biases is zero."""
    made = Network(sizes, rng, "tanh")
    made.parameters += rng.normal(0, 0.5, made.parameters.shape)
    if len(sizes) > 2:
        made.weights[-1][:] *= 3.5 / np.abs(made.weights[-1]).sum(axis=0)
    made.biases[-1][:] = shift + rng.uniform(-0.5, 0.5, sizes[-1])
    return made


def batch(rng, rows=24, sizes=(4, 8, 3), endings=((False, False),)):
    """The rows take each pair of (terminated, truncated) in `endings` in turn."""
    states, next_states = rng.normal(size=(2, rows, sizes[0]))
    flags = rng.permutation(np.resize(endings, (rows, 2))).T.copy()
    actions = rng.integers(sizes[-1], size=rows)
    return Batch(states, actions, rng.normal(0, 2, rows), next_states, *flags)


ENDINGS = ((False, False), (True, False), (False, True), (True, True))
# (rows, sizes, gamma). Square outputs hide a wrong axis from any test of shape.
ODD_CASES = [(1, (2, 4, 3), 0.9), (5, (5, 4, 5), 1.0), (6, (1, 4, 1), 0.7), (70, (3, 6), 0.0)]


def expect_plain(student, rows, target, gamma):
    expected = reference.dqn_targets(rows, target, gamma)
    expect_close(student.dqn_targets(rows, target, gamma), expected, WITHIN, "targets", ("row",))


def expect_double(student, rows, online, target, gamma):
    given = student.double_dqn_targets(rows, online, target, gamma)
    given = numbers(given, rows.rewards.shape, "targets")
    futures = target(rows.next_states) * ~rows.terminated[:, None]
    candidates = rows.rewards[:, None] + gamma * futures
    # Of the actions that tie for best, take the one that the student's answer points to.
    legal = near_best(online(rows.next_states))
    chosen = np.where(legal, np.abs(candidates - given[:, None]), np.inf).argmin(axis=1)
    expect_close(given, candidates[np.arange(len(given)), chosen], WITHIN, "targets", ("row",))


def expect_unchanged(student, function, rng, count):
    networks = [network(rng) for _ in range(count)]
    held = [student.hold(each) for each in networks]
    rows = Batch(*map(frozen, batch(rng, endings=ENDINGS)))
    numbers(function(rows, *held, 0.9), rows.rewards.shape, "targets")
    for before, after in zip(networks, held, strict=True):
        expect_close(after.parameters, before.parameters, 0, "a network's parameters")


@pytest.mark.points(3, question="dqn_targets")
def test_targets_going_on(student, rng):
    """Adds the discounted best value of the next state, be it positive or negative."""
    for shift in (6, -6, 0):
        expect_plain(student, batch(rng), network(rng, shift=shift), rng.uniform(0.5, 0.95))


@pytest.mark.points(2, question="dqn_targets")
@pytest.mark.parametrize(
    ("which", "endings"),
    [
        ("Gives a terminated transition no future", ENDINGS[:2]),
        ("Keeps the future of a transition that a time limit cut short", ENDINGS[::2]),
        ("Gives no future to a transition that terminates just as time runs out", ENDINGS[::3]),
    ],
)
def test_targets_endings(student, rng, which, endings):
    """{which}."""
    for shift in (6, -6):
        rows = batch(rng, endings=endings)
        expect_plain(student, rows, network(rng, shift=shift), rng.uniform(0.5, 0.95))


@pytest.mark.points(3, question="dqn_targets")
def test_targets_sizes(student, rng):
    """Works for any number of rows and actions, any discount, and a batch that is all endings."""
    for rows, sizes, gamma in ODD_CASES:
        expect_plain(student, batch(rng, rows, sizes, ENDINGS), network(rng, sizes), gamma)
    expect_plain(student, batch(rng, endings=ENDINGS[1::2]), network(rng), 0.9)


@pytest.mark.points(1, question="dqn_targets")
def test_targets_pure(student, rng):
    """Changes neither the batch nor the network."""
    expect_unchanged(student, student.dqn_targets, rng, 1)


def rivals(rng, sizes=(4, 8, 3), shift=0.0):
    """Two networks that rank the actions in opposite orders, so that their roles always show."""
    target = network(rng, sizes, shift)
    online = target.copy()
    online.weights[-1][:] *= -1
    online.biases[-1][:] = 2 * shift - target.biases[-1]
    return online, target


@pytest.mark.points(3, question="double_dqn_targets")
def test_double_roles(student, rng):
    """Lets the online network choose, and the target network value the choice."""
    for shift in (6, -6):
        expect_double(student, batch(rng), *rivals(rng, shift=shift), rng.uniform(0.5, 0.95))
        expect_double(student, batch(rng), network(rng), network(rng, shift=shift), 0.99)


@pytest.mark.points(3, question="double_dqn_targets")
def test_double_endings(student, rng):
    """Tells a terminal state from a time limit."""
    for shift, endings in ((6, ENDINGS), (-6, ENDINGS), (6, ENDINGS[1::2])):
        expect_double(student, batch(rng, endings=endings), *rivals(rng, shift=shift), 0.8)


@pytest.mark.points(2, question="double_dqn_targets")
def test_double_sizes(student, rng):
    """Works for any number of rows and actions, and any discount."""
    for rows, sizes, gamma in ODD_CASES:
        expect_double(student, batch(rng, rows, sizes, ENDINGS), *rivals(rng, sizes), gamma)


@pytest.mark.points(1, question="double_dqn_targets")
def test_double_ties(student, rng):
    """Values one of the best actions when several tie."""
    online = Network.from_parameters([4, 3], [0] * 12 + [-1, 2, 2])
    expect_double(student, batch(rng), online, network(rng, shift=6), 0.9)


@pytest.mark.points(1, question="double_dqn_targets")
def test_double_pure(student, rng):
    """Changes neither the batch nor the networks."""
    expect_unchanged(student, student.double_dqn_targets, rng, 2)


def regression(rng, errors, actions=3):
    """Return Q-values, actions and targets that have these errors."""
    # Eighths, so that an error meant to be exactly 0 or delta is.
    q_values = rng.integers(-40, 40, (len(errors), actions)) / 8
    taken = rng.permutation(np.arange(len(errors)) % actions)
    return q_values, taken, q_values[np.arange(len(errors)), taken] - errors


def both_signs(rng, low, high, count=6):
    return rng.uniform(low, high, count) * np.resize([1, -1], count)


def expect_loss(student, case, *delta, loss=True, gradient=True):
    expected = reference.loss_gradient(*case, *delta)
    given = parts(student.loss_gradient(*case, *delta), "loss", "gradient")
    if loss:
        expect_close(given[0], expected[0], WITHIN * max(1, expected[0]), "the loss")
    if gradient:
        expect_close(given[1], expected[1], WITHIN, "the gradient", ("row", "action"))


@pytest.mark.points(2, question="loss_gradient")
def test_loss_value(student, rng):
    """The loss is the mean over small and large errors of either sign."""
    for low, high in ((0.3, 0.9), (1.5, 6)):
        expect_loss(student, regression(rng, both_signs(rng, low, high)), gradient=False)


@pytest.mark.points(2, question="loss_gradient")
@pytest.mark.parametrize(("size", "low", "high"), [("small", 0.2, 0.9), ("large", 1.5, 6)])
def test_gradient_value(student, rng, size, low, high):
    """The gradient is right for {size} errors, and zero for actions not taken."""
    expect_loss(student, regression(rng, both_signs(rng, low, high)), loss=False)


@pytest.mark.points(3, question="loss_gradient")
def test_loss_delta(student, rng):
    """Honours any delta, with errors on both sides of it, exactly on it, and exactly zero."""
    for delta in (0.25, 3.0, rng.uniform(4, 12)):
        sizes = [*both_signs(rng, 0.4, 0.9), *both_signs(rng, 1.1, 3), 1, -1, 0, 30]
        expect_loss(student, regression(rng, delta * rng.permutation(sizes)), delta)


@pytest.mark.points(3, question="loss_gradient")
def test_loss_sizes(student, rng):
    """Works for any number of rows and actions."""
    for rows, actions in ((1, 4), (5, 5), (6, 1), (70, 2)):
        expect_loss(student, regression(rng, both_signs(rng, 0.2, 2, rows), actions), 1.0)


@pytest.mark.points(1, question="loss_gradient")
def test_loss_pure(student, rng):
    """Changes none of its arguments."""
    case = map(frozen, regression(rng, both_signs(rng, 0.2, 3)))
    numbers(parts(student.loss_gradient(*case, 1.0), "loss", "gradient")[1], (6, 3), "the gradient")


def expect_tracking(student, rng, sizes, taus):
    """Alternate updates with changes to the online network, made in place as Adam makes them."""
    target, online = network(rng, sizes), network(rng, sizes)
    held_target, held_online = student.hold(target), student.hold(online)
    overwrite = student.hold(lambda held, values: np.copyto(held.parameters, values))
    for tau in taus:
        student.update_target(held_target, held_online, tau)
        reference.update_target(target, online, tau)
        expect_close(held_online.parameters, online.parameters, 0, "the online parameters")
        online = network(rng, sizes)
        overwrite(held_online, online.parameters)
        expect_close(held_target.parameters, target.parameters, 1e-5, "the target's parameters")
    state = rng.normal(size=sizes[0])
    expect_close(held_target(state), target(state), WITHIN, "the target's outputs")


@pytest.mark.points(4, question="update_target")
def test_update_soft(student, rng):
    """Moves every weight and bias of every layer by the right fraction, time after time."""
    for sizes in ((3, 2), (3, 5, 4, 2)):
        expect_tracking(student, rng, sizes, [rng.uniform(0.1, 0.4), 0.002, rng.uniform(0.6, 0.9)])


@pytest.mark.points(3, question="update_target")
def test_update_hard(student, rng):
    """Copies when tau is 1, and the copy stays put while the online network trains."""
    expect_tracking(student, rng, (3, 5, 2), [1.0, 1])
