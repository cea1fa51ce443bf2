"""Probes for the mistakes that two right styles would not make with the same numbers."""

import numpy as np
from _shared.buffers import Buffer, Stop
from _shared.cases import ENDINGS, random_batch

from rlgrade.judge.student import Student
from rlgrade_tools.arrays import IntArray
from rlgrade_tools.dqn_loop import Batch, Transition
from rlgrade_tools.network import Network

# Each state begins with the number of its transition, from 1. A blank slot shows as 0.
STREAM = random_batch(np.random.default_rng(0), 12, endings=ENDINGS)
STREAM.states[:, 0] = np.arange(1, 13)


def buffer_symptom(code: Student) -> str | None:
    def sample(capacity: int, added: int, size: int) -> tuple[int, Batch, IntArray]:
        """Return the length, 100 batches, and the numbers of their rows."""
        stops, rng = [Stop(added, size, 100)], np.random.default_rng(1)
        ((length, _, fields),) = buffer.record(capacity, STREAM, stops, rng)
        return length, Batch(*fields), fields[0][..., 0].astype(np.int64)

    buffer = Buffer(code, "ReplayBuffer", Transition)
    other = code.ReplayBuffer(10**4)
    before = len(other)
    code.ReplayBuffer(10**4).add(Transition(*(column[0] for column in STREAM)))
    if len(other) > before:
        return "shared_storage"
    _, batches, rows = sample(12, 12, 4)
    if (rows == rows[0]).all():
        return "same_batch"
    if (rows == rows[:, :1]).all():
        return "shared_draw"
    if ((np.diff(np.sort(rows)) == 1).sum(axis=1) >= 2).all():
        return "samples_a_slice"
    if len(np.unique(rows)) != 12:
        return None
    misplaced = ~np.isclose(batches.rewards, STREAM.rewards[rows - 1])
    if (
        misplaced.mean() > 0.5
        and np.isclose(batches.rewards[..., None], STREAM.rewards).any(-1).all()
    ):
        return "fields_unaligned"
    if (batches.terminated == (STREAM.terminated | STREAM.truncated)[rows - 1]).all():
        return "time_limit_as_terminal"
    if set(sample(9, 5, 2)[2].flat) == set(range(6)):
        return "samples_blanks"
    length, _, rows = sample(4, 8, 2)
    if length == 8 and 1 in rows:
        return "never_forgets"
    return "keeps_oldest" if length == 4 and {2, 3} <= set(rows.flat) else None


def shares_parameters(code: Student) -> object:
    rng = np.random.default_rng(0)
    target, online = (code.hold(Network([1, 2], rng)) for _ in range(2))
    code.update_target(target, online, 1.0)
    shared = code.hold(lambda one, other: np.shares_memory(one.parameters, other.parameters))
    return shared(target, online)
