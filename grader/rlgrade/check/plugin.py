"""Lets plain `pytest` run the public checks on a student's own code, and give a score."""

import sys
from collections.abc import Generator
from pathlib import Path

import pytest

from rlgrade.calls.local import LocalRunner
from rlgrade.check.own import code_folder
from rlgrade.course import SETTINGS, Assignment
from rlgrade.course.changes import CHANGES
from rlgrade.errors import Failure, UserError
from rlgrade.judge.checks import (
    CHECK,
    CONFTEST,
    PUBLIC_CHECKS,
    Check,
    Setup,
    weigh,
)
from rlgrade.judge.shipping import ship_by_value
from rlgrade.terminal import note_text

pytest_plugins = ["rlgrade.judge.plugin"]

_SETUP = pytest.StashKey[Setup]()
_PASSED = pytest.StashKey[dict[Check, bool]]()


def pytest_configure(config: pytest.Config) -> None:
    """Without arguments pytest takes the working folder's path, and refuses one that has a `[`."""
    here = config.invocation_params.dir
    if config.args == [str(here)] and (here / SETTINGS).is_file():
        config.args = ["."]


def pytest_collect_file(file_path: Path) -> None:
    """Let public checks import the provided files beside them, in any import mode."""
    beside_settings = file_path.name == PUBLIC_CHECKS and file_path.with_name(SETTINGS).is_file()
    if beside_settings and str(file_path.parent) not in sys.path:
        sys.path.append(str(file_path.parent))


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Follow assignment.toml, where it has changed a question's points or dropped it."""
    checks = [item for item in items if isinstance(item, pytest.Function) and _is_check(item)]
    for folder in {item.path.parent for item in checks}:
        if (folder / CHANGES).is_file():
            own = [item for item in checks if item.path.parent == folder]
            try:
                assignment = Assignment.read(folder)
                kept = weigh(own, assignment, assignment.recorded.totals).values()
            except UserError as error:
                pytest.exit(str(error), 4)
            items[:] = [item for item in items if item not in own or item in kept]


@pytest.fixture(scope="session")
def _setup(request: pytest.FixtureRequest) -> Setup:
    """The assignment is the one in the folder of the checks."""
    folders = {item.path.parent for item in request.session.items if _is_check(item)}
    folder = min(folders, default=Path.cwd())
    if len(folders) > 1 or not (folder / SETTINGS).is_file():
        pytest.exit("run pytest on the public checks of one assignment at a time", 4)
    try:
        assignment = Assignment.read(folder)
        ship_by_value(folder / PUBLIC_CHECKS, folder / CONFTEST)
        runner = LocalRunner.for_folder(assignment, code_folder(assignment))
    except UserError as error:
        pytest.exit(str(error), 4)
    return request.config.stash.setdefault(_SETUP, Setup(assignment, runner))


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
        runner = stash[_SETUP].runner
        for note in runner.notes if runner else ():
            terminalreporter.write_line(note_text(note))
        score = sum(check.points for check, passed in outcomes.items() if passed)
        most = sum(check.points for check in outcomes)
        terminalreporter.write_line(f"Public checks: {score:g} of {most:g} points")
