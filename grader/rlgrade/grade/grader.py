"""Scores one submission after another against an assignment's checks."""

import traceback
from collections.abc import Mapping
from dataclasses import replace

from rlgrade.check.suite import Suite
from rlgrade.course import Assignment
from rlgrade.course.seed import seed_id
from rlgrade.errors import UserError
from rlgrade.grade.job import Job
from rlgrade.grade.loans import Loans
from rlgrade.grade.round import Round, SourceFacts
from rlgrade.judge.checks import PUBLIC_CHECKS, Check
from rlgrade.judge.shipping import keep_back, ship_by_value
from rlgrade.load.lending import Loan
from rlgrade.load.plan import NOTEBOOK, QUICK, WHOLE, WHOLE_NOTEBOOK, Budgets, Plan
from rlgrade.results import Result, Status
from rlgrade.sandbox.launch import Launcher
from rlgrade.sandbox.remote import LoadHistory, RemoteRunner, RunnerFault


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
        first, self._whole = _budgets(assignment)
        self._plan = Plan(wanted, assignment.settings.provided, first, tests=assignment.tests)
        self.focus_on({})
        self.reference = self.open(
            {name: text.encode() for name, text in assignment.reference.items()}
        )
        self._loans = Loans(assignment)
        self._seed: str | None = None
        self._on_reference: dict[Check, BaseException | None] = {}
        ship_by_value(*assignment.secret_folders, assignment.public / PUBLIC_CHECKS)
        keep_back(assignment)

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
        facts = SourceFacts(job.files)
        self.focus_on(job.files)

        def round_on(budgets: Budgets) -> Round:
            def open_runner(loan: Loan | None) -> RemoteRunner:
                plan = replace(self._plan, budgets=budgets, loan=loan)
                return self.open(job.files, plan)

            return Round(assignment, self.suite, self._audit, self._loans, facts, open_runner)

        quick = round_on(self._plan.budgets)
        questions = quick.grade(names, {})
        notes, doubts = quick.notes, quick.doubts
        # Skipping statements is only a way to be fast, and must not cost anything.
        if again := [name for name in names if quick.may_need_more(questions[name])]:
            whole = round_on(self._whole)
            for name, result in whole.grade(again, questions).items():
                if whole.loaded and result.score >= questions[name].score:
                    questions[name], doubts[name], notes = result, whole.doubts[name], whole.notes

        ordered = assignment.in_order(questions)
        absent = [file for file in assignment.settings.files if file not in job.files]
        return Result(
            job.student,
            Status.INCOMPLETE if absent else Status.OK,
            f"{', '.join(absent)} was not handed in" if absent else "",
            tuple(questions[name] for name in ordered),
            tuple(notes),
            seed_id(job.seed),
            tuple(dict.fromkeys(doubt for name in ordered for doubt in doubts[name])),
        )

    def _audit(self, check: Check, error: BaseException) -> None:
        """A failure counts only if the reference passes the same check, on the same cases."""
        if isinstance(error, RunnerFault):
            raise error
        if isinstance(error, UserError):
            raise BrokenCheck(f"{check.id}: {error}")
        if check not in self._on_reference:
            self._on_reference[check] = self.suite.run_in_turn(check, self.reference)
        if (cause := self._on_reference[check]) is not None:
            raise BrokenCheck(
                f"the reference fails the check {check.id}: {type(cause).__name__}: {cause}"
            )

    def open_helped(self, files: Mapping[str, bytes], helpers: set[str]) -> RemoteRunner:
        """Return a runner for these files, with the reference in place of `helpers`, if any."""
        loan = self._loans.of(helpers) if helpers else None
        return self.open(files, replace(self._plan, loan=loan))

    def focus_on(self, files: Mapping[str, bytes]) -> None:
        """Have all runners for these files from now on share one limit on loading."""
        self._focus = files, LoadHistory()

    def open(self, files: Mapping[str, bytes], plan: Plan | None = None) -> RemoteRunner:
        """Return a confined runner for these files."""
        plan = plan or self._plan
        history = self._focus[1] if files is self._focus[0] else None
        blanks = dict.fromkeys(plan.loan.homes.values() if plan.loan else (), b"")
        files = {**self.assignment.provided, **blanks, **files}
        return RemoteRunner(self._launcher, files, plan, history)


def _budgets(assignment: Assignment) -> tuple[Budgets, Budgets]:
    """For the first load, and for the one that a failure may call for."""
    if not assignment.original:
        return QUICK, WHOLE
    # Once a global generator is seeded, any statement may affect the draws that a test expects.
    seeded = any("seed(" in text for text in assignment.reference.values())
    return WHOLE_NOTEBOOK if seeded else NOTEBOOK, WHOLE_NOTEBOOK


def _confirm_points(assignment: Assignment, checks: list[Check]) -> None:
    for name, question in assignment.questions.items():
        points = sum(check.points for check in checks if check.question == name)
        if abs(points - question.points) > 1e-9:
            raise UserError(
                f"{assignment.name}: the checks of {name} are worth {points:g} points, "
                f"and assignment.toml says {question.points:g}. "
                f"`rlgrade generate {assignment.name}` scales them to that."
            )
