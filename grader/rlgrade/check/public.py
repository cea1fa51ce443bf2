"""Runs the public checks in this process, as a student does."""

from collections import defaultdict
from collections.abc import Callable, Collection

from rlgrade.calls.local import LocalRunner
from rlgrade.check.scoring import run_checks
from rlgrade.check.suite import Suite, with_checks
from rlgrade.course import Assignment
from rlgrade.course.libraries import confirm_installed
from rlgrade.judge.checks import PUBLIC_CHECKS, Check
from rlgrade.judge.shipping import ship_by_value
from rlgrade.results import CheckResult, QuestionResult, Result, Status


def check_locally(
    assignment: Assignment,
    make_runner: Callable[[], LocalRunner],
    only: Collection[str] = (),
) -> Result:
    """Return the result of the public checks, of the questions in `only` if there are any."""
    confirm_installed(assignment)
    names = [name for name in assignment.questions if name in only or not only]

    def use(suite: Suite) -> Result:
        ship_by_value(assignment.public / PUBLIC_CHECKS)
        runner = make_runner()

        def run(questions: Collection[str]) -> dict[Check, CheckResult]:
            checks = [check for check in suite.checks if check.question in questions]
            return dict(run_checks(suite, checks, runner, keep_going=True))

        try:
            results = run(names)
            # The cause of a failure may lie in a helper that was not asked for.
            suspects = {
                helper
                for check, result in results.items()
                if not result.passed
                for helper in assignment.helpers(check.question)
            }
            results |= run(suspects.difference(names))
            if runner.load_whole(each.reason for each in results.values() if not each.passed):
                results |= _no_worse(results, run({check.question for check in results}))
        finally:
            runner.close()
        failed = {check.question for check, result in results.items() if not result.passed}
        questions = tuple(
            QuestionResult(
                name,
                tuple(result for check, result in results.items() if check.question == name),
                failed_helpers=assignment.in_order(assignment.helpers(name) & failed),
            )
            for name in names
        )
        return Result("", Status.OK, questions=questions, notes=tuple(runner.notes))

    return with_checks(assignment, [assignment.public / PUBLIC_CHECKS], use)


def _no_worse(
    before: dict[Check, CheckResult], after: dict[Check, CheckResult]
) -> dict[Check, CheckResult]:
    """The results in `after` of the questions that score at least as much there."""
    gain: dict[str, float] = defaultdict(float)
    for check, result in after.items():
        gain[check.question] += check.points * (result.passed - before[check].passed)
    return {check: result for check, result in after.items() if gain[check.question] >= 0}


def public_score(result: Result, assignment: Assignment) -> str:
    public = sum(question.max for question in result.questions)
    hidden = sum(assignment.questions[each.name].points for each in result.questions) - public
    return (
        f"Public checks: {result.total:g} of {public:g} points. "
        f"Hidden checks are worth {hidden:g} more."
    )
