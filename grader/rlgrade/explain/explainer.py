"""Adds to each failed question what can be said of its bug. docs/explaining.md has the methods."""

import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

from rlgrade.explain import slips
from rlgrade.explain.example import ExampleFinder
from rlgrade.explain.inheritance import with_parents_mended
from rlgrade.explain.locating import Locator
from rlgrade.explain.naming import MistakeFinder
from rlgrade.explain.small_edits.function import Edit, functions_for
from rlgrade.explain.solutions import Solutions
from rlgrade.explain.transcript import failures, record
from rlgrade.grade.grader import Grader
from rlgrade.grade.job import Job
from rlgrade.load.places import locate
from rlgrade.results import Diagnosis, Example, QuestionResult, Reason, Result

# Failures that speak for themselves.
PLAIN_REASONS = {None, Reason.UNFINISHED, Reason.UNDEFINED, Reason.CRASH}
# After these, running the check again would cost much and show nothing.
NO_REPLY = {Reason.TIME, Reason.NOT_RUN, Reason.MEMORY, Reason.RESOURCES, Reason.CRASH}
MAX_SOURCE = 300
# After this, no further question of a submission is explained. Ordinary code is far from it.
BACKSTOP_SECONDS = 120

T = TypeVar("T")


class Explainer:
    def __init__(self, grader: Grader) -> None:
        self._grader = grader
        self._solutions = Solutions(grader.assignment)
        self._locator = Locator(grader, self._solutions)
        self._reported: set[str] = set()

    @cached_property
    def _finder(self) -> MistakeFinder:
        return MistakeFinder(self._grader)

    def settle(self, job: Job, result: Result) -> Result:
        """Answer the doubts that mending a bug can. Unlike `explain`, this may add points."""
        if not result.doubts:
            return result
        settled = partial(with_parents_mended, self._grader, self._locator, job, result)
        return self._attempt(job, settled) or result

    def explain(self, job: Job, result: Result) -> Result:
        self._grader.focus_on(job.files)
        deadline = time.monotonic() + BACKSTOP_SECONDS
        questions = (
            self._explain(job, question) if time.monotonic() < deadline else question
            for question in result.questions
        )
        return replace(result, questions=tuple(questions))

    def _explain(self, job: Job, question: QuestionResult) -> QuestionResult:
        if not self._attempt(job, lambda: _needs_explaining(job, question)):
            return question
        mistake = self._attempt(job, lambda: self._known_mistake(job, question))
        # A notebook's tests have fixed cases, which an example would give away.
        if job.names_only or self._grader.assignment.original:
            return replace(question, mistake=mistake)
        mend = self._attempt(job, lambda: self._locator.locate(question, job.files, job.seed))
        mistake = mistake or self._attempt(job, lambda: self._slip(job, question, mend))
        example = self._attempt(job, lambda: self._example(job, question))
        if mend is None:
            return replace(question, mistake=mistake, example=example)
        where = locate(mend.function.file, job.files[mend.function.file], mend.line)
        where = replace(where, source=where.source[:MAX_SOURCE])
        return replace(question, mistake=mistake, example=example, where=where, edit=str(mend))

    def _attempt(self, job: Job, step: Callable[[], T]) -> T | None:
        """A step that fails costs only what it would have said."""
        try:
            self._grader.use_seed(job.seed)
            return step()
        except Exception as error:
            problem = "".join(traceback.format_exception_only(error)).strip()
            if problem not in self._reported:
                self._reported.add(problem)
                print(f"Part of an explanation was left out: {problem[:300]!a}", file=sys.stderr)
            return None

    def _known_mistake(self, job: Job, question: QuestionResult) -> Diagnosis | None:
        # With right helpers, so that their bugs neither hide this one nor pass for it.
        with self._grader.open_helped(job.files, set(question.failed_helpers)) as runner:
            return self._finder.diagnose(question, runner, job.seed)

    def _slip(self, job: Job, question: QuestionResult, mend: Edit | None) -> Diagnosis | None:
        grader, reference = self._grader, self._solutions.reference(question.name)
        others = grader.assignment.questions.keys() - {question.name}
        own = [f for f in functions_for(question.name, job.files) if f.owner not in others]
        if slip := next(slips.in_code(own, reference, mend), None):
            return slip
        with grader.open_helped(job.files, set(question.failed_helpers)) as runner:
            for check, result in zip(
                failures(grader.suite, question), question.checks, strict=True
            ):
                if result.reason in (Reason.CHANGED, Reason.FORM):
                    given = record(grader.suite, check, runner)
                    right = record(grader.suite, check, grader.reference)
                    return next(slips.in_reply(given, right, reference), None)
        return None

    def _example(self, job: Job, question: QuestionResult) -> Example | None:
        """A public check that fails is its own example."""
        failed = [check for check in question.checks if not check.passed]
        if not all(check.hidden for check in failed):
            return None
        answered = {check.id for check in failed if check.reason not in NO_REPLY}
        checks = [check for check in self._grader.suite.checks if check.id in answered]
        finder = ExampleFinder(self._grader, self._solutions, job.files)
        return finder.find(checks) if checks else None


def _needs_explaining(job: Job, question: QuestionResult) -> bool:
    if not {check.reason for check in question.checks} <= PLAIN_REASONS:
        return True
    if question.passed or not question.failed_helpers:
        return False
    # The plain failure may be a helper's, with a bug of the question's own behind it.
    own = [f for f in functions_for(question.name, job.files) if f.owner == question.name]
    return any("NotImplementedError" not in function.source for function in own)
