"""Judges a replay buffer: a class with `add(row)`, `sample(batch_size, rng)` and `len`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rlgrade.judge import (
    Chances,
    expect_actions,
    expect_close,
    expect_matches,
    expect_that,
    indices,
    numbers,
)
from rlgrade.judge.student import Student
from rlgrade_tools.arrays import IntArray


class Stop(NamedTuple):
    """Add until `added` rows have gone in, then draw `batches` batches of `size`."""

    added: int
    size: int
    batches: int = 1


@dataclass(frozen=True)
class Buffer:
    """The student's class `name`, which stores rows of the named tuple `row`."""

    student: Student
    name: str
    row: type

    def record(self, capacity: int, stream: Any, stops: Sequence[Stop], rng: Generator) -> Any:
        """Add the rows of `stream`, a named tuple of arrays, and sample at the stops.

        Return for each stop the buffer's length, the names of the fields that were not arrays,
        and each field's batches, stacked on a new first axis.
        """
        names, row = stream._fields, self.row

        # This runs on the student's side, so that a thousand samples cost one call.
        def play(kind: Any, columns: Any, stops: Any, rng: Generator) -> Any:
            buffer, done, seen = kind(capacity), 0, []
            rows = list(map(row, *(list(c) if c.ndim > 1 else c.tolist() for c in columns)))
            for added, size, batches in stops:
                for each in rows[done:added]:
                    buffer.add(each)
                done = added
                fields: Any = {name: [] for name in names}
                others = set()
                for _ in range(batches):
                    batch = buffer.sample(size, rng)
                    for name in names:
                        if not isinstance(getattr(batch, name), np.ndarray):
                            others.add(name)
                        # A copy, since a buffer may reuse its arrays for the next batch.
                        fields[name].append(np.array(getattr(batch, name)))
                seen.append((len(buffer), sorted(others), [np.array(fields[n]) for n in names]))
            return seen

        script = [tuple(stop) for stop in stops]
        kind = getattr(self.student, self.name)
        return self.student.hold(play)(kind, tuple(stream), script, rng.spawn(1)[0])

    def expect_latest(
        self, capacity: int, stream: Any, stops: Sequence[Stop], rng: Generator
    ) -> list[IntArray]:
        """Fail unless every sampled row is whole, and one of the latest `capacity` of `stream`.

        The first field of `stream` holds states, whose first entries are overwritten to number the
        rows. Return the rows' ages at each stop, shape (batches, size). The newest has age 0.
        """
        stream[0][:, 0] = np.arange(1, len(stream[0]) + 1)
        ages = []
        for stop, seen in zip(stops, self.record(capacity, stream, stops, rng), strict=True):
            length, others, fields = seen
            held, shape = min(stop.added, capacity), (stop.batches, stop.size)
            expect_close(length, held, what=f"the length after {stop.added} adds")
            expect_that(not others, f"these fields of a batch are not arrays: {', '.join(others)}")
            states = numbers(fields[0], (*shape, stream[0].shape[1]), "the sampled states")
            which = indices(states[..., 0] - 1, shape, stop.added, "the rows that were sampled")
            for name, given, column in zip(stream._fields, fields, stream, strict=True):
                expect_matches(given, column[which], f"the sampled {name}")
                kinds = {"b": "b", "i": "iu"}.get(column.dtype.kind, "biuf")
                expect_that(given.dtype.kind in kinds, f"{name} have become {given.dtype}")
            ages.append(stop.added - 1 - which)
            expect_that(ages[-1].max() < held, "a row that should be forgotten was sampled")
        return ages


def expect_uniform(ages: IntArray, held: int, rng: Generator, must_replace: bool = False) -> None:
    """Fail unless each batch of `ages` is a simple random sample of `held` rows.

    It may be drawn with replacement or, unless `must_replace`, without.
    """
    # Two rows picked by the check have a known law, in whatever order a batch is returned.
    pairs = rng.permuted(ages, axis=1)[:, :2]
    distance = np.abs(np.arange(held) - pairs[:, :1])
    first = np.full(distance.shape, 1 / held)
    chances = Chances.exact(np.stack([first, first], axis=1).reshape(-1, held))
    if not must_replace:
        removed = np.stack([first, (distance > 0) / (held - 1)], axis=1).reshape(-1, held)
        chances = chances.either(Chances.exact(removed))
    events = {"one of the newer half": np.arange(held) < held / 2}
    for name, near in (("the same one again", distance == 0), ("a neighbour", distance <= 3)):
        events[name] = np.stack([np.zeros_like(near), near], axis=1).reshape(-1, held)
    expect_actions(pairs.ravel(), chances, events, noun="the row of age")
