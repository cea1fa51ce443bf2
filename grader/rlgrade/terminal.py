"""Results as text."""

import re
import textwrap
from collections.abc import Iterator

import click

from rlgrade.results import CheckResult, Note, QuestionResult, Reason, Result


def printable(text: str) -> str:
    """Students' text, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def note_text(note: Note) -> str:
    return printable(f"{note.file}, line {note.line}: {note.text}\n    {note.source}")


def helper_remark(question: QuestionResult) -> str:
    """Explain what the failure of other questions meant for this one."""
    helpers = " and ".join(", ".join(question.failed_helpers).rsplit(", ", 1))
    unwritten = all(check.reason == Reason.UNFINISHED for check in question.checks)
    if any(check.helped for check in question.checks):
        return f"One bug costs once: checks marked * passed with our {helpers} in place of yours."
    if helpers and not question.passed and not unwritten:
        return f"This may use {helpers}, which failed too. Mend that first."
    return ""


def where_text(question: QuestionResult) -> str:
    where = question.where
    return printable(f"Look at {where.place}:   {where.source}") if where else ""


def mistake_text(question: QuestionResult) -> str:
    mistake = question.mistake
    return f"Likely mistake: {mistake.title}. {mistake.hint}" if mistake else ""


def example_text(question: QuestionResult) -> str:
    if (example := question.example) is None:
        return ""
    rows = [(f"{name} = ", value) for name, value in example.inputs]
    if example.expected:
        rows += [("You gave ", example.given), ("It should be ", example.expected)]
    lines = [start + text.replace("\n", "\n" + " " * len(start)) for start, text in rows]
    body = "\n".join(filter(None, [*lines, example.message]))
    return printable(f"Example ({example.check}):\n{textwrap.indent(body, ' ' * 4)}")


def question_text(question: QuestionResult, details: bool = False) -> str:
    """A question's score, and each check that did not simply pass. `details` are secret."""
    return "\n".join(_question_lines(question, details))


def result_text(result: Result) -> str:
    parts = [printable(result.detail)] if result.detail else []
    parts += map(note_text, result.notes)
    parts += map(question_text, result.questions)
    return "\n".join(parts)


def _question_lines(question: QuestionResult, details: bool) -> Iterator[str]:
    score = f"{question.score:g}/{question.max:g}"
    yield f"{mark(question.passed)} {click.style(question.name, bold=True)}   {score}"
    if remark := helper_remark(question):
        yield f"  {remark}"
    shown = set()
    for check in question.checks:
        if check.helped or not check.passed:
            yield f"  {mark(check.passed)} {_label(check)}"
        message = check.detail if details and check.detail else check.message
        if not check.passed and message not in shown:
            shown.add(message)
            yield textwrap.indent(printable(message), " " * 6)
    for part in (where_text(question), mistake_text(question), example_text(question)):
        if part:
            yield textwrap.indent(part, "  ")
    if details and question.edit:
        yield printable(f"  Mended by: {question.edit}")


def _label(check: CheckResult) -> str:
    return check.title + (" (hidden)" if check.hidden else "") + (" *" if check.helped else "")


def mark(passed: bool) -> str:
    return click.style("✓", fg="green") if passed else click.style("✗", fg="red")
