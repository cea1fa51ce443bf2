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
        with self._grader.open(job.files) as runner:
            questions = [
                replace(question, mistake=self._finder.diagnose(question, runner, job.seed))
                if needs_diagnosis(question)
                else question
                for question in result.questions
            ]
        return replace(result, questions=tuple(questions))


def needs_diagnosis(question: QuestionResult) -> bool:
    """Not after a retry, where the name could be that of the helper's bug."""
    reasons = {check.reason for check in question.checks}
    return not question.failed_helpers and not reasons <= PLAIN_REASONS
