"""The page that a student gets back."""

from rlgrade.course import Assignment
from rlgrade.output import pictures
from rlgrade.output.pages import render
from rlgrade.policy.grade import Grade
from rlgrade.results import Result, for_student


def feedback_page(result: Result, assignment: Assignment, grade: Grade | None = None) -> str:
    """One self-contained page. `grade` adds the instructor's marks and any late penalty."""
    return render(
        "feedback.html",
        result=for_student(result),
        assignment=assignment,
        grade=grade or Grade.of(result, assignment),
        pictures=pictures,
    )
