"""The instructor's sheets: marks, comments, overrides and extensions. They are only ever read."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.policy.directory import Directory
from rlgrade.policy.grade import Marks
from rlgrade.policy.roster import NEEDS, PERSON_COLUMNS, Person, is_person
from rlgrade.policy.sheet import Sheet, plain, read_sheet

T = TypeVar("T")

BLANKS = ("", "-", "–", "—")
SYNONYMS = {
    "comment": ("comments", "feedback"),
    "extension": ("deadline", "new deadline", "due", "due date", "extended until", "until"),
    "override": ("total override",),
}


@dataclass(frozen=True)
class Cell:
    text: str
    place: str

    def read(self, reader: Callable[[str], T]) -> T:
        try:
            return reader(self.text)
        except ValueError as error:
            raise UserError(f"{self.place}: {error}") from error


# One student's filled cells, by the name of the column.
Cells = Mapping[str, Cell]


def sheet_columns(assignment: Assignment) -> list[str]:
    """The columns of a blank sheet."""
    written = [f"{name}{end}" for name in assignment.settings.written for end in ("", " comment")]
    return [*written, "override", "comment", "extension"]


def read_marks(
    paths: Iterable[Path], assignment: Assignment, directory: Directory, notes: list[str]
) -> dict[str, Cells]:
    """Merge the sheets, by student. Columns that were left out are added to `notes`."""
    extras = [f"{name} {end}" for name in assignment.questions for end in ("override", "comment")]
    names = {plain(other): name for name, others in SYNONYMS.items() for other in others}
    names |= {plain(name): name for name in (*sheet_columns(assignment), *extras, "submitted")}
    cells: dict[str, dict[str, Cell]] = defaultdict(dict)
    for path in paths:
        sheet = read_sheet(path, {*names, *PERSON_COLUMNS}.__contains__, NEEDS)
        if unknown := _unknown_columns(path, sheet, names, assignment):
            notes.append(f"Columns of {path} that are not used: {', '.join(unknown)}")
        for row in filter(is_person, sheet.rows):
            for column, text in row.cells.items():
                if column in names and text not in BLANKS:
                    cell = Cell(text, f"{row.place}, {sheet.headings[column]}")
                    student = directory.find(Person.of(row))
                    first = cells[student.id].setdefault(names[column], cell)
                    if first.text != text:
                        raise UserError(
                            f"{cell.place} gives {student.id} {text!r}, "
                            f"and {first.place} gives {first.text!r}"
                        )
    return dict(cells)


def _unknown_columns(
    path: Path, sheet: Sheet, names: Mapping[str, str], assignment: Assignment
) -> list[str]:
    """The filled columns that mean nothing here. One that looks meant as a mark is an error."""
    if not sheet.headings.keys() & set(PERSON_COLUMNS):
        raise UserError(f"{path} has no header row with {NEEDS}")
    unknown = []
    for column, heading in sheet.headings.items():
        filled = any(row.cells.get(column) for row in sheet.rows)
        if filled and column not in names and column not in PERSON_COLUMNS:
            meant = [f"{name} override" for name in assignment.questions if plain(name) == column]
            meant += [name for key, name in names.items() if column.startswith(key)]
            meant += [names[key] for key in difflib.get_close_matches(column, names, 1, 0.8)]
            if meant:
                raise UserError(f"{path}: should the column {heading!r} be called {meant[0]!r}?")
            unknown.append(heading)
    if unknown and not sheet.headings.keys() & names.keys():
        wanted = ", ".join(sheet_columns(assignment))
        raise UserError(f"{path} has {', '.join(unknown)}, and none of the columns {wanted}")
    return unknown


def marks_of(cells: Cells, assignment: Assignment, questions: Mapping[str, float]) -> Marks:
    """Read one student's cells. `questions` are the points of those that count."""

    def score(column: str, most: float) -> float:
        return cells[column].read(lambda text: read_score(text, most))

    def given(names: Iterable[str], suffix: str) -> dict[str, str]:
        columns = {name: f"{name} {suffix}".strip() for name in names}
        return {name: column for name, column in columns.items() if column in cells}

    written, code = assignment.settings.written, assignment.questions
    comments = given(["", *code, *written], "comment")
    return Marks(
        {name: score(name, written[name]) for name in given(written, "")},
        {
            name: score(column, code[name].points)
            for name, column in given(code, "override").items()
        },
        score("override", sum(questions.values())) if "override" in cells else None,
        {name: cells[column].text for name, column in comments.items()},
    )


def read_score(text: str, most: float) -> float:
    """Read `3.5`, `3,5` or `3.5/4`."""
    number = r"((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:E[+-]\d+)?)"
    match = re.fullmatch(rf"\+?{number}(?:\s*/\s*{number})?", text)
    if not match:
        raise ValueError(f"{text!r} is not a number of points from 0 to {most:g}")
    score, out_of = (float(each.replace(",", ".")) for each in match.groups(str(most)))
    if out_of != most or score > most:
        raise ValueError(f"{text!r} does not fit: the most is {most:g}")
    return score
