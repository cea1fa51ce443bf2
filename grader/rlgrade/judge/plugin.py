"""The `points` marker and the fixtures. Whatever runs the checks adds the fixture `_setup`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pytest

from rlgrade.course.seed import derive
from rlgrade.judge.checks import (
    Setup,
    describe_check,
)
from rlgrade.judge.expect import frozen
from rlgrade.judge.student import Student

PUBLIC_CASES = "cases.npz"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "points(points, question, seconds): a check's worth")


@pytest.fixture
def student(request: pytest.FixtureRequest, _setup: Setup) -> Iterator[Student]:
    """The student's code."""
    with _setup.student(describe_check(request.node, _setup.assignment)) as code:
        yield code


@pytest.fixture
def rng(request: pytest.FixtureRequest, _setup: Setup) -> np.random.Generator:
    """A generator for this check. In a hidden check it derives from the course seed."""
    return _setup.rng(describe_check(request.node, _setup.assignment))


@pytest.fixture(scope="session")
def hidden_rng(_setup: Setup) -> Callable[[str], np.random.Generator]:
    """Makes a generator from the course seed and a label."""
    name = _setup.assignment.name
    return lambda label: np.random.default_rng(derive(_setup.seed, f"{name}/cases/{label}"))


@pytest.fixture(scope="session")
def public_cases(_setup: Setup) -> dict[str, Any]:
    """The read-only arrays that ship with the assignment."""
    with np.load(_setup.assignment.public / PUBLIC_CASES) as arrays:
        return {name: frozen(array) for name, array in arrays.items()}
