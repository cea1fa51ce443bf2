"""A person as a row of a sheet names them, and the ways in which names and ids are spelt."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from rlgrade.errors import UserError
from rlgrade.sheets.read import Row, plain

T = TypeVar("T")

# Headings in their plain form. Of those that a row fills, the first names the student.
ID_COLUMNS = (
    *("identifier", "id", "sid", "studentid", "userid", "idnumber", "studentnumber", "sisuserid"),
    *("username", "login", "netid", "sisloginid", "email", "emailaddress", "student"),
)
NAME_COLUMNS = ("name", "fullname", "studentname")
FIRST_NAMES = ("firstname", "givenname")
LAST_NAMES = ("lastname", "surname", "familyname")


@dataclass(frozen=True, eq=False)
class Person:
    # By column.
    ids: dict[str, str]
    name: str
    row: Row

    @classmethod
    def of(cls, row: Row, id_columns: Sequence[str]) -> "Person":
        ids = {column: _id(row, column) for column in id_columns if row.cells.get(column)}
        name = row.first(*NAME_COLUMNS) or f"{row.first(*FIRST_NAMES)} {row.first(*LAST_NAMES)}"
        # Beside a column ID, the column Student holds the name.
        if not name.strip() and ids.keys() >= {"student", "id"}:
            name = ids.pop("student")
        return cls(ids, name.strip(), row)

    @property
    def groups(self) -> set[str]:
        """The plain names of the groups that the row puts them in."""
        cells = self.row.cells.items()
        return {plain(cell) for column, cell in cells if re.search("group|team", column)} - {""}


def _id(row: Row, column: str) -> str:
    """An id that a program took for a number is mended, unless it has lost digits."""
    text = row.cells[column]
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d+", text):
        raise UserError(f"{row.place}: a spreadsheet has rounded the id {text}. Format it as text.")
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def loose_ids(text: str) -> set[str]:
    """An id without the leading zeros that spreadsheets drop, or an address without its domain."""
    if text.isdigit():
        return {text.lstrip("0") or "0"}
    return {folded(text), folded(text).partition("@")[0]} - {""}


def name_forms(name: str) -> set[str]:
    """A name in either order, as letters alone: Canvas turns Ada Lovelace into lovelaceada."""
    words = [plain(word) for word in name.replace(",", " ").replace("_", " ").split()]
    return {"".join(words[turn:] + words[:turn]) for turn in range(len(words))} - {""}


class Index(Generic[T]):
    """Finds the items that have a key."""

    def __init__(self, items: Iterable[T], keys: Callable[[T], Iterable[str]]) -> None:
        self._items: dict[str, list[T]] = defaultdict(list)
        for item in items:
            for key in set(keys(item)):
                self._items[key].append(item)

    def find(self, keys: Iterable[str]) -> list[T]:
        found = {id(item): item for key in sorted(keys) for item in self._items.get(key, ())}
        return list(found.values())
