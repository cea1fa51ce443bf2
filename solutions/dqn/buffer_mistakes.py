"""Mistakes in `ReplayBuffer`. Styles draw differently, so the probes return sets and verdicts."""

from functools import partial

import numpy as np
from buffer_replay import Stop, experience, record

from rlgrade.judge.student import Student
from rlgrade.mistakes import Mistake
from rlgrade_tools.arrays import IntArray
from rlgrade_tools.dqn_loop import Batch, Transition

STREAM = experience(np.random.default_rng(0), 12)
ONE = Transition(np.ones(2), 0, 1.0, np.ones(2), False, False)


def draw(code: Student, capacity: int, stop: Stop) -> tuple[int, Batch, IntArray]:
    """Return the length, the batches, and each row's number: 1 is the first added, 0 is blank."""
    ((length, batches),) = record(code, capacity, STREAM, [stop], np.random.default_rng(1))
    return length, batches, batches.states[..., 0].astype(np.int64)


def lengths(code: Student, capacity: int, count: int) -> list[int]:
    buffer = code.ReplayBuffer(capacity)
    seen = [len(buffer)]
    for _ in range(count):
        buffer.add(ONE)
        seen.append(len(buffer))
    return seen


def shares_storage(code: Student) -> bool:
    first, second = code.ReplayBuffer(10**4), code.ReplayBuffer(10**4)
    before = len(second)
    first.add(ONE)
    return len(second) > before


def counting(code: Student) -> list[int]:
    return lengths(code, 4, 7)


def sampling_removes(code: Student) -> bool:
    return draw(code, 12, Stop(8, 2))[0] == 6


def forgets_second_first(code: Student) -> bool:
    kept = [np.unique(draw(code, 4, Stop(added, 2, 100))[2]).tolist() for added in (5, 6)]
    return kept == [[1, 3, 4, 5], [1, 4, 5, 6]]


def overflowed(code: Student) -> object:
    length, _, rows = draw(code, 4, Stop(7, 2, 100))
    return length, np.unique(rows)


def sampling_reorders(code: Student) -> bool:
    """Whether the wrong transitions are forgotten, but only if batches are drawn on the way."""
    stops = [Stop(added, 2, 60) for added in range(4, 13)]
    kept = [
        np.unique(record(code, 4, STREAM, some, np.random.default_rng(1))[-1][1].states[..., 0])
        for some in (stops[-1:], stops)
    ]
    undisturbed, disturbed = (rows.astype(np.int64).tolist() for rows in kept)
    return undisturbed == [9, 10, 11, 12] != disturbed and len(disturbed) == 4


def partly_full(code: Student) -> object:
    return np.unique(draw(code, 9, Stop(5, 2, 150))[2])


def pattern(code: Student) -> str:
    rows = np.sort(draw(code, 12, Stop(12, 4, 40))[2])
    if (rows == [9, 10, 11, 12]).all():
        return "latest"
    if (rows == [1, 2, 3, 4]).all():
        return "earliest"
    if (rows == rows[0]).all():
        return "repeats"
    if (rows == rows[:, :1]).all():
        return "one row"
    gaps = np.diff(rows, append=rows[:, :1] + 12)
    return "consecutive" if ((gaps == 1).sum(axis=1) >= 3).all() else "scattered"


def fields(code: Student) -> str:
    _, batches, rows = draw(code, 12, Stop(12, 6, 10))
    if np.array_equal(batches.states, batches.next_states):
        return "one state"
    right = Batch._make(column[rows - 1] for column in STREAM)
    pairs = zip(Batch._fields, batches, right, strict=True)
    wrong = {name for name, given, wanted in pairs if not np.allclose(given, wanted, atol=1e-5)}
    if wrong == {"terminated"} and (batches.terminated == right.terminated | right.truncated).all():
        return "flags merged"
    if wrong == {"rewards"} and (batches.rewards == np.trunc(right.rewards)).all():
        return "whole rewards"
    if {"actions", "rewards"} <= wrong and np.isin(batches.actions, STREAM.actions).all():
        return "unaligned"
    kinds = batches.actions.dtype.kind + batches.terminated.dtype.kind
    return "types" if not wrong and kinds not in ("ib", "ub") else "other"


buffer_mistake = partial(Mistake, question="ReplayBuffer")

FULL = "if len(self.slots) < self.capacity:"
OVERWRITE = "self.slots[self.added % self.capacity] = transition"
CHOOSE = "rng.integers(len(self.slots), size=batch_size)"
STACK = "return Batch(*(np.array(column) for column in zip(*rows, strict=True)))"


def after_stacking(change: str) -> dict[str, str]:
    return {STACK: f"{STACK.replace('return', 'batch =')}\n        return batch._replace({change})"}


BUFFER_MISTAKES = [
    buffer_mistake(
        "shared_storage",
        title="all buffers share one store",
        hint="A list made in the class body, or as a default argument, is made only once.",
        probe=shares_storage,
        edit={"self.slots: list[Transition] = []": "self.slots = globals().setdefault('_all', [])"},
        restyled={"loops": {"        self.items = []": "\n    items = []"}},
    ),
    buffer_mistake(
        "never_evicts",
        title="the buffer never forgets",
        hint="What should `add` do when the buffer already holds `capacity` transitions?",
        probe=overflowed,
        edit={FULL: "if True:"},
        restyled={"standard_library": {"maxlen=capacity": ""}},
    ),
    buffer_mistake(
        "ignores_when_full",
        title="a full buffer turns new transitions away",
        hint="It is the oldest transition that must go, and the new one that must stay.",
        probe=overflowed,
        edit={OVERWRITE: "pass"},
        restyled={"loops": {"pop(0)": "pop()"}},
    ),
    buffer_mistake(
        "evicts_newest",
        title="a full buffer overwrites its newest transition",
        hint="Follow a buffer of three through five adds. Which three should be left?",
        probe=overflowed,
        edit={OVERWRITE: "self.slots[-1] = transition"},
        restyled={"float32": {"(i + 1) % self.capacity": "min(i + 1, self.capacity - 1)"}},
    ),
    buffer_mistake(
        "evicts_one_slot",
        title="a full buffer overwrites the same slot every time",
        hint="Once the oldest has been replaced, which slot holds the oldest?",
        probe=overflowed,
        edit={OVERWRITE: "self.slots[0] = transition"},
        restyled={"float32": {"i = self.pos": "i = self.pos if len(self) < self.capacity else 0"}},
    ),
    buffer_mistake(
        "evicts_one_slot_ahead",
        title="a full buffer starts by forgetting its second oldest transition",
        hint="Does your position move on before the write or after it, and where does it start?",
        probe=forgets_second_first,
        edit={"self.added % self.capacity": "(self.added + 1) % self.capacity"},
    ),
    buffer_mistake(
        "one_too_many",
        title="the buffer holds one more than its capacity",
        hint="Is your test for a full buffer made before the new transition goes in, or after?",
        probe=counting,
        edit={FULL: "if len(self.slots) <= self.capacity:"},
        restyled={"loops": {"> self.limit": "> self.limit + 1"}},
    ),
    buffer_mistake(
        "one_too_few",
        title="the buffer holds one fewer than its capacity",
        hint="Is your test for a full buffer made before the new transition goes in, or after?",
        probe=counting,
        edit={"self.capacity = capacity": "self.capacity = max(capacity - 1, 1)"},
        restyled={"loops": {"> self.limit": ">= self.limit"}},
    ),
    buffer_mistake(
        "length_counts_adds",
        title="the length counts every transition ever added",
        hint="How many does a full buffer hold after one more add?",
        probe=counting,
        edit={"return len(self.slots)": "return self.added"},
    ),
    buffer_mistake(
        "length_wraps",
        title="the length starts again when the buffer fills",
        hint="Where the next transition goes, and how many are held, are two different numbers.",
        probe=counting,
        edit={"return len(self.slots)": "return self.added % self.capacity"},
        restyled={"float32": {"return self.size": "return self.pos"}},
    ),
    buffer_mistake(
        "length_is_capacity",
        title="the length is always the capacity",
        hint="Count the transitions, and not the room for them.",
        probe=counting,
        edit={"return len(self.slots)": "return self.capacity"},
        restyled={"float32": {"return self.size": "return len(self.a)"}},
    ),
    buffer_mistake(
        "sampling_removes",
        title="sampling takes transitions out of the buffer",
        hint="Replay is useful because one transition is learned from many times.",
        probe=sampling_removes,
        edit={
            f"chosen = {CHOOSE}": "chosen = np.sort(rng.permutation(len(self))[:batch_size])[::-1]",
            "self.slots[index]": "self.slots.pop(index)",
        },
    ),
    buffer_mistake(
        "samples_latest",
        title="a batch is just the latest transitions",
        hint="Neighbouring steps are alike, and replay is there to mix them with older ones.",
        probe=pattern,
        edit={CHOOSE: "np.arange(self.added - batch_size, self.added) % self.capacity"},
        restyled={"loops": {"int(rng.random() * len(self.items))": "-1 - _"}},
    ),
    buffer_mistake(
        "same_batch",
        title="every call returns the same batch",
        hint="Draw from the generator that you are given, and do not seed one inside `sample`.",
        probe=pattern,
        edit={"rng.integers": "np.random.default_rng(0).integers"},
        restyled={"own_generator": {"self.generator.perm": "np.random.RandomState(1).perm"}},
    ),
    buffer_mistake(
        "one_draw",
        title="a batch is one transition, repeated",
        hint="Each row needs a draw of its own.",
        probe=pattern,
        edit={CHOOSE: "np.full(batch_size, rng.integers(len(self)))"},
    ),
    buffer_mistake(
        "samples_a_slice",
        title="a batch is a run of consecutive transitions",
        hint="Each row needs a draw of its own, or the rows are as alike as they were in play.",
        probe=pattern,
        edit={CHOOSE: "(rng.integers(len(self)) + np.arange(batch_size)) % len(self)"},
        restyled={
            "float32": {
                "rng.integers(0, self.size, batch_size)": (
                    "rng.integers(self.size - batch_size + 1) + np.arange(batch_size)"
                )
            }
        },
    ),
    buffer_mistake(
        "samples_blanks",
        title="slots that were never filled are sampled",
        hint="Until the buffer is full, only a part of its storage holds transitions.",
        probe=partly_full,
        edit={
            CHOOSE: "rng.integers(self.capacity, size=batch_size)",
            "self.slots[index] for": (
                "self.slots[index] if index < len(self) else Transition(0 * self.slots[0].state,"
                " 0, 0.0, 0 * self.slots[0].state, False, False) for"
            ),
        },
        restyled={"float32": {"0, self.size, batch": "0, self.capacity, batch"}},
    ),
    buffer_mistake(
        "last_never_sampled",
        title="the last slot is never sampled",
        hint="Does the function that you draw with include its upper bound?",
        probe=partly_full,
        edit={CHOOSE: "rng.integers(max(len(self) - 1, 1), size=batch_size)"},
        restyled={"float32": {"0, self.size, batch": "0, self.size - 1, batch"}},
    ),
    buffer_mistake(
        "samples_below_batch_size",
        title="only the first `batch_size` slots are sampled",
        hint="How many to draw, and how many to draw from, are two different numbers.",
        probe=partly_full,
        edit={CHOOSE: "rng.integers(batch_size, size=batch_size)"},
        restyled={"float32": {"rng.integers(0, self.size, batch_size)": "np.arange(batch_size)"}},
    ),
    buffer_mistake(
        "sampling_reorders",
        title="sampling shuffles the store, so the wrong transition is forgotten",
        hint="`add` relies on the order to find the oldest. Shuffle positions, and not the store.",
        probe=sampling_reorders,
        edit={f"chosen = {CHOOSE}": "rng.shuffle(self.slots); chosen = np.arange(batch_size)"},
    ),
    buffer_mistake(
        "flags_merged",
        title="a time limit is stored as a terminal state",
        hint="Keep the two flags apart: the targets treat them differently.",
        probe=fields,
        edit=after_stacking("terminated=batch.terminated | batch.truncated"),
        restyled={"standard_library": {"terminated=term": "terminated=term + trunc"}},
    ),
    buffer_mistake(
        "whole_rewards",
        title="rewards are cut to whole numbers",
        hint="What type has the array that you store them in?",
        probe=fields,
        edit=after_stacking("rewards=batch.rewards.astype(int)"),
        restyled={"float32": {"(capacity, dtype=np.float32)": "(capacity, dtype=int)"}},
    ),
    buffer_mistake(
        "states_equal_next_states",
        title="a row's state and next state are the same",
        hint="Is each stored from its own field, in an array of its own? `a = b` makes no copy.",
        probe=fields,
        edit=after_stacking("next_states=batch.states"),
    ),
    buffer_mistake(
        "fields_unaligned",
        title="the fields of a row come from different transitions",
        hint="Choose the transitions once, and use that choice for all six fields.",
        probe=fields,
        edit={"np.array(column)": "rng.permutation(np.array(column))"},
    ),
    buffer_mistake(
        "wrong_types",
        title="actions or flags come back as another type",
        hint="A float cannot index an array, and `~` does not turn the integer 1 into 0.",
        probe=fields,
        edit={"np.array(column)": "np.array(column, dtype=float)"},
        restyled={"float32": {", dtype=np.int32": ""}},
    ),
]
