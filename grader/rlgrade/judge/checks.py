"""An assignment's checks: pytest items, collected once and run for one student after another."""

import contextlib
import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType
from typing import Any, Generic, TypeVar

import cloudpickle
import numpy as np
import pytest

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.judge.student import Student
from rlgrade.modules import modules_from
from rlgrade.run.runner import Runner
from rlgrade.seed import PUBLIC_SEED, derive

PUBLIC_CHECKS = "test_public.py"
HIDDEN_CHECKS = "test_hidden.py"
PLUGIN = "rlgrade.judge.plugin"

T = TypeVar("T")


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    question: str
    points: float
    seconds: float
    hidden: bool
    item: pytest.Function = field(compare=False, repr=False)


@dataclass
class Bench:
    """What the fixtures work with."""

    assignment: Assignment
    runner: Runner | None = None
    seed: str = PUBLIC_SEED

    def student(self, check: Check) -> Student:
        assert self.runner is not None
        seed = self._seed(check, "student")
        return Student(self.runner, check.seconds, seed, self.assignment.questions)

    def rng(self, check: Check) -> np.random.Generator:
        return np.random.default_rng(self._seed(check, "check"))

    def _seed(self, check: Check, purpose: str) -> int:
        if not check.hidden:
            return derive(PUBLIC_SEED, f"{purpose}/{check.id}")
        return derive(self.seed, f"{self.assignment.name}/{purpose}/{check.id}")


BENCH = pytest.StashKey[Bench]()
CHECK = pytest.StashKey[Check]()


def describe_check(item: pytest.Function, assignment: Assignment) -> Check:
    """Read a check's marker and docstring."""
    if CHECK in item.stash:
        return item.stash[CHECK]
    where = f"{item.path}: {item.originalname}"
    marker = item.get_closest_marker("points")
    if marker is None or len(marker.args) != 1 or set(marker.kwargs) - {"question", "seconds"}:
        raise UserError(f"{where} needs @pytest.mark.points(N, question=..., seconds=...)")
    title = " ".join((inspect.getdoc(item.function) or "").split("\n\n")[0].split()).rstrip(".")
    if not title:
        raise UserError(f"{where} needs a docstring, which is its title")
    # Not the item's own name, which may spell out a hidden parameter.
    name = item.nodeid.partition("::")[2].partition("[")[0]
    if case := getattr(item, "callspec", None):
        name += f"[{'-'.join(map(str, case.indices.values()))}]"
        with contextlib.suppress(LookupError, ValueError):
            title = title.format(**case.params)
    question = marker.kwargs.get("question") or _question_of(item, assignment)
    if question not in assignment.questions:
        known = ", ".join(assignment.questions)
        raise UserError(f"{where} must say which question it is for, with question=: {known}")
    hidden = item.path.name == HIDDEN_CHECKS
    seconds = marker.kwargs.get("seconds", assignment.settings.seconds)
    check_id = f"{'hidden' if hidden else 'public'}:{name}"
    item.stash[CHECK] = Check(check_id, title, question, marker.args[0], seconds, hidden, item)
    return item.stash[CHECK]


def _question_of(item: pytest.Function, assignment: Assignment) -> str | None:
    named = set(_words(item.function.__code__)) & assignment.questions.keys()
    outermost = named.difference(*map(assignment.helpers, named))
    return outermost.pop() if len(outermost) == 1 else None


def _words(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _words(constant)


def ship_by_value(*places: Path) -> None:
    """Have functions from these places travel whole, since student code cannot import them."""
    for module in modules_from(*places):
        cloudpickle.register_pickle_by_value(module)


class Suite:
    """The collected checks, public ones first."""

    def __init__(self, bench: Bench, session: pytest.Session) -> None:
        items = [item for item in session.items if isinstance(item, pytest.Function)]
        checks = [describe_check(item, bench.assignment) for item in items]
        self.checks = sorted(checks, key=lambda check: check.hidden)
        self._bench = bench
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
        self._bench.runner = runner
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
        self._bench.seed = seed
        self._arguments.clear()
        item = self.checks[0].item
        item.ihook.pytest_runtest_teardown(item=item, nextitem=None)

    def _call(self, check: Check, arguments: dict[str, Any]) -> BaseException | None:
        """Run a check again on the arguments that pytest found. Finding them is the slow part."""
        try:
            with self._bench.student(check) as student:
                fresh: dict[str, Any] = {"student": student}
                if "rng" in arguments:
                    fresh["rng"] = self._bench.rng(check)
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

    def __init__(self, bench: Bench, use: Callable[[Suite], T]) -> None:
        self.problems: list[str] = []
        self.outcome: Callable[[], T] | None = None
        self._bench = bench
        self._use = use

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[BENCH] = self._bench

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.problems.append(report.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.items and not self.problems:
            try:
                value = self._use(Suite(self._bench, session))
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
    driver = _Driver(Bench(assignment), use)
    options = ["-c", str(Path(__file__).with_suffix(".ini"))]
    options += ["--rootdir", os.path.commonpath(folders)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        patch.delenv("PYTEST_PLUGINS", raising=False)
        for folder in folders:
            patch.syspath_prepend(folder)
        pytest.main([*options, *map(str, files)], plugins=[driver])
    if driver.outcome is None:
        cause = "\n".join(driver.problems) or "there are none"
        raise UserError(f"the checks of {assignment.name} cannot be collected:\n{cause}")
    return driver.outcome()
