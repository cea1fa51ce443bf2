"""The page that a student gets back."""

from dataclasses import replace

import click

from rlgrade.course import Assignment
from rlgrade.output import pictures
from rlgrade.output.pages import render
from rlgrade.policy.grade import Grade, Lateness
from rlgrade.results import Result, Status, for_student
from rlgrade.terminal import question_text, result_text


def feedback_page(result: Result, assignment: Assignment, grade: Grade | None = None) -> str:
    """One self-contained page. `grade` adds the instructor's marks and any late penalty."""
    values = _values(result, assignment, grade or Grade.of(result, assignment))
    return render("feedback.html", pictures=pictures, **values)


def feedback_text(result: Result, assignment: Assignment, grade: Grade) -> str:
    """The same in plain text, for a platform that cannot hand a page back."""
    shown = _shown(result, grade)
    parts = [result_text(replace(shown, questions=()))]
    for question in shown.questions:
        text = question_text(question)
        if question.name in grade.marks.overrides:
            # Its first line has the checks' score, which no longer counts.
            text = "\n".join([f"{question.name}, as the checks saw it:", *text.split("\n")[1:]])
        parts.append(text)
    checks = click.unstyle("\n".join(filter(None, parts)))
    return render("feedback.txt", checks=checks, **_values(result, assignment, grade))


def _shown(result: Result, grade: Grade) -> Result:
    """A doubt that a person has settled is no longer the student's concern."""
    return for_student(result if grade.held else replace(result, doubts=()))


def _values(result: Result, assignment: Assignment, grade: Grade) -> dict[str, object]:
    if result.status == Status.FAULT:
        # Its detail may hold hidden values.
        grade = replace(grade, detail="", doubts=("",) if grade.doubts else ())
    return {
        "result": _shown(result, grade),
        "assignment": assignment,
        "grade": grade,
        "late_remark": _late_remark(grade.lateness),
    }


def _late_remark(lateness: Lateness) -> str:
    if not (lateness.due and lateness.submitted):
        return ""
    form = "%d %b %Y, %H:%M:%S %Z"
    times = f"Handed in {lateness.submitted:{form}}, and due {lateness.due:{form}}."
    return f"{times} The penalty is {lateness.rule}." if lateness.rule else times
