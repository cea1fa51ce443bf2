"""Collects an assignment's checks once, and runs them for one student after another."""

import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import pytest

from rlgrade.calls.runner import Runner
from rlgrade.course import Assignment
from rlgrade.course.modules import search_path
from rlgrade.errors import UserError
from rlgrade.judge.checks import CHECK, SETUP, Check, Setup, describe_check

PLUGIN = "rlgrade.judge.plugin"

T = TypeVar("T")


class Suite:
    """The collected checks, public ones first."""

    def __init__(self, setup: Setup, session: pytest.Session) -> None:
        items = [item for item in session.items if isinstance(item, pytest.Function)]
        checks = [describe_check(item, setup.assignment) for item in items]
        self.checks = sorted(checks, key=lambda check: check.hidden)
        self._setup = setup
        self._session = session
        self._error: BaseException | None = None
        self._completed = False
        self._own_fixtures: set[str] = set()
        self._arguments: dict[Check, dict[str, Any]] = {}
        session.config.pluginmanager.register(self)
        # Asserts are rewritten by now. Its diffs would appear only in the first student's messages.
        session.config.pluginmanager.unregister(name="assertion")

    def run(self, check: Check, runner: Runner) -> BaseException | None:
        """Return what the check raised, or None if it passed."""
        self._setup.runner = runner
        if check in self._arguments:
            return self._call(check, self._arguments[check])
        self._error, self._completed = None, False
        self._own_fixtures.clear()
        # With the session as the next item, only fixtures of that scope outlive the check.
        check.item.ihook.pytest_runtest_protocol(item=check.item, nextitem=self._session)
        if self._error is None and not self._completed:
            return RuntimeError("the check did not run")
        return self._error

    def use_seed(self, seed: str) -> None:
        """Drop the cases of the last seed."""
        self._setup.seed = seed
        self._arguments.clear()
        item = self.checks[0].item
        item.ihook.pytest_runtest_teardown(item=item, nextitem=None)

    def _call(self, check: Check, arguments: dict[str, Any]) -> BaseException | None:
        """Run a check again on the arguments that pytest found. Finding them is the slow part."""
        try:
            with self._setup.student(check) as student:
                fresh: dict[str, Any] = {"student": student}
                if "rng" in arguments:
                    fresh["rng"] = self._setup.rng(check)
                check.item.obj(**arguments | fresh)
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            return error
        return None

    def _remember(self, item: pytest.Function) -> None:
        """Keep a check's arguments, unless it has fixtures that must be made anew each time."""
        names = inspect.signature(item.obj).parameters
        given = {name: value for name, value in item.funcargs.items() if name in names}
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        direct = {name for name, value in parameters.items() if item.funcargs[name] is value}
        if "student" in given and "request" not in given and self._own_fixtures <= direct:
            self._arguments[item.stash[CHECK]] = given

    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        if fixturedef.scope != "session" and fixturedef.func.__module__ != PLUGIN:
            self._own_fixtures.add(fixturedef.argname)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Function, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        if call.excinfo:
            self._error = self._error or call.excinfo.value
        if call.when == "call":
            self._completed = True
            self._remember(item)
        # pytest's own report formats a traceback, which takes longer than most checks.
        outcome: Any = "failed" if call.excinfo else "passed"
        when: Any = call.when
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, when)


class _Driver(Generic[T]):
    """A pytest plugin that hands the collected checks to `use`, in place of running them once."""

    def __init__(self, setup: Setup, use: Callable[[Suite], T]) -> None:
        self.problems: list[str] = []
        self.outcome: Callable[[], T] | None = None
        self._setup = setup
        self._use = use

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[SETUP] = self._setup

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.problems.append(report.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.items and not self.problems:
            try:
                value = self._use(Suite(self._setup, session))
                self.outcome = lambda: value
            except BaseException as error:
                self.outcome = _raising(error)
        return True


def _raising(error: BaseException) -> Callable[[], Any]:
    def outcome() -> None:
        raise error

    return outcome


def with_checks(assignment: Assignment, files: Sequence[Path], use: Callable[[Suite], T]) -> T:
    """Collect the checks in `files`, and return `use(suite)`."""
    for file in files:
        if not file.is_file():
            raise UserError(f"{file} is missing")
    folders = [file.parent for file in files]
    driver = _Driver(Setup(assignment), use)
    options = ["-c", str(Path(__file__).with_suffix(".ini"))]
    options += ["--rootdir", os.path.commonpath(folders)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        patch.delenv("PYTEST_PLUGINS", raising=False)
        for folder in search_path(*folders):
            patch.syspath_prepend(folder)
        pytest.main([*options, *map(str, files)], plugins=[driver])
    if driver.outcome is None:
        cause = "\n".join(driver.problems) or "there are none"
        raise UserError(f"the checks of {assignment.name} cannot be collected:\n{cause}")
    return driver.outcome()
