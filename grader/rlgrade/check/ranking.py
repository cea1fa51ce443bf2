"""Which of a student's several versions is ahead."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TypeVar

from rlgrade.results import Result

Label = TypeVar("Label")


def leaders(results: Mapping[Label, Result]) -> list[Label]:
    """Return the labels that are at least as good as every other on every question.

    Only public checks count, so that handing in several guesses gains nothing. The list is empty
    if each version is behind another on some question.
    """
    scores = {label: _public_scores(result) for label, result in results.items()}
    return [
        label
        for label, own in scores.items()
        if all(own[name] >= other[name] for other in scores.values() for name in other)
    ]


def _public_scores(result: Result) -> defaultdict[str, float]:
    scores: defaultdict[str, float] = defaultdict(float)
    for question in result.questions:
        points = sum(check.points for check in question.checks if check.passed and not check.hidden)
        # 0.1 + 0.2 ties with 0.3.
        scores[question.name] = round(points, 9)
    return scores
