"""Plays a script of adds and samples on a student's buffer, and walks the record."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rlgrade.judge.expect import expect, expect_close, indices, numbers
from rlgrade.judge.replay import Chances, expect_actions
from rlgrade.judge.student import Student
from rlgrade_tools.arrays import IntArray
from rlgrade_tools.dqn_loop import Batch, Transition


class Stop(NamedTuple):
    """Add until `added` transitions have gone in, then draw `batches` batches of `size`."""

    added: int
    size: int
    batches: int = 1


def experience(rng: np.random.Generator, count: int, features: int = 3) -> Batch:
    """Return random transitions. Each state begins with its transition's number, from 1."""
    states, next_states = rng.normal(size=(2, count, features))
    states[:, 0] = np.arange(1, count + 1)
    terminated, truncated = rng.random((2, count)) < 0.4
    actions, rewards = rng.integers(6, size=count), rng.normal(0, 3, count)
    return Batch(states, actions, rewards, next_states, terminated, truncated)


def record(
    student: Student, capacity: int, stream: Batch, stops: Sequence[Stop], rng: np.random.Generator
) -> list[tuple[int, Batch]]:
    """Return, for each stop, the buffer's length and its batches stacked on a first axis."""

    # This runs on the student's side, so that a thousand samples cost one call.
    def play(kind: Any, stream: Batch, stops: Any, rng: np.random.Generator) -> Any:
        buffer, done, seen = kind(capacity), 0, []
        columns = [list(column) if column.ndim > 1 else column.tolist() for column in stream]
        transitions = list(map(Transition, *columns))
        for added, size, batches in stops:
            for transition in transitions[done:added]:
                buffer.add(transition)
            done = added
            drawn = (buffer.sample(size, rng) for _ in range(batches))
            rows = [[np.array(getattr(batch, name)) for name in Batch._fields] for batch in drawn]
            seen.append((len(buffer), [np.array(field) for field in zip(*rows, strict=True)]))
        return seen

    script = [tuple(stop) for stop in stops]
    seen = student.hold(play)(student.ReplayBuffer, stream, script, rng.spawn(1)[0])
    return [(length, Batch(*fields)) for length, fields in seen]


def replay(
    student: Student,
    capacity: int,
    stops: Sequence[Stop],
    rng: np.random.Generator,
    features: int = 3,
) -> list[IntArray]:
    """Fail unless every sampled row is a whole transition that the buffer should hold.

    Return the ages of the rows at each stop, shape (batches, size). The newest has age 0.
    """
    stream = experience(rng, stops[-1].added, features)
    seen = record(student, capacity, stream, stops, rng)
    ages = []
    for stop, (length, batch) in zip(stops, seen, strict=True):
        held, shape = min(stop.added, capacity), (stop.batches, stop.size)
        expect_close(length, held, what=f"the length after {stop.added} adds")
        first = numbers(batch.states, (*shape, features), "states")[..., 0]
        which = indices(first - 1, shape, stop.added, "the sampled transitions")
        for name, given, column in zip(Batch._fields, batch, stream, strict=True):
            expect_close(given, column[which], 1e-5, name)
        ages.append(stop.added - 1 - which)
        expect(ages[-1].max() < held, "a transition that should be forgotten was sampled")
    return ages


def expect_uniform(ages: IntArray, held: int, rng: np.random.Generator) -> None:
    """Fail unless the batches are simple random samples, with or without replacement."""
    # Two rows picked by the check have a known law, in whatever order a batch is returned.
    pairs = rng.permuted(ages, axis=1)[:, :2]
    distance = np.abs(np.arange(held) - pairs[:, :1])
    first = np.full(distance.shape, 1 / held)
    replaced = np.stack([first, first], axis=1).reshape(-1, held)
    removed = np.stack([first, (distance > 0) / (held - 1)], axis=1).reshape(-1, held)
    events = {"one of the newer half": np.arange(held) < held / 2}
    for name, near in (("the same one again", distance == 0), ("a neighbour", distance <= 3)):
        events[name] = np.stack([np.zeros_like(near), near], axis=1).reshape(-1, held)
    chances = Chances.exact(replaced).either(Chances.exact(removed))
    expect_actions(pairs.ravel(), chances, events, noun="the transition of age")
