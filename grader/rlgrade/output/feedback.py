"""The page that a student gets back."""

from dataclasses import replace

import click

from rlgrade.course import Assignment
from rlgrade.output import pictures
from rlgrade.output.pages import render
from rlgrade.policy.grade import Grade
from rlgrade.results import Result, Status, for_student
from rlgrade.terminal import result_text


def feedback_page(result: Result, assignment: Assignment, grade: Grade | None = None) -> str:
    """One self-contained page. `grade` adds the instructor's marks and any late penalty."""
    return render(
        "feedback.html",
        result=for_student(result),
        assignment=assignment,
        grade=_for_student(grade or Grade.of(result, assignment), result),
        pictures=pictures,
    )


def feedback_text(result: Result, assignment: Assignment, grade: Grade) -> str:
    """The same in plain text, for a platform that cannot hand a page back."""
    checks = click.unstyle(result_text(for_student(result)))
    values = {"result": for_student(result), "assignment": assignment, "checks": checks}
    return render("feedback.txt", grade=_for_student(grade, result), **values)


def _for_student(grade: Grade, result: Result) -> Grade:
    """A fault's detail may hold hidden values."""
    return replace(grade, detail="", doubts=("",)) if result.status == Status.FAULT else grade
