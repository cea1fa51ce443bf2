"""Judges a function `sample(probabilities, rng)`, which draws one action from each row."""

from typing import Any

import numpy as np
from numpy.random import Generator

from _shared import common
from rlgrade.judge import Chances, expect_actions, frozen, indices
from rlgrade_tools.arrays import FloatArray, IntArray


def random_probabilities(rng: Generator, rows: int, actions: int) -> FloatArray:
    """Return uneven rows of probabilities. Half of them rule an action out.

    A quarter have one favourite among equals, where the highest of the wrong noise wins too often.
    """
    weights = rng.exponential(size=(rows, actions)) ** 2
    weights[np.arange(rows // 2), rng.integers(actions, size=rows // 2)] = 0
    quarter = rows // 4
    weights[rows - quarter :] = 1 + 4 * np.eye(actions)[rng.integers(actions, size=quarter)]
    return rng.permutation(weights / weights.sum(axis=1, keepdims=True))


def draw(sample: Any, probabilities: FloatArray, generator: Any) -> IntArray:
    """Return what `sample` draws, if that is one legal action for each row."""
    rows, actions = probabilities.shape
    return indices(sample(frozen(probabilities), generator), (rows,), actions, "the draws")


def expect_drawn(actions: IntArray, probabilities: FloatArray, gap: int = 1) -> None:
    """Fail unless the actions have these chances, and none leans to the one `gap` rows before."""
    earlier = np.append(np.zeros(gap, dtype=int), actions[:-gap])
    repeats = np.eye(probabilities.shape[1], dtype=bool)[earlier]
    expect_actions(actions, Chances.exact(probabilities), {"an earlier draw's action": repeats})


def expect_independent_calls(sample: Any, generator: Any) -> None:
    """Fail unless calls are independent, with one row or many. `generator` must be held."""
    for rows, calls in ((200, 2), (1, 30)):
        uniform = np.full((rows, 7), 1 / 7)
        actions = np.concatenate([draw(sample, uniform, generator) for _ in range(calls)])
        expect_drawn(actions, np.tile(uniform, (calls, 1)), gap=rows)


def sampling_mistake(sample: Any, generator: Any) -> str | None:
    """Name the way in which `sample` fails to draw. `generator` must be held."""
    leaning = np.tile([[0.3, 0.4, 0.3], [0.4, 0.3, 0.3]], (20, 1))
    if (draw(sample, leaning, generator) == leaning.argmax(axis=1)).all():
        return common.NEVER_DRAWS.name
    calls = np.array([draw(sample, np.full((30, 6), 1 / 6), generator) for _ in range(10)])
    rows_agree, calls_agree = (calls == calls[:, :1]).all(), (calls == calls[0]).all()
    if rows_agree == calls_agree:
        return None
    return common.SHARED_DRAW.name if rows_agree else common.RESEEDED.name
