"""Runs a question's checks on one edit after another, in one confined process."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rlgrade.calls import wire
from rlgrade.check.suite import Suite
from rlgrade.errors import CallFailed, Failure
from rlgrade.explain import inside
from rlgrade.explain.small_edits.function import Edit, Function
from rlgrade.explain.transcript import Reply, Request, Transcript, record, repeat
from rlgrade.judge.checks import Check
from rlgrade.judge.student import Student
from rlgrade.results import Reason
from rlgrade.sandbox.remote import RemoteRunner

# Work is counted in steps. These are about what other things cost beside one.
CALL_WORK = 30
CHECK_WORK = 200
TIME_OUT_WORK = 200_000
CRASH_WORK = 10_000
# After these the process has ended.
FATAL = (Reason.TIME, Reason.CRASH, Reason.MEMORY, Reason.RESOURCES)
PREPARE_SECONDS = 5
USUAL_SECONDS = 2
ENDLESS = 10**9
# Enough to see each expression's kind of value.
NOTING_STEPS = 2000


@dataclass(frozen=True)
class Survey:
    """What unedited code did in one check."""

    passed: bool
    ended: bool
    steps: int
    calls: int
    # Each block entered, by its function and first line.
    entered: frozenset[tuple[Function, int]]

    @property
    def work(self) -> int:
        return CHECK_WORK + CALL_WORK * self.calls + self.steps


class Trials:
    """`functions` may be edited. `lent` are the reference's, in place of failed helpers."""

    def __init__(
        self,
        suite: Suite,
        runner: RemoteRunner,
        functions: Sequence[Function],
        lent: Sequence[Function] = (),
    ) -> None:
        self.work = 0.0
        self._step_work = 1.0
        self._suite = suite
        self._runner = runner
        self._functions = [*functions, *lent]
        self._lent = lent
        self._installed: dict[Function, tuple[str, bool]] = {}
        self._runs: Counter[Check] = Counter()
        self._failures: Counter[Check] = Counter()

    def survey(self, check: Check, steps: int) -> Survey:
        run = self.run(check, None, steps)
        if _is_fatal(run.error):
            return Survey(False, False, steps, len(run.calls), frozenset())
        taken, entered, _ = self._ask(inside.report)
        blocks = frozenset((self._functions[number], line) for number, line in entered)
        return Survey(run.error is None, not ran_out(run.error), taken, len(run.calls), blocks)

    def kinds(self, checks: Sequence[Check]) -> dict[Function, dict[str, str]]:
        """The kind of value of each expression that these checks reach, by its text."""
        kinds: dict[Function, dict[str, str]] = {function: {} for function in self._functions}
        for check in checks:
            if not _is_fatal(self.run(check, None, NOTING_STEPS, noting=True).error):
                for (number, text), kind in self._ask(inside.report)[2].items():
                    function = self._functions[number]
                    kinds[function][text] = kind
                    # The methods of a class share its fields.
                    for other in self._functions if text.startswith("self.") else ():
                        if other.owner == function.owner:
                            kinds[other].setdefault(text, kind)
        return kinds

    def failure(
        self, edit: Edit | None, surveys: Mapping[Check, Survey], steps: Mapping[Check, int]
    ) -> BaseException | None:
        """Return how the edited code fails, or None if it passes every check."""

        def work_per_failure(check: Check) -> float:
            prior = 0.5 if surveys[check].passed else 4
            work = surveys[check].work * max(check.seconds / USUAL_SECONDS, 1)
            return work * (self._runs[check] + 4) / (self._failures[check] + prior)

        for check in sorted(surveys, key=work_per_failure):
            self._runs[check] += 1
            if (error := self.run(check, edit, steps[check]).error) is not None:
                self._failures[check] += 1
                return error
        return None

    def call(self, request: Request, edit: Edit | None, steps: int, seconds: float) -> Reply | None:
        """Make one call of the edited code. Return None if it does not end."""
        self._install(edit, steps)
        self.work += CALL_WORK
        outcome = repeat(request, self._runner, seconds)
        if isinstance(outcome, wire.Raised) and outcome.error == inside.OutOfSteps.__name__:
            return None
        if outcome is None or (isinstance(outcome, wire.Raised) and outcome.error == "MemoryError"):
            self.restart()
        return outcome

    def restart(self) -> None:
        """Use a new process from now on, in which no edit has left anything behind."""
        self._runner.discard()
        self._installed.clear()

    def _install(self, edit: Edit | None, steps: int, noting: bool = False) -> None:
        wanted = {function: (function.source, noting) for function in self._functions}
        if edit and edit.source:
            wanted[edit.function] = (edit.source, noting)
        changes = [
            (number, self._address(function), wanted[function][0])
            for number, function in enumerate(self._functions)
            if self._installed.get(function) != wanted[function]
        ]
        for number, _, _ in changes:
            self._installed.pop(self._functions[number], None)
        self.work += self._step_work * max(self._ask(inside.prepare, changes, noting, steps), 0)
        self._installed = wanted

    def run(self, check: Check, edit: Edit | None, steps: int, noting: bool = False) -> Transcript:
        try:
            self._install(edit, steps, noting)
        except CallFailed as error:
            run = Transcript([], error)
        else:
            run = record(self._suite, check, self._runner)
        # An author allows a check more time where its steps are slow.
        self._step_work = max(check.seconds / USUAL_SECONDS, 1)
        self.work += CHECK_WORK + CALL_WORK * len(run.calls)
        if _is_fatal(run.error):
            timed_out = getattr(run.error, "reason", None) == Reason.TIME
            self.work += TIME_OUT_WORK * self._step_work if timed_out else CRASH_WORK
            self.restart()
        return run

    def _address(self, function: Function) -> inside.Address:
        return function.file, function.name, None if function in self._lent else function.first_line

    def _ask(self, function: Any, *arguments: Any) -> Any:
        with Student(self._runner, PREPARE_SECONDS, 0) as student:
            return student.hold(function)(*arguments)


def _is_fatal(error: BaseException | None) -> bool:
    return isinstance(error, Failure) and error.reason in FATAL


def ran_out(error: BaseException | None) -> bool:
    return isinstance(error, CallFailed) and error.error == inside.OutOfSteps.__name__
