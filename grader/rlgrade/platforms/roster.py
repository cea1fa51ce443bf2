"""Reads a sheet of people, as a platform exports it or an instructor types it."""

from collections.abc import Collection
from pathlib import Path

from rlgrade.errors import UserError
from rlgrade.platforms import platforms
from rlgrade.platforms.base import Platform, Roster
from rlgrade.sheets.people import FIRST_NAMES, ID_COLUMNS, LAST_NAMES, NAME_COLUMNS, Person
from rlgrade.sheets.read import plain, read_sheet

TIME_COLUMNS = ("submitted", "submissiontime", "lastmodifiedsubmission")
NEEDS = "a column such as student, ID, Username, Email or Identifier"


def id_columns() -> list[str]:
    return [*ID_COLUMNS, *(column for each in platforms().values() for column in each.id_columns)]


def person_columns() -> set[str]:
    return {*id_columns(), *NAME_COLUMNS, *FIRST_NAMES, *LAST_NAMES}


def read_people(path: Path, others: Collection[str]) -> Roster:
    """A person for each row. `others` are the headings to expect beside names and ids."""
    sheet = read_sheet(path, {*person_columns(), *others}.__contains__, NEEDS)
    if not sheet.headings.keys() & person_columns():
        raise UserError(f"{path} has no header row with {NEEDS}")
    platform = next((each for each in platforms().values() if each.exported(sheet)), Platform())
    rows, columns = filter(None, map(platform.student_row, sheet.rows)), id_columns()
    return Roster([Person.of(row, columns) for row in rows], sheet, platform.name)


def read_roster(path: Path) -> Roster:
    listed = read_people(path, TIME_COLUMNS)
    people: dict[tuple[str, ...], Person] = {}
    for person in listed.people:
        if not plain("".join([*person.ids.values(), person.name])):
            raise UserError(f"{person.row.place} names no student")
        # A student in two sections is listed twice.
        same = people.setdefault((person.name, *person.ids.values()), person)
        if same is not person and not person.ids:
            raise UserError(f"{person.row.place}: two students are called {person.name}. Add ids.")
    if not people:
        raise UserError(f"{path} lists no students")
    return Roster(list(people.values()), listed.sheet, listed.platform)
