"""The public checks. Run them with `rlgrade check` or `pytest`. The numbers are the handout's."""

import numpy as np
import pytest

from rlgrade.judge import expect_close, expect_matches, expect_that, frozen, indices, numbers, parts
from rlgrade_tools.dqn_loop import Batch, Transition
from rlgrade_tools.network import Network

# States A, B and C are one-hot, so a network with no hidden layer is a table: a row per state.
A, B, C = np.eye(3)
ONLINE = Network.from_parameters([3, 2], [4, 1, 2, 3, -1, -5, 0, 0])
TARGET = Network.from_parameters([3, 2], [3, 2, 6, 4, -4, -2, 0, 0])
TRANSITIONS = [
    Transition(A, 0, 1.0, B, False, False),
    Transition(B, 1, 0.5, C, False, False),
    Transition(C, 0, 2.0, A, True, False),
    Transition(A, 1, -1.5, B, False, True),
]
BATCH = Batch(
    frozen([A, B, C, A]),
    frozen([0, 1, 0, 1]),
    frozen([1.0, 0.5, 2.0, -1.5]),
    frozen([B, C, A, B]),
    frozen([False, False, True, False]),
    frozen([False, False, False, True]),
)
Q_VALUES = frozen(ONLINE(BATCH.states))
DOUBLE_TARGETS = frozen([3.0, -1.5, 2.0, 0.5])


def filled(student, capacity):
    buffer = student.ReplayBuffer(capacity)
    for transition in TRANSITIONS:
        buffer.add(transition)
    return buffer


def sampled(student, buffer, size, rng):
    """Sample once, check the batch, and return which of TRANSITIONS each row is."""

    def fields(buffer, rng):
        batch = buffer.sample(size, rng)
        return [getattr(batch, name) for name in Batch._fields]

    batch = Batch(*student.hold(fields)(buffer, rng))
    for name, field in zip(Batch._fields, batch, strict=True):
        expect_that(isinstance(field, np.ndarray), f"{name} is {field!r:.60}, and not an array")
    rewards = numbers(batch.rewards, (size,), "rewards")
    which = np.abs(rewards[:, None] - BATCH.rewards).argmin(axis=1)
    for name, given, column in zip(Batch._fields, batch, BATCH, strict=True):
        expect_matches(given, column[which], f"{name} of the rows with rewards {rewards}")
    return batch, indices(which, (size,), len(TRANSITIONS))


@pytest.mark.points(2)
def test_buffer_length(student):
    """Counts what it holds, up to its capacity."""
    buffer = student.ReplayBuffer(3)
    expect_close(len(buffer), 0, what="the length of a new buffer")
    for count, length in enumerate([1, 2, 3, 3], 1):
        buffer.add(TRANSITIONS[count - 1])
        expect_close(len(buffer), length, what=f"the length after {count} adds, with capacity 3")


@pytest.mark.points(3, question="ReplayBuffer")
def test_buffer_rows(student, rng):
    """Samples whole transitions, with integer actions and boolean flags."""
    batch, _ = sampled(student, filled(student, 10), 4, rng)
    expect_that(
        batch.actions.dtype.kind in "iu", f"actions are {batch.actions.dtype}, not integers"
    )
    for flags in (batch.terminated, batch.truncated):
        expect_that(flags.dtype == bool, f"a flag is {flags.dtype}, not bool")


@pytest.mark.points(3, question="ReplayBuffer")
def test_buffer_forgets(student, rng):
    """With room for three of the four transitions, samples the last three."""
    buffer, held = filled(student, 3), student.hold(rng)
    # Right code misses one with a chance of at most 3 (2/3)^60, which is under 1e-10.
    seen = sorted({int(n) for _ in range(30) for n in sampled(student, buffer, 2, held)[1]})
    expect_that(seen == [1, 2, 3], f"30 batches of 2 held rows {seen}, and should hold [1, 2, 3]")


@pytest.mark.points(3)
def test_schedule(student):
    """Holds at 1 until step 100, then falls to 0.2 by step 500."""
    for step, rate in {0: 1, 100: 1, 101: 0.998, 300: 0.6, 500: 0.2, 9000: 0.2}.items():
        given = student.exploration_rate(step, 1.0, 0.2, 100, 400)
        expect_matches(given, rate, f"ε at step {step}")


def expect_targets(given, expected, rows):
    given = numbers(given, (4,), "the targets")
    for row in rows:
        kind = ("going on", "going on", "terminated", "truncated")[row]
        expect_matches(given[row], expected[row], f"the target of row {row} ({kind})")


@pytest.mark.points(4)
def test_targets(student):
    """Gives the handout's DQN targets where the episode goes on."""
    expect_targets(student.dqn_targets(BATCH, TARGET, 0.5), [4, -0.5, 2, 1.5], rows=[0, 1])


@pytest.mark.points(3)
def test_targets_at_endings(student):
    """Gives the handout's DQN targets at both kinds of ending, and at both at once."""
    expect_targets(student.dqn_targets(BATCH, TARGET, 0.5), [4, -0.5, 2, 1.5], rows=[2, 3])
    both = student.dqn_targets(BATCH._replace(truncated=frozen([True] * 4)), TARGET, 0.5)
    expect_matches(numbers(both, (4,))[2], 2, "the target of row 2, if it is also truncated")


@pytest.mark.points(5)
def test_double_targets(student):
    """Gives the handout's Double DQN targets."""
    given = student.double_dqn_targets(BATCH, ONLINE, TARGET, 0.5)
    expect_targets(given, DOUBLE_TARGETS, rows=range(4))


@pytest.mark.points(3)
def test_loss(student):
    """Gives the handout's loss."""
    result = student.loss_gradient(Q_VALUES, BATCH.actions, DOUBLE_TARGETS, 2.0)
    expect_matches(parts(result, "loss", "gradient")[0], 2.90625, "the loss")


@pytest.mark.points(4)
def test_gradient(student):
    """Gives the handout's gradient."""
    result = student.loss_gradient(Q_VALUES, BATCH.actions, DOUBLE_TARGETS, 2.0)
    gradient = parts(result, "loss", "gradient")[1]
    expected = [[0.25, 0], [0, 0.5], [-0.5, 0], [0, 0.125]]
    expect_matches(gradient, expected, "the gradient", axes=("row", "action"))


@pytest.mark.points(2)
def test_update(student):
    """Moves the handout's target network a quarter of the way."""
    target, online = student.hold(TARGET), student.hold(ONLINE)
    student.update_target(target, online, 0.25)
    expect_close(online.parameters, ONLINE.parameters, 0, "the online network's parameters")
    expected = [[3.25, 1.75], [5, 3.75], [-3.25, -2.75]]
    expect_matches(target(np.eye(3)), expected, "the target network", ("state", "action"))


@pytest.mark.points(1)
def test_copy(student):
    """With tau = 1, makes a copy that stays put when the online network moves."""
    target, online = student.hold(TARGET), student.hold(ONLINE)
    student.update_target(target, online, 1.0)
    expect_matches(target.parameters, ONLINE.parameters, "the target's parameters")
    student.hold(lambda network: network.parameters.fill(7))(online)
    expect_matches(target.parameters, ONLINE.parameters, "once `online` had moved, `target`")
