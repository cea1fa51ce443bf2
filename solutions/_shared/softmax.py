"""The softmax, logits on which a careless one overflows, and a probe that says how."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from _shared import common
from rlgrade.judge.student import CallFailed
from rlgrade_tools.arrays import FloatArray

# The tolerance for `extreme_logits`. Near 9000, float32 numbers are 0.001 apart.
EXTREME_WITHIN = 2e-3


def softmax(logits: FloatArray) -> FloatArray:
    """Return the softmax along the last axis."""
    return np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))


def extreme_logits(rng: Generator, actions: int) -> FloatArray:
    """Return rows of logits under 10,000 in size, for which no shift but the row's maximum is safe.

    Some rows are far from 0 as a whole. In the others, each action in turn is far above the rest.
    """
    levels = np.outer([9000, -9000, 800, 0], np.ones(actions))
    peaks = 10_000 * np.eye(actions) - 5000
    offsets = np.vstack([levels, peaks, -peaks])
    return offsets + rng.permuted(np.tile(np.arange(actions) / 2, (len(offsets), 1)), axis=1)


def overflow_mistake(compute: Callable[[FloatArray], Any]) -> str | None:
    """Name the way in which `compute`, which takes the softmax of (2, 3) logits, overflows."""

    def is_finite(offsets: list[list[int]]) -> bool:
        try:
            return bool(np.isfinite(compute(np.add(offsets, [0.0, 1.0, 0.5]))).all())
        except CallFailed as failure:
            if failure.error not in ("OverflowError", "ZeroDivisionError"):
                raise
            return False

    if not is_finite([[0], [1]]):
        return None
    if not is_finite([[2000], [2001]]):
        return common.SOFTMAX_OVERFLOWS.name
    if not is_finite([[2000], [-2000]]):
        return common.ONE_SHIFT.name
    if not is_finite([[3000, 0, 0], [0, 0, 3000]]):
        return common.UNSAFE_SHIFT.name
    return None
