"""The pytest plugin: the `points` marker, the fixtures, and a score after plain `pytest`."""

import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from rlgrade.calls.local import LocalRunner
from rlgrade.course import SETTINGS, Assignment
from rlgrade.course.seed import derive
from rlgrade.errors import Failure, UserError
from rlgrade.judge.checks import (
    CHECK,
    PUBLIC_CHECKS,
    SETUP,
    Check,
    Setup,
    describe_check,
    ship_by_value,
)
from rlgrade.judge.expect import frozen
from rlgrade.judge.student import Student
from rlgrade.terminal import note_text

PUBLIC_CASES = "cases.npz"

_PASSED = pytest.StashKey[dict[Check, bool]]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "points(points, question, seconds): a check's worth")


def pytest_collect_file(file_path: Path) -> None:
    """Let public checks import the provided files beside them, in any import mode."""
    beside_settings = file_path.name == PUBLIC_CHECKS and file_path.with_name(SETTINGS).is_file()
    if beside_settings and str(file_path.parent) not in sys.path:
        sys.path.append(str(file_path.parent))


@pytest.fixture(scope="session")
def _setup(request: pytest.FixtureRequest) -> Setup:
    """Under plain pytest nobody has set one up, and the code to check lies beside the checks."""
    if SETUP not in request.config.stash:
        folders = {item.path.parent for item in request.session.items if _is_check(item)}
        folder = min(folders, default=Path.cwd())
        if len(folders) > 1 or not (folder / SETTINGS).is_file():
            pytest.exit("run pytest on the public checks of one assignment at a time", 4)
        try:
            assignment = Assignment.read(folder)
            ship_by_value(folder / PUBLIC_CHECKS)
            request.config.stash[SETUP] = Setup(assignment, LocalRunner.for_folder(assignment))
        except UserError as error:
            pytest.exit(str(error), 4)
    return request.config.stash[SETUP]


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


def _is_check(item: pytest.Item) -> bool:
    return "student" in getattr(item, "fixturenames", ())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if CHECK in item.stash and call.when == "call":
        check = item.stash[CHECK]
        item.config.stash.setdefault(_PASSED, {})[check] = report.passed
        if call.excinfo and isinstance(call.excinfo.value, Failure):
            report.longrepr = f"{call.excinfo.value}\n({check.question}: {check.title})"
    return report


@pytest.hookimpl(optionalhook=True)
def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter") -> None:
    stash = terminalreporter.config.stash
    if outcomes := stash.get(_PASSED, None):
        runner = stash[SETUP].runner
        for note in runner.notes if runner else ():
            terminalreporter.write_line(note_text(note))
        score = sum(check.points for check, passed in outcomes.items() if passed)
        most = sum(check.points for check in outcomes)
        terminalreporter.write_line(f"Public checks: {score:g} of {most:g} points")
