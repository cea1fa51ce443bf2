"""The hidden checks."""

import dqn as reference
import numpy as np
import pytest
from _shared.buffers import Buffer, Stop, expect_uniform
from _shared.cases import (
    BOTH,
    ENDINGS,
    GOES_ON,
    TERMINATES,
    TRUNCATES,
    random_batch,
    random_network,
    rival_networks,
)
from _shared.targets import double_q_targets

from rlgrade.judge import (
    call_unchanged,
    expect_agrees,
    expect_close,
    expect_matches,
    expect_one_of,
    expect_that,
    for_each,
    numbers,
    parts,
)
from rlgrade_tools.dqn_loop import Transition


def replay(student, capacity, stops, rng, features=3):
    """Return the ages of the sampled rows at each stop."""
    stream = random_batch(rng, stops[-1].added, (features, 6), ENDINGS)
    return Buffer(student, "ReplayBuffer", Transition).expect_latest(capacity, stream, stops, rng)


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
    expect_that(len(np.unique(ages // 120)) == 10, "a part of a large buffer is never sampled")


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
    expect_agrees(student, reference.exploration_rate, [(int(step), *schedule) for step in steps])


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


PLAIN, DOUBLE = "dqn_targets", "double_dqn_targets"


def expect_targets(student, name, batch, online, target, gamma):
    """DQN is Double DQN in which the target network also chooses."""
    networks = (target,) if name == PLAIN else (online, target)
    choosing, valuing = networks[0](batch.next_states), target(batch.next_states)
    legal = double_q_targets(batch.rewards, choosing, valuing, batch.terminated, gamma)
    given = getattr(student, name)(batch, *networks, gamma)
    expect_one_of(given, legal, "targets", ("row",), entrywise=True)


@for_each("name", {PLAIN: 3, DOUBLE: 3})
def test_targets_going_on(student, rng, name):
    """Adds the discounted value of the right next action, be it positive or negative."""
    for shift in (6, -6, 0):
        online, target = rival_networks(rng, shift=shift)
        expect_targets(student, name, random_batch(rng), online, target, rng.uniform(0.5, 0.95))
        expect_targets(student, name, random_batch(rng), random_network(rng), target, 0.99)
    networks = rival_networks(rng, shift=-6)
    for network in networks:
        network.weights[-1][:] *= 1e11
        network.biases[-1][:] *= 1e11
    expect_targets(student, name, random_batch(rng), *networks, 0.9)


@for_each("name", {PLAIN: 2, DOUBLE: 1})
@pytest.mark.parametrize(
    ("which", "ending"),
    [
        ("Gives a terminated transition no future", TERMINATES),
        ("Keeps the future of a transition that a time limit cut short", TRUNCATES),
        ("Gives no future to a transition that terminates just as time runs out", BOTH),
    ],
)
def test_targets_endings(student, rng, name, which, ending):
    """{which}."""
    for shift, endings in ((6, (GOES_ON, ending)), (-6, (GOES_ON, ending)), (6, (ending,))):
        batch, gamma = random_batch(rng, endings=endings), rng.uniform(0.5, 0.95)
        expect_targets(student, name, batch, *rival_networks(rng, shift=shift), gamma)


@for_each("name", {PLAIN: 3, DOUBLE: 2})
def test_targets_sizes(student, rng, name):
    """Works for any number of rows and actions, and any discount."""
    # (rows, sizes, gamma). Square outputs hide a wrong axis from any test of shape.
    odd = (1, (2, 4, 3), 0.9), (5, (5, 4, 5), 1.0), (6, (1, 4, 1), 0.7), (70, (3, 6), 0.0)
    for rows, sizes, gamma in odd:
        batch = random_batch(rng, rows, sizes, ENDINGS)
        expect_targets(student, name, batch, *rival_networks(rng, sizes), gamma)


@pytest.mark.points(1, question=DOUBLE)
def test_targets_ties(student, rng):
    """Values one of the best actions when several tie."""
    online, target = rival_networks(rng, shift=6)
    online.weights[-1][:], online.biases[-1][:] = 0, (-1, 2, 2)
    expect_targets(student, DOUBLE, random_batch(rng), online, target, 0.9)


@for_each("name", {PLAIN: 1, DOUBLE: 1})
def test_targets_pure(student, rng, name):
    """Changes neither the batch nor a network."""
    batch, networks = random_batch(rng, endings=ENDINGS), rival_networks(rng)
    given = call_unchanged(
        student, name, batch, *(networks[1:] if name == PLAIN else networks), 0.9
    )
    numbers(given, batch.rewards.shape, "targets")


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
        expect_matches(given[0], expected[0], "the loss")
    if gradient:
        expect_matches(given[1], expected[1], "the gradient", ("row", "action"))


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
    case = regression(rng, both_signs(rng, 0.2, 3))
    result = call_unchanged(student, "loss_gradient", *case, 1.0)
    numbers(parts(result, "loss", "gradient")[1], (6, 3), "the gradient")


def expect_tracking(student, rng, sizes, taus):
    """Alternate updates with changes to the online network, made in place as Adam makes them."""
    target, online = random_network(rng, sizes), random_network(rng, sizes)
    held_target, held_online = student.hold(target), student.hold(online)
    overwrite = student.hold(lambda held, values: np.copyto(held.parameters, values))
    for tau in taus:
        student.update_target(held_target, held_online, tau)
        reference.update_target(target, online, tau)
        expect_close(held_online.parameters, online.parameters, 0, "the online parameters")
        online = random_network(rng, sizes)
        overwrite(held_online, online.parameters)
        expect_matches(held_target.parameters, target.parameters, "the target's parameters")
    state = rng.normal(size=sizes[0])
    expect_matches(held_target(state), target(state), "the target's outputs")


@pytest.mark.points(4, question="update_target")
def test_update_soft(student, rng):
    """Moves every weight and bias of every layer by the right fraction, time after time."""
    for sizes in ((3, 2), (3, 5, 4, 2)):
        expect_tracking(student, rng, sizes, [rng.uniform(0.1, 0.4), 0.002, rng.uniform(0.6, 0.9)])


@pytest.mark.points(3, question="update_target")
def test_update_hard(student, rng):
    """Copies when tau is 1, and the copy stays put while the online network trains."""
    expect_tracking(student, rng, (3, 5, 2), [1.0, 1])
