"""The class list, as a platform exports it or an instructor types it."""

import re
from dataclasses import dataclass
from pathlib import Path

from rlgrade.errors import UserError
from rlgrade.policy.sheet import Row, plain, read_sheet

# Headings in their plain form. Of those that a row fills, the first names the student.
ID_COLUMNS = (
    *("identifier", "id", "sid", "studentid", "userid", "idnumber", "studentnumber", "sisuserid"),
    *("username", "login", "netid", "sisloginid", "email", "emailaddress", "student"),
)
NAME_COLUMNS = ("name", "fullname", "studentname")
FIRST_NAMES = ("firstname", "givenname")
LAST_NAMES = ("lastname", "surname", "familyname")
PERSON_COLUMNS = (*ID_COLUMNS, *NAME_COLUMNS, *FIRST_NAMES, *LAST_NAMES)
TIME_COLUMNS = ("submitted", "submissiontime", "lastmodifiedsubmission")
NEEDS = "a column such as student, ID, Username, Email or Identifier"
CANVAS_EXTRAS = ("pointspossible", "studenttest", "teststudent")


@dataclass(frozen=True, eq=False)
class Person:
    # By column.
    ids: dict[str, str]
    name: str
    row: Row

    @classmethod
    def of(cls, row: Row) -> "Person":
        ids = {column: _id(row, column) for column in ID_COLUMNS if row.cells.get(column)}
        if participant := re.fullmatch(r"\D+\s(\d+)", ids.get("identifier", "")):
            ids["identifier"] = participant[1]
        name = row.first(*NAME_COLUMNS) or f"{row.first(*FIRST_NAMES)} {row.first(*LAST_NAMES)}"
        # In Canvas's exports, the column Student holds the name.
        if not name.strip() and ids.keys() >= {"student", "id"}:
            name = ids.pop("student")
        return cls(ids, name.strip(), row)


def _id(row: Row, column: str) -> str:
    """An id that a program took for a number is mended, unless it has lost digits."""
    text = row.cells[column]
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", text):
        raise UserError(f"{row.place}: a spreadsheet has rounded the id {text}. Format it as text.")
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def is_person(row: Row) -> bool:
    """False for the rows of a Canvas export that hold its settings or its test student."""
    if not {"student", "id", "section"} <= row.cells.keys():
        return True
    return bool(row.first("student", "id")) and plain(row.cells["student"]) not in CANVAS_EXTRAS


def read_roster(path: Path) -> list[Person]:
    sheet = read_sheet(path, (*PERSON_COLUMNS, *TIME_COLUMNS).__contains__, NEEDS)
    people: dict[tuple[str, ...], Person] = {}
    for person in map(Person.of, filter(is_person, sheet.rows)):
        if not plain("".join([*person.ids.values(), person.name])):
            raise UserError(f"{person.row.place} names no student")
        # A student in two sections is listed twice.
        same = people.setdefault((person.name, *person.ids.values()), person)
        if same is not person and not person.ids:
            raise UserError(f"{person.row.place}: two students are called {person.name}. Add ids.")
    if not people:
        raise UserError(f"{path} lists no students")
    return list(people.values())
