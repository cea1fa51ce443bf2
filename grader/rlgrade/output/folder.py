"""The output folder of one assignment."""

import contextlib
import itertools
import re
import sqlite3
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

import click
import msgspec

from rlgrade.errors import UserError
from rlgrade.grade.fingerprint import fingerprint
from rlgrade.output.files import DRAFT, read_if_there, write_if_changed
from rlgrade.output.results import decode_result
from rlgrade.policy.students import folded
from rlgrade.results import Result

STATE = ".rlgrade.json"
LOCK = ".lock"
MARKS = "marks.csv"
UNSAFE = re.compile(
    r"""[<>:"/\\|?*]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))""", re.IGNORECASE
)


class State(msgspec.Struct):
    """What one run leaves for the next."""

    format: Literal[1]
    assignment: str
    # The paths of the instructor's files, by option.
    inputs: dict[str, list[str]] = {}
    # Of the last run that finished.
    totals: dict[str, float | None] = {}
    # The fingerprint of each sheet as it was written, by its name.
    sheets: dict[str, str] = {}


def file_stems(students: Collection[str]) -> dict[str, str]:
    """A file name for each student that is safe, and distinct, on any file system."""
    copies = Counter(map(folded, students))
    encoding = sys.getfilesystemencoding()
    stems = {}
    for student in students:
        stem = "".join(char if char.isprintable() else "_" for char in UNSAFE.sub("_", student))
        stem = stem.encode(encoding, "ignore")[:150].decode(encoding, "ignore")
        if stem != student or copies[folded(student)] > 1:
            stem += "-" + fingerprint([(student, b"")])[:8]
        stems[student] = stem
    return stems


class OutFolder:
    def __init__(self, path: Path, assignment: str) -> None:
        self.path = path
        stored = read_if_there(path / STATE)
        try:
            self.state = msgspec.json.decode(stored, type=State) if stored else State(1, assignment)
        except msgspec.DecodeError as error:
            raise UserError(
                f"{path / STATE} is damaged, or from a newer rlgrade ({error}). Delete it, "
                "and give --roster, --policy, --marks and --extensions again."
            ) from error
        if self.state.assignment != assignment:
            raise UserError(
                f"{path} holds the grades of {self.state.assignment}. "
                f"Give {assignment} a folder of its own with --out."
            )

    def result_path(self, stem: str) -> Path:
        return self.path / "results" / f"{stem}.json"

    def feedback_path(self, stem: str) -> Path:
        return self.path / "feedback" / f"{stem}.html"

    def stored(self, stem: str) -> tuple[str, Result] | None:
        return decode_result(read_if_there(self.result_path(stem)))

    def save_state(self) -> None:
        write_if_changed(self.path / STATE, msgspec.json.encode(self.state))

    def edited(self, name: str) -> bool:
        """Whether this sheet is there, and is not as a run wrote it."""
        data = read_if_there(self.path / name)
        return bool(data) and fingerprint([(name, data)]) != self.state.sheets.get(name)

    def write_sheet(self, name: str, data: bytes) -> Path | None:
        """If someone has edited the sheet that is there, move it aside and return where to."""
        path, kept = self.path / name, None
        if self.edited(name) and path.read_bytes() != data:
            others = (path.with_stem(f"{path.stem}-edited-{n}") for n in itertools.count(1))
            kept = path.rename(next(other for other in others if not other.exists()))
        write_if_changed(path, data)
        self.state.sheets[name] = fingerprint([(name, data)])
        self.save_state()
        return kept

    def tidy(self, stems: Collection[str]) -> None:
        """Remove the drafts of a killed run, and our files on students who have left the class."""
        for folder in (self.path, self.path / "results", self.path / "feedback"):
            for draft in folder.glob(f"{DRAFT}*"):
                draft.unlink()
        for path in self.path.glob("results/*.json"):
            if path.stem not in stems and self.stored(path.stem):
                self.feedback_path(path.stem).unlink(missing_ok=True)
                path.unlink()


@contextlib.contextmanager
def open_folder(path: Path, assignment: str) -> Iterator[OutFolder]:
    """Hold the folder for this run alone, after waiting for any other run to end."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        # SQLite's lock works on every system, and goes with the process however that ends.
        try:
            lock = stack.enter_context(
                contextlib.closing(sqlite3.connect(path / LOCK, timeout=0.2))
            )
            for attempt in itertools.takewhile(lambda _: not _take(lock), itertools.count()):
                if attempt == 0:
                    click.echo(f"Waiting for another run on {path} to end.", err=True)
        except sqlite3.Error as error:
            raise UserError(f"{path} cannot be written to and locked: {error}") from error
        yield OutFolder(path, assignment)


def _take(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
