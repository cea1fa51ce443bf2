"""Adds to each failed question what can be said of its bug."""

from dataclasses import replace

from rlgrade.explain.naming import MistakeFinder
from rlgrade.grade.grader import Grader
from rlgrade.grade.job import Job
from rlgrade.results import QuestionResult, Reason, Result

# Failures that speak for themselves.
PLAIN_REASONS = {None, Reason.UNFINISHED, Reason.UNDEFINED, Reason.CRASH}


class Explainer:
    def __init__(self, grader: Grader) -> None:
        self._grader = grader
        self._finder = MistakeFinder(grader)

    def explain(self, job: Job, result: Result) -> Result:
        questions = (self._explain(job, question) for question in result.questions)
        return replace(result, questions=tuple(questions))

    def _explain(self, job: Job, question: QuestionResult) -> QuestionResult:
        if {check.reason for check in question.checks} <= PLAIN_REASONS:
            return question
        # With right helpers, so that their bugs neither hide this one nor pass for it.
        with self._grader.open_helped(job.files, set(question.failed_helpers)) as runner:
            return replace(question, mistake=self._finder.diagnose(question, runner, job.seed))
