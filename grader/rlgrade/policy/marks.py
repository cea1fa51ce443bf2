"""The instructor's sheets: marks, comments, overrides and extensions. They are only ever read."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.platforms.roster import person_columns, read_people
from rlgrade.policy.directory import Directory
from rlgrade.sheets.read import Sheet, plain, read_number

T = TypeVar("T")

BLANKS = ("", "-", "–", "—")
# An override of the total may hold extra credit. Past this multiple of the points it is a typo.
EXTRA = 1.5
SYNONYMS = {
    "comment": ("comments", "feedback"),
    "extension": ("deadline", "new deadline", "due", "due date", "extended until", "until"),
    "override": ("total override",),
    "extra credit": ("extra", "bonus", "bonus points"),
}


@dataclass(frozen=True)
class TypedMark:
    text: str
    place: str

    def read(self, reader: Callable[[str], T]) -> T:
        try:
            return reader(self.text)
        except ValueError as error:
            raise UserError(f"{self.place}: {error}") from error


# One student's filled cells, by the name of the column.
Cells = Mapping[str, TypedMark]


def sheet_columns(assignment: Assignment) -> list[str]:
    """The columns of a blank sheet."""
    written = [f"{name}{end}" for name in assignment.settings.written for end in ("", " comment")]
    return [*written, "extra credit", "override", "comment", "extension"]


def read_marks(
    paths: Iterable[Path], assignment: Assignment, directory: Directory, notes: list[str]
) -> dict[str, Cells]:
    """Merge the sheets, by student. Columns that were left out are added to `notes`."""
    extras = [f"{name} {end}" for name in assignment.questions for end in ("override", "comment")]
    names = {plain(other): name for name, others in SYNONYMS.items() for other in others}
    names |= {plain(name): name for name in (*sheet_columns(assignment), *extras, "submitted")}
    cells: dict[str, dict[str, TypedMark]] = defaultdict(dict)
    for path in paths:
        listed = read_people(path, names)
        sheet = listed.sheet
        if unknown := _unknown_columns(path, sheet, names, assignment):
            notes.append(f"Columns of {path} that are not used: {', '.join(unknown)}")
        for person in listed.people:
            row = person.row
            for column, text in row.cells.items():
                if column in names and text not in BLANKS:
                    cell = TypedMark(text, f"{row.place}, {sheet.headings[column]}")
                    student = directory.find(person)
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
    unknown = []
    for column, heading in sheet.headings.items():
        filled = any(row.cells.get(column) for row in sheet.rows)
        if filled and column not in names and column not in person_columns():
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


def score_limits(assignment: Assignment) -> dict[str, tuple[float, float]]:
    """For each column that holds a score, its points, and the factor by which it may pass them."""
    written = assignment.settings.written
    most = assignment.max + sum(written.values())
    return {
        **{name: (points, 1) for name, points in written.items()},
        **{f"{name} override": (each.points, 1) for name, each in assignment.questions.items()},
        "override": (most, EXTRA),
        "extra credit": (most, 1),
    }


def read_score(text: str, most: float, factor: float = 1) -> float:
    """Read `3.5`, `3,5` or `3.5/4`, up to `factor` times the most. `5/4` is extra credit."""
    given, slash, whole = (part.strip() for part in text.partition("/"))
    score, out_of = read_number(given), read_number(whole) if slash else most
    if score is None or out_of is None:
        raise ValueError(f"{text!r} is not a number of points from 0 to {most:g}")
    if out_of != most:
        raise ValueError(f"{text!r} does not fit: this is marked out of {most:g}")
    if score > most * (2 if slash else factor):
        raise ValueError(
            f"{text!r} does not fit: the most is {most:g}. More goes in the column `extra credit`."
        )
    return score
