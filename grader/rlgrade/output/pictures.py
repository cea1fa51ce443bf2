"""Lays out a student's numbers beside the expected ones. The templates draw them."""

import math
from dataclasses import dataclass

from rlgrade.results import Comparison

# In pixels. Across, places are percentages, so that text keeps its size on any screen.
HEIGHT = 130
MAX_LABELS = 10


@dataclass(frozen=True)
class Pair:
    """One entry, with the heights of its two marks."""

    index: int
    given: float
    expected: float
    wrong: bool
    x: float
    given_y: float
    expected_y: float
    labelled: bool


@dataclass(frozen=True)
class Plot:
    pairs: tuple[Pair, ...]
    # The label and height of each grid line.
    ticks: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class ComparedValue:
    given: str
    expected: str
    wrong: bool


def plot(comparison: Comparison) -> Plot | None:
    """A plot of a row of real numbers. Tables and choices, such as a policy, go in cells."""
    values = comparison.given + comparison.expected
    if len(comparison.shape) != 1 or not all(abs(value) < 1e300 for value in values):
        return None
    low, high = min(values), max(values)
    close = math.isclose(low, high, rel_tol=1e-12, abs_tol=1e-100)
    if close or all(float(value).is_integer() for value in values):
        return None

    def height(value: float) -> float:
        return round(HEIGHT * ((high - value) / (high - low)), 1)

    count = comparison.shape[0]
    every = math.ceil(count / MAX_LABELS)
    entries = zip(comparison.given, comparison.expected, comparison.wrong, strict=True)
    pairs = tuple(
        Pair(i, a, b, wrong, round(100 * (i + 0.5) / count, 1), height(a), height(b), not i % every)
        for i, (a, b, wrong) in enumerate(entries)
    )
    return Plot(pairs, tuple((f"{y:.14g}", height(y)) for y in _round_numbers(low, high)))


def _round_numbers(low: float, high: float) -> list[float]:
    """From two to six numbers in this range, a step of 1, 2 or 5 times a power of ten apart."""
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * n for n in (1, 2, 5, 10) if power * n >= (high - low) / 5)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def cells(comparison: Comparison) -> list[list[ComparedValue]]:
    flat = []
    for a, b, wrong in zip(comparison.given, comparison.expected, comparison.wrong, strict=True):
        digits = _digits(a, b) if wrong else 4
        flat.append(ComparedValue(f"{a:.{digits}g}", f"{b:.{digits}g}", wrong))
    width = comparison.shape[-1]
    return [flat[start : start + width] for start in range(0, len(flat), width)]


def _digits(a: float, b: float) -> int:
    """Enough digits that the two numbers differ as printed."""
    return next((n for n in range(4, 17) if f"{a:.{n}g}" != f"{b:.{n}g}"), 4)
