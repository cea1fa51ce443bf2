"""The home of all marks, from the sheets and from the page. Entries are added, and never changed.

It is an SQLite file of its own, so a writer waits for no run of the grader, and a kill loses
nothing that was saved.
"""

import contextlib
import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from rlgrade.errors import UserError
from rlgrade.sheets.read import read_number
from rlgrade.sheets.write import points

# Each of those in `3,5`, `-1` or `5/4`.
_NUMBER = re.compile(r"[^\s/-][^/]*")


@dataclass(frozen=True)
class Logged:
    """One value, of a student's cell or of something that the whole class shares."""

    # A column of the sheets, or the name of what is shared.
    column: str
    text: str = ""
    # For a written mark, the rubric's items that apply. `text` is then added to their points.
    items: tuple[str, ...] = ()
    # For an item of a rubric, its points, and whether students see it.
    points: float = 0
    shown: bool = False
    # For a score or an item, what its question was worth at the time.
    out_of: float = 0
    # The student's id at the time, and their name in the download, which no roster changes.
    student: str = ""
    handin: str = ""
    # The fingerprint of the attempt that it was given to.
    attempt: str = ""
    # The marker, or the place in a file.
    by: str = ""
    from_file: bool = False
    # The serials of the entries that its marker saw, and meant to replace.
    replaces: tuple[int, ...] = ()
    serial: int = 0
    at: datetime | None = None
    format: Literal[1] = 1

    @property
    def blank(self) -> bool:
        return not (self.text or self.items)

    @property
    def question(self) -> str:
        """The question that it gives points on, if its column is one that does."""
        match self.column.split(" "):
            case [*_, "comment"]:
                return ""
            case [name] | [name, "override"] | ["item" | "group", name, *_]:
                return name
        return ""

    def scaled_to(self, most: float) -> "Logged":
        """The same share of a question that is now worth `most`."""
        if self.out_of in (0, most) or not most:
            return self
        ratio = most / self.out_of
        if self.column.startswith("item "):
            return replace(self, points=self.points * ratio, out_of=most)
        text = _NUMBER.sub(lambda found: points(ratio * (read_number(found[0]) or 0)), self.text)
        return replace(self, text=text, out_of=most)


class MarkLog:
    def __init__(self, path: Path) -> None:
        self._path = path

    def add(self, entries: Sequence[Logged]) -> int:
        """Keep all of them or none. Return the serial of the last."""
        now = datetime.now(UTC).replace(microsecond=0)
        rows = [[msgspec.json.encode(replace(entry, at=now)).decode()] for entry in entries]
        if not rows:
            return 0
        with self._open() as database:
            database.executemany("INSERT INTO entries (entry) VALUES (?)", rows)
            return database.execute("SELECT max(serial) FROM entries").fetchone()[0]

    def after(self, serial: int) -> list[Logged]:
        if not self._path.exists():
            return []
        with self._open() as database:
            rows = database.execute(
                "SELECT json_set(entry, '$.serial', serial) FROM entries"
                " WHERE serial > ? ORDER BY serial",
                [serial],
            )
            return [msgspec.json.decode(text, type=Logged) for (text,) in rows]

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(self._path, timeout=30)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS entries (serial INTEGER PRIMARY KEY, entry TEXT)"
                )
                yield database
        except sqlite3.Error as error:
            raise UserError(f"the marks in {self._path} cannot be used: {error}") from error
        except msgspec.DecodeError as error:
            raise UserError(f"{self._path} is damaged, or from a newer rlgrade: {error}") from error
