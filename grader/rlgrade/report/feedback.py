"""The page that a student gets back."""

from rlgrade.course import Assignment
from rlgrade.policy.grade import Grade
from rlgrade.record.results import for_student
from rlgrade.report import pictures
from rlgrade.report.pages import render
from rlgrade.results import Result


def feedback_page(result: Result, assignment: Assignment, grade: Grade | None = None) -> str:
    """One self-contained page. `grade` adds the instructor's marks and any late penalty."""
    return render(
        "feedback.html",
        result=for_student(result),
        assignment=assignment,
        grade=grade or Grade.of(result, assignment),
        pictures=pictures,
    )
