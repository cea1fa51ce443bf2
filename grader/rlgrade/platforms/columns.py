"""Picks the column of a platform's gradebook that grades go into."""

from collections.abc import Sequence
from dataclasses import dataclass

from rlgrade.errors import UserError
from rlgrade.platforms.base import Score, Target
from rlgrade.sheets.read import plain, read_number


@dataclass(frozen=True)
class Column:
    title: str
    # As the export has it, and as the importer wants it.
    heading: str
    # Its points, as the export writes them.
    most: str


def pick(columns: Sequence[Column], target: Target, notes: list[str]) -> Column | None:
    """Return the column that --column names, or else the one with our title, if there is one."""
    wanted = target.wanted or target.title
    found = [each for each in columns if wanted in (each.heading, each.title)]
    found = found or [each for each in columns if plain(wanted) == plain(each.title)]
    if target.wanted and not found:
        # Whole words, or "HW 1" would take "HW 10".
        found = [each for each in columns if f" {_words(wanted)} " in f" {_words(each.heading)} "]
    choices = ", ".join(repr(each.heading) for each in found or columns)
    if len(found) > 1:
        raise UserError(f"{wanted!r} could be any of {choices}. Give one whole with --column.")
    if found and not read_number(found[0].most):
        raise UserError(f"the roster gives {choices} no points to scale the grades to")
    if target.wanted and not found:
        raise UserError(f"the roster has no column {wanted!r}. It has: {choices or 'none'}")
    if columns and not found:
        notes.append(
            f"The grades go into a new column, {target.title!r}. "
            f"To fill one of the roster's, name it with --column: {choices}"
        )
    return found[0] if found else None


def _words(text: str) -> str:
    return " ".join("".join(each if each.isalnum() else " " for each in text.casefold()).split())


def scaled(score: Score, target: Target, most: str) -> float:
    return score.points * (read_number(most) or target.most) / target.most


def current(score: Score, column: Column | None) -> str:
    """What the export has in this student's cell."""
    return score.person.row.first(plain(column.heading)) if column and score.person else ""
