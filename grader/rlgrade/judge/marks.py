"""One check for several questions."""

from collections.abc import Mapping
from typing import Any


def for_each(argument: str, points: Mapping[str, float], **options: float) -> Any:
    """Run a check once for each question in `points`, with the question's name as `argument`.

    `options` are those of the `points` marker, such as `seconds`.
    """
    # Imported here because the student's process may import this package, and has no use for it.
    import pytest

    cases = [
        pytest.param(question, marks=pytest.mark.points(worth, question=question, **options))
        for question, worth in points.items()
    ]
    return pytest.mark.parametrize(argument, cases)
