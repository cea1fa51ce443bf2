"""The table that a run ends with."""

import shlex
from collections.abc import Iterator, Sequence

import click

from rlgrade.output.digest import Line
from rlgrade.output.outcome import Outcome
from rlgrade.output.pages import counted, listed, sentence
from rlgrade.output.sheets import late_text
from rlgrade.results import Status
from rlgrade.sheets.write import points
from rlgrade.terminal import mark, printable

MAX_ROWS = 150
MAX_NAME = 56


def closing_text(outcome: Outcome) -> str:
    sections = (
        _table(outcome),
        _section("Need a person", list(_held(outcome))),
        _section("Scores that moved", _moves(outcome)),
        _summary(outcome),
        _files(outcome),
    )
    return "\n\n".join(filter(None, ("\n".join(section) for section in sections)))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _table(outcome: Outcome) -> Iterator[str]:
    lines = outcome.lines[: MAX_ROWS if len(outcome.lines) <= MAX_ROWS else 10]
    labels = [_one_line(line.grade.label)[:MAX_NAME] for line in lines]
    width = max(map(len, ["student", *labels]))
    yield click.style(f"  {'student':<{width}}  {'total':>7}  remarks", bold=True)
    for label, line in zip(labels, lines, strict=True):
        final = line.grade.final
        sign = "?" if final is None else mark(final >= round(outcome.max, 4))
        yield f"{sign} {label:<{width}}  {points(line.grade.total):>7}  {_remarks(line)}".rstrip()
    if len(lines) < len(outcome.lines):
        yield f"  and {len(outcome.lines) - len(lines)} more in grades.csv"


def _remarks(line: Line) -> str:
    grade = line.grade
    everything = len(line.failures) > 1 and not any(grade.scores.values())
    remarks = [] if grade.standing == Status.OK else [str(grade.standing)]
    remarks += ["no check passed"] if everything else line.failures
    remarks += line.losses
    if late_text(grade):
        remarks.append(f"late (-{points(grade.penalty)})" if grade.penalty else "late")
    if grade.marks.override is not None or grade.marks.overrides:
        remarks.append("override")
    if grade.unmarked:
        remarks.append("awaits written marks")
    return ", ".join(remarks)


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [click.style(title, bold=True), *(f"  {line}" for line in lines)] if lines else []


def _held(outcome: Outcome) -> Iterator[str]:
    for grade in (line.grade for line in outcome.held):
        score = f" The checks gave {points(sum(grade.scores.values()))}." if grade.scores else ""
        # A fault's traceback keeps its lines.
        causes = "; ".join(cause.rstrip().removesuffix(".") for cause in grade.causes)
        yield f"{_one_line(grade.label)}: {sentence(printable(causes))}{score}"
    if outcome.held:
        command = shlex.join(
            ["rlgrade", "grade", outcome.assignment.name, "--out", str(outcome.out)]
        )
        yield "They are in no upload. Mend the cause, look at each, or let the score stand:"
        yield f"  {_mark_command(outcome)}"
        yield f"  {command} --accept STUDENT    (or --accept-all)"


def _mark_command(outcome: Outcome) -> str:
    return shlex.join(["rlgrade", "mark", str(outcome.out)])


def _moves(outcome: Outcome) -> list[str]:
    labels = {grade.student: _one_line(grade.label) for grade in outcome.grades}
    return [
        f"{labels[move.student]}: {points(move.before) or 'none'} → {points(move.after) or 'none'}"
        for move in outcome.moved
    ]


def _summary(outcome: Outcome) -> Iterator[str]:
    students = counted(len(outcome.lines), "student")
    text = f"{outcome.assignment.name}: {students}, {outcome.graded} graded in this run."
    if outcome.digest.totals:
        mean, median = outcome.digest.averages
        text += f" Mean {mean:g} and median {median:g}, out of {outcome.max:g}."
    yield text
    if outcome.awaiting:
        waiting = counted(len(outcome.awaiting), "student")
        yield f"Written marks are awaited for {waiting}. To give them: {_mark_command(outcome)}"
    if outcome.absent:
        yield _one_line(
            f"Handed in nothing: {listed([each.grade.label for each in outcome.absent])}"
        )
    if outcome.strays:
        yield _one_line(f"Files that belong to nobody: {listed(outcome.strays)}")
    yield from map(_one_line, outcome.notes)


def _files(outcome: Outcome) -> Iterator[str]:
    files = {
        "grades.csv": "the grades",
        "report.html": "the class's results and commonest mistakes",
        "feedback": "a feedback page for each student",
        "work": "the files that each student handed in",
        **outcome.extras,
    }
    width = max(len(str(outcome.out / name)) for name in files)
    for name, what in files.items():
        yield f"{outcome.out / name!s:<{width}}  {what}"
