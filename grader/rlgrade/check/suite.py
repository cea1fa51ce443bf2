"""Runs an assignment's checks for one student after another, each as in a pytest run of its own."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pytest

from rlgrade.calls.runner import Relay, Runner
from rlgrade.check.session import ItemRun, Session
from rlgrade.course import Assignment
from rlgrade.course.modules import search_path
from rlgrade.errors import UserError, describe
from rlgrade.judge.checks import HIDDEN_CHECKS, Check, Setup, marked_totals, weigh

T = TypeVar("T")


class CannotRun(UserError):
    """A check broke, or was skipped, for a cause that does not lie in the student's code."""

    def __init__(self, what: str, error: BaseException) -> None:
        if isinstance(error, pytest.FixtureLookupError):
            self.why = error.msg or f"there is no fixture called {error.argname}"
        else:
            self.why = describe(error)
        super().__init__(f"{what} cannot be run: {self.why}")


class Suite:
    """The checks in `files`, public ones first.

    Checks that are run on one runner, one after another, share their fixtures as in a pytest run.
    Two things make that fast. The next run keeps the imported files and the session's fixtures,
    unless they have changed. And a check for which pytest only finds arguments is called directly,
    on those that it found.
    """

    def __init__(self, assignment: Assignment, files: Sequence[Path]) -> None:
        self._setup = Setup(assignment)
        self._files = files
        self._runner: Runner | None = None
        self._done: set[Check] = set()
        self._open()
        self.checks = sorted(self._items, key=lambda check: check.hidden)

    def run(self, check: Check, runner: Runner) -> BaseException | None:
        """Return what the check raised, or None if it passed. Raise CannotRun if it did neither."""
        if runner is not self._runner or check in self._done:
            self._start(runner)
        self._done.add(check)
        self._move_to(self._items[check])
        self._setup.runner = watched = _Watched(runner)
        if check in self._arguments:
            outcome = self._call(check, self._arguments[check])
        else:
            outcome = self._session.run(self._items[check])
            if watched.called and outcome.arguments and "student" in outcome.arguments:
                self._arguments[check] = outcome.arguments
        if outcome.error is not None and not watched.called and not self._may_be_earned(outcome):
            raise CannotRun(f"the check {check.id}", outcome.error) from outcome.error
        return outcome.error

    def run_in_turn(self, check: Check, runner: Runner) -> BaseException | None:
        """Run a check alone, and if it fails, again after the earlier ones, which it may need."""
        self.finish()
        with contextlib.suppress(CannotRun):
            if self.run(check, runner) is None:
                return None
        self.finish()
        for earlier in self.checks[: self.checks.index(check)]:
            self.run(earlier, runner)
        return self.run(check, runner)

    def finish(self) -> None:
        """End this run: tear down all fixtures but those of the session that only give a value."""
        self._runner = None
        self._move_to(None)
        if self._session.has_effects:
            self._drop_fixtures()

    def use_seed(self, seed: str) -> None:
        """Drop the cases of the last seed."""
        self.finish()
        self._setup.seed = seed
        self._drop_fixtures()

    def close(self) -> None:
        with _tearing_down():
            self._session.close()

    def _open(self) -> None:
        self._session = Session(self._setup, self._files)
        assignment = self._setup.assignment
        self.totals = marked_totals(self._session.items, assignment)
        complete = assignment.is_changed and any(f.name == HIDDEN_CHECKS for f in self._files)
        totals = self.totals if complete else assignment.recorded.totals
        self._items = weigh(self._session.items, assignment, totals)
        self._arguments: dict[Check, dict[str, Any]] = {}

    def _start(self, runner: Runner) -> None:
        self.finish()
        if self._done and self._session.files_changed():
            try:
                self.close()
            finally:
                self._open()
        elif self._session.fixtures_changed():
            self._drop_fixtures()
        self._runner = runner
        self._done.clear()

    def _drop_fixtures(self) -> None:
        self._arguments.clear()
        with _tearing_down():
            self._session.drop_fixtures()

    def _move_to(self, item: pytest.Function | None) -> None:
        if self._session.last_run is not None:
            with _tearing_down():
                self._session.move_to(item)

    def _call(self, check: Check, arguments: dict[str, Any]) -> ItemRun:
        try:
            with self._setup.student(check) as student:
                fresh: dict[str, Any] = {"student": student}
                if "rng" in arguments:
                    fresh["rng"] = self._setup.rng(check)
                self._items[check].obj(**arguments | fresh)
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException as error:
            return ItemRun(error, arguments=arguments)
        return ItemRun()

    def _may_be_earned(self, outcome: ItemRun) -> bool:
        """Whether a check that called no student code may have judged what earlier ones kept."""
        if outcome.in_fixture or isinstance(outcome.error, pytest.skip.Exception):
            return False
        session = self._session
        alone = outcome.arguments is not None and not session.has_effects
        kept = not alone or session.files_changed() or session.fixtures_changed()
        return kept and len(self._done) > 1


@contextlib.contextmanager
def _tearing_down() -> Iterator[None]:
    try:
        yield
    except (Exception, pytest.fail.Exception) as error:
        raise CannotRun("a fixture's teardown", error) from error


class _Watched(Relay):
    """A runner that knows whether the student's code has been called."""

    called = False

    def exchange(self, request: bytes) -> bytes:
        self.called = True
        return super().exchange(request)


def with_checks(assignment: Assignment, files: Sequence[Path], use: Callable[[Suite], T]) -> T:
    """Collect the checks in `files`, and return `use(suite)`."""
    for file in files:
        if not file.is_file():
            raise UserError(f"{file} is missing")
    with pytest.MonkeyPatch.context() as patch:
        for folder in search_path(*(file.parent for file in files)):
            patch.syspath_prepend(folder)
        with contextlib.closing(Suite(assignment, files)) as suite:
            return use(suite)
