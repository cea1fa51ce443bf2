"""What a student reads of a result, in nbgrader's feedback and on Gradescope."""

import click

from rlgrade.results import Result, Status
from rlgrade.terminal import note_text, printable, question_text


def remarks(result: Result) -> list[str]:
    """What concerns the whole submission: doubts about its score, and which files were graded."""
    lines = [f"In doubt: {doubt}" for doubt in result.doubts]
    if result.passed_over:
        lines.append(f"Graded: {', '.join(result.graded)}")
        lines.append(f"Passed over: {', '.join(result.passed_over)}")
    return list(map(printable, lines))


def cell_feedback(result: Result, question: str) -> str:
    """The text under a test cell."""
    for each in result.questions:
        if each.name == question:
            notes = [] if each.passed else map(note_text, result.notes)
            held = ["A person will decide this score.", *remarks(result)] if result.held else []
            return click.unstyle("\n".join([*held, question_text(each), *notes]))
    if result.status == Status.FAULT:
        # Its detail may quote a hidden check.
        return "Not graded, through a fault of the grader."
    return printable(f"No code was run ({result.status}): {result.detail}")
