"""What a student reads under a test cell in nbgrader's feedback."""

import click

from rlgrade.results import Result, Status
from rlgrade.terminal import note_text, printable, question_text


def cell_feedback(result: Result, question: str) -> str:
    for each in result.questions:
        if each.name == question:
            notes = [] if each.passed else map(note_text, result.notes)
            return click.unstyle("\n".join([question_text(each), *notes]))
    if result.status == Status.FAULT:
        # Its detail may quote a hidden check.
        return "Not graded, through a fault of the grader."
    return printable(f"No code was run ({result.status}): {result.detail}")
