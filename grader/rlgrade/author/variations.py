"""Makes new inputs for a function, from those that its checks give it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlgrade.explain.transcript import Request

# The chance that a variation changes any one argument.
CHANGE = 0.5


def variations(seen: Sequence[Request], rng: np.random.Generator) -> Iterator[Request]:
    """Yield inputs without end. Shapes and types stay as they were seen."""
    while True:
        base = seen[int(rng.integers(len(seen)))]
        rows = [each.args for each in seen if len(each.args) == len(base.args)]
        args = [
            _varied(value, [row[index] for row in rows], rng) if rng.random() < CHANGE else value
            for index, value in enumerate(base.args)
        ]
        yield Request(
            base.function, tuple(args) if _in_order(args, rows) else base.args, base.kwargs
        )


def _varied(value: Any, others: Sequence[Any], rng: np.random.Generator) -> Any:
    match value:
        case bool():
            return bool(rng.integers(2))
        case int() | float():
            # A lone number is often a rate or a size, so it stays within what was seen.
            numbers = [each for each in others if isinstance(each, int | float)]
            a, b = (numbers[index] for index in rng.integers(len(numbers), size=2))
            return type(value)(a + (b - a) * rng.choice([0, rng.random()]))
        case np.ndarray() if value.dtype.kind == "f":
            return _varied_array(value, rng)
        case np.ndarray() if value.ndim:
            return rng.permutation(value).view(type(value))
        case list() if value and all(isinstance(each, float) for each in value):
            return _varied_array(np.array(value), rng).tolist()
        case list():
            return [_varied(each, [each], rng) for each in value]
        case tuple() if hasattr(value, "_make"):
            return value._make(_varied(field, [field], rng) for field in value)
    return value


def _varied_array(array: Any, rng: np.random.Generator) -> Any:
    if ((array >= 0) & (array <= 1)).all():
        return array  # They may be probabilities.
    choices = [
        -array,
        -np.abs(array),
        array * 1000,
        array + 1000,
        array * 10.0 ** rng.integers(4, size=array.shape),
        array * rng.uniform(0, 2, size=array.shape),
    ]
    return choices[rng.integers(len(choices))]


def _in_order(args: Sequence[Any], rows: Sequence[Sequence[Any]]) -> bool:
    """Whether no number has passed another that it never passes in `rows`, as a low its high."""
    numeric = [i for i in range(len(args)) if all(isinstance(row[i], int | float) for row in rows)]
    return not any(
        args[a] > args[b] and all(row[a] <= row[b] for row in rows)
        for a, b in itertools.permutations(numeric, 2)
    )
