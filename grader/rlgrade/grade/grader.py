"""Scores one submission after another against an assignment's checks."""

import ast
import dataclasses
import traceback
from collections.abc import Mapping

from rlgrade.check.scoring import run_checks
from rlgrade.check.suite import Suite
from rlgrade.course import Assignment
from rlgrade.course.seed import seed_id
from rlgrade.course.stubs import make_stub
from rlgrade.errors import UserError
from rlgrade.grade.job import Job
from rlgrade.judge.checks import PUBLIC_CHECKS, Check, ship_by_value
from rlgrade.load.program import Plan
from rlgrade.load.reach import Reach
from rlgrade.results import CheckResult, QuestionResult, Reason, Result, Status
from rlgrade.sandbox.launch import Launcher
from rlgrade.sandbox.remote import RemoteRunner, RunnerFault


class BrokenCheck(Exception):
    """The reference fails a check too."""


class Grader:
    def __init__(self, assignment: Assignment, suite: Suite, launcher: Launcher) -> None:
        _confirm_points(assignment, suite.checks)
        self.assignment = assignment
        self.suite = suite
        self._launcher = launcher
        constants = assignment.wanted(assignment.public, *assignment.secret_folders).difference(
            *assignment.definitions.values()
        )
        wanted = {file: [*names, *constants] for file, names in assignment.definitions.items()}
        self._plan = Plan(wanted, assignment.settings.provided)
        self.reference = self.open(
            {name: text.encode() for name, text in assignment.reference.items()}
        )
        self._seed: str | None = None
        self._on_reference: dict[Check, BaseException | None] = {}
        ship_by_value(*assignment.secret_folders, assignment.public / PUBLIC_CHECKS)

    def use_seed(self, seed: str) -> None:
        if seed != self._seed:
            self._seed = seed
            self.suite.use_seed(seed)
            self._on_reference.clear()

    def grade(self, job: Job) -> Result:
        self.use_seed(job.seed)
        try:
            return self._grade(job)
        except (BrokenCheck, RunnerFault, UserError) as error:
            return Result(job.student, Status.FAULT, str(error))
        except Exception:
            return Result(job.student, Status.FAULT, traceback.format_exc())

    def _grade(self, job: Job) -> Result:
        assignment = self.assignment
        names = [name for name in assignment.order if name in job.only or not job.only]
        questions: dict[str, QuestionResult] = {}
        with self.open(job.files) as runner:
            # Public checks come first: their messages are made before any hidden input is seen.
            checks = [check for check in self.suite.checks if check.question in names]
            results = self._first_pass(checks, runner, job)
            for name in names:
                own = [check for check in checks if check.question == name]
                failed = {other for other, result in questions.items() if not result.passed}
                questions[name] = self._settle(own, results, failed, job)

        absent = [file for file in assignment.settings.files if file not in job.files]
        return Result(
            job.student,
            Status.INCOMPLETE if absent else Status.OK,
            f"{', '.join(absent)} was not handed in" if absent else "",
            tuple(questions[name] for name in assignment.in_order(questions)),
            tuple(runner.notes),
            seed_id(job.seed),
        )

    def _first_pass(
        self, checks: list[Check], runner: RemoteRunner, job: Job
    ) -> dict[Check, CheckResult]:
        """Run the checks, but put off those that would only wait for a helper's endless loop."""
        results = {}
        stuck: set[str] = set()
        due = (check for check in checks if not self._relied_on(stuck, check.question, job))
        for check, result in run_checks(self.suite, due, runner, self._audit):
            results[check] = result
            if result.reason == Reason.TIME:
                stuck.add(check.question)
        return results

    def _relied_on(self, questions: set[str], name: str, job: Job) -> set[str]:
        """Those of `questions` that are helpers of `name`, and that the student's code may call."""
        helpers = self.assignment.helpers(name) & questions
        try:
            return helpers and helpers & Reach(job.files).names_from(name)
        except (RecursionError, MemoryError):
            return set()  # Nested too deeply to parse, and so to run.

    def _settle(
        self,
        checks: list[Check],
        first: Mapping[Check, CheckResult],
        failed: set[str],
        job: Job,
    ) -> QuestionResult:
        """Give a failed question its second chance."""
        name = checks[0].question
        missed = [check for check in checks if not (check in first and first[check].passed)]
        helpers = self._relied_on(failed, name, job) if missed else set()
        results = {**first, **(self._retry(missed, helpers, job) if helpers else {})}
        if put_off := [check for check in checks if check not in results]:
            # In a new process, since the first has seen hidden inputs.
            with self.open(job.files) as fresh:
                results.update(run_checks(self.suite, put_off, fresh, self._audit))
        outcomes = tuple(results[check] for check in checks)
        return QuestionResult(name, outcomes, failed_helpers=self.assignment.in_order(helpers))

    def _retry(self, checks: list[Check], helpers: set[str], job: Job) -> dict[Check, CheckResult]:
        """Return the checks that pass with the reference of `helpers`."""
        kept: dict[Check, CheckResult] = {}
        # A caller may rely on its own helper returning lists, where the reference returns arrays.
        for lists in (False, True):
            with self.open(job.files, self._borrowing(helpers, lists)) as runner:
                again = dict(run_checks(self.suite, checks, runner, self._audit))
            kept |= {c: dataclasses.replace(r, helped=True) for c, r in again.items() if r.passed}
            checks = [check for check in checks if check not in kept]
            if not checks or any(result.reason == Reason.TIME for result in again.values()):
                break
        return kept

    def _audit(self, check: Check, error: BaseException) -> None:
        """A failure counts only if the reference passes the same check, on the same cases."""
        if isinstance(error, RunnerFault):
            raise error
        if check not in self._on_reference:
            self._on_reference[check] = self.suite.run_in_turn(check, self.reference)
        if (cause := self._on_reference[check]) is not None:
            raise BrokenCheck(
                f"the reference fails the check {check.id}: {type(cause).__name__}: {cause}"
            )

    def _borrowing(self, helpers: set[str], lists: bool) -> Plan:
        """A plan that lends the reference of these questions, and nothing else that is secret."""
        lent = {}
        for file, text in self.assignment.reference.items():
            if helpers & set(self.assignment.definitions[file]):
                others = self.assignment.questions.keys() - helpers
                body = ast.parse(make_stub(text, file, solved=helpers)).body
                kept = [node for node in body if getattr(node, "name", None) not in others]
                for node in kept:
                    if lists and isinstance(node, ast.FunctionDef) and node.name in helpers:
                        node.decorator_list.insert(0, ast.Name("returning_lists"))
                text = ast.unparse(ast.Module(kept, []))
                lent[file] = f"from rlgrade.calls.host import returning_lists\n{text}"
        return dataclasses.replace(self._plan, borrowed=frozenset(helpers), lent=lent)

    def open_helped(self, files: Mapping[str, bytes], helpers: set[str]) -> RemoteRunner:
        """Return a runner for these files, with the reference in place of `helpers`, if any."""
        return self.open(files, self._borrowing(helpers, lists=False) if helpers else None)

    def open(self, files: Mapping[str, bytes], plan: Plan | None = None) -> RemoteRunner:
        """Return a confined runner for these files."""
        plan = plan or self._plan
        blanks = dict.fromkeys(plan.lent, b"")
        return RemoteRunner(self._launcher, {**self.assignment.provided, **blanks, **files}, plan)


def _confirm_points(assignment: Assignment, checks: list[Check]) -> None:
    for name, question in assignment.questions.items():
        points = sum(check.points for check in checks if check.question == name)
        if abs(points - question.points) > 1e-9:
            raise UserError(
                f"{assignment.name}: the checks of {name} are worth {points:g} points, "
                f"and assignment.toml says {question.points:g}"
            )
