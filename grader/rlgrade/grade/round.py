"""Grades questions with a submission loaded in one way, so that one bug costs once."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from rlgrade.check.scoring import Audit, run_checks
from rlgrade.check.suite import Suite
from rlgrade.course import Assignment
from rlgrade.errors import CallFailed
from rlgrade.grade.loans import Loans
from rlgrade.judge.checks import Check
from rlgrade.load.lending import Loan
from rlgrade.load.limits import missing_modules
from rlgrade.load.module import MAX_DOUBTS, MAX_TEXT
from rlgrade.load.obstacles import BY_REASON, Obstacle, chain
from rlgrade.load.plan import Report
from rlgrade.load.reach import Reach
from rlgrade.results import CheckResult, Note, QuestionResult, Reason
from rlgrade.sandbox.remote import RemoteRunner

# How a right caller fails when a helper's result has the right values in another form.
MISFITS = {Reason.RAISED, Reason.FORM}

Results = dict[Check, CheckResult]


class SourceFacts:
    """What is worked out once for all rounds on the same files, and only if it is needed."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files

    @cached_property
    def reach(self) -> Reach:
        return Reach(self._files)

    @cached_property
    def missing(self) -> list[str]:
        return missing_modules(self._files)


class Round:
    def __init__(
        self,
        assignment: Assignment,
        suite: Suite,
        audit: Audit,
        loans: Loans,
        facts: SourceFacts,
        open_runner: Callable[[Loan | None], RemoteRunner],
    ) -> None:
        self.notes: list[Note] = []
        self.loaded = False
        # By question: why the points that it lost may not be the student's fault.
        self.doubts: dict[str, list[str]] = {}
        self._assignment = assignment
        self._suite = suite
        self._audit = audit
        self._loans = loans
        self._facts = facts
        self._open = open_runner
        self._report = Report()
        self._obstacles: dict[Check, str] = {}
        # By question: the helpers whose reference made it pass a check.
        self._helped_by: dict[str, set[str]] = {}

    def grade(
        self, names: list[str], others: Mapping[str, QuestionResult]
    ) -> dict[str, QuestionResult]:
        """Grade these questions, in order. `others` has the results of the rest."""
        checks = [check for check in self._suite.checks if check.question in names]
        with self._open(None) as runner:
            first = self._first_pass(checks, runner)
        self.notes, self._report, self.loaded = runner.notes, runner.report, not runner.unloadable
        failed = {name for name, each in others.items() if not each.passed}.difference(names)
        failed |= {c.question for c in checks if not (c in first and first[c].passed)}
        endless = {c.question for c, result in first.items() if result.reason == Reason.TIME}
        questions = {}
        for name in names:
            own = [check for check in checks if check.question == name]
            questions[name] = self._settle(own, first, failed, endless)
            self.doubts[name] = self._doubts(own, questions[name])
            if questions[name].passed:
                failed.discard(name)
        return questions

    def may_need_more(self, question: QuestionResult) -> bool:
        """Whether it could have failed for want of a top-level statement that was skipped."""
        reasons = [check.reason for check in question.checks if not check.passed]
        return self._report.calls_for_whole_load(reasons)

    def _first_pass(self, checks: list[Check], runner: RemoteRunner) -> Results:
        """Run the checks, but put off those that would only wait for a helper's endless loop."""
        results = {}
        stuck: set[str] = set()
        # Public checks come first: their messages are made before any hidden input is seen.
        due = (check for check in checks if not self._called(check.question, stuck))
        for check, result in run_checks(self._suite, due, runner, self._hear):
            results[check] = result
            if result.reason == Reason.TIME:
                stuck.add(check.question)
        return results

    def _called(self, name: str, questions: Iterable[str]) -> set[str]:
        """Those of `questions` that are helpers of `name`, and that the student's code may call."""
        helpers = self._assignment.helpers(name).intersection(questions)
        return helpers and helpers & self._facts.reach.names_from(name)

    def _settle(
        self, checks: list[Check], first: Results, failed: set[str], endless: set[str]
    ) -> QuestionResult:
        """Give a failed question its second chance."""
        name = checks[0].question
        results = {check: first[check] for check in checks if check in first}
        missed = [check for check in checks if not (check in first and first[check].passed)]
        helpers: set[str] = set()
        if missed and self.loaded:
            # Of two that may use each other, one has to do the work.
            lendable = {
                q for q in self._assignment.questions if name not in self._helped_by.get(q, ())
            }
            helpers = self._called(name, lendable & failed)
            misfit = any(result.reason in MISFITS for result in results.values())
            passed = self._called(name, lendable - failed) if misfit else set()
            loans = self._loans.to_try(name, helpers, passed, endless)
            # Work that was begun before a question was dropped still has that one's TODO.
            if given := self._assignment.given:
                given = given & self._facts.reach.names_from(name)
            if given:
                loans = itertools.chain([self._loans.of(given | helpers, name)], loans)
            mended, lent = self._best_of(loans, missed, failed | given)
            results |= mended
            self._helped_by[name] = lent
            helpers = lent or helpers
        if put_off := [check for check in checks if check not in results]:
            # In a new process, since the first has seen hidden inputs.
            with self._open(None) as fresh:
                results.update(run_checks(self._suite, put_off, fresh, self._hear))
        outcomes = tuple(results[check] for check in checks)
        return QuestionResult(name, outcomes, failed_helpers=self._assignment.in_order(helpers))

    def _best_of(
        self, loans: Iterable[Loan], checks: list[Check], failed: set[str]
    ) -> tuple[Results, set[str]]:
        """Return the checks that pass with the one loan that earns most, and its helpers."""
        best: Results = {}
        lent: set[str] = set()
        time_outs = 0
        for number, loan in enumerate(loans):
            # With the first loan, an obstacle that the helper's bug had hidden may come to light.
            hear = self._audit if number else self._hear
            with self._open(loan) as runner:
                again = dict(run_checks(self._suite, checks, runner, hear))
            passed = {c: replace(r, helped=True) for c, r in again.items() if r.passed}
            # A helper that passed its own checks is to blame only if nothing else is wrong.
            counts = len(passed) == len(checks) or loan.homes.keys() <= failed
            if counts and sum(c.points for c in passed) > sum(c.points for c in best):
                best, lent = passed, set(loan.homes)
            time_outs += any(result.reason == Reason.TIME for result in again.values())
            if len(best) == len(checks) or time_outs == 2:
                break
        return best, lent

    def _hear(self, check: Check, error: BaseException) -> None:
        self._audit(check, error)
        # A check may catch the failure of a call, and raise another in its own words.
        for each in chain(error):
            if isinstance(each, CallFailed) and (
                obstacle := BY_REASON.get(each.reason, each.obstacle)
            ):
                self._obstacles.setdefault(check, obstacle)

    def _doubts(self, checks: list[Check], question: QuestionResult) -> list[str]:
        """Word them from fixed phrases and the source, never from what the running code wrote."""
        name = question.name
        lost = [c for c, result in zip(checks, question.checks, strict=True) if not result.passed]
        if not lost:
            return []
        if not self.loaded:
            return [f"the file could not be loaded: it {question.checks[0].reason}"]
        doubts = [text[:MAX_TEXT] for text in self._report.doubts.get(name, [])[:MAX_DOUBTS]]
        for obstacle in dict.fromkeys(self._obstacles[c] for c in lost if c in self._obstacles):
            missing = self._facts.missing if obstacle == Obstacle.LIBRARY else []
            doubts.append(f"{name} {obstacle}{': ' if missing else ''}{', '.join(missing)}")
        if question.failed_helpers:
            # The reference cannot stand in for a parent: it keeps its data under other names.
            for parent in sorted(self._facts.reach.bases[name] & set(question.failed_helpers)):
                doubts.append(inheritance_doubt(name, parent))
        return doubts


def inheritance_doubt(name: str, parent: str) -> str:
    return f"{name} inherits from {parent}, and may have failed only for its bug"
