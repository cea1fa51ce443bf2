"""The output folder of one assignment: its lock, its state, its results and its sheets."""

import contextlib
import itertools
import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

import click
import filelock
import msgspec

from rlgrade.errors import UserError
from rlgrade.grade.fingerprint import fingerprint
from rlgrade.output.attempts import WORK
from rlgrade.output.files import DRAFT, read_if_there, safe_name, write_if_changed
from rlgrade.output.migrate import adopt_results
from rlgrade.output.results import (
    Stored,
    decode_private,
    decode_result,
    encode_private,
    encode_result,
)
from rlgrade.sheets.people import folded

STATE = ".rlgrade.json"
LOCK = ".lock"
MARKS = "marks.csv"
MARK_LOG = "marks.sqlite"
OWN_FOLDERS = ("results", "private", "feedback", WORK)


class State(msgspec.Struct):
    """What one run leaves for the next."""

    format: Literal[1, 2]
    assignment: str
    # The paths of the instructor's files, by option.
    inputs: dict[str, list[str]] = {}
    # Of the last run that finished.
    totals: dict[str, float | None] = {}
    # The fingerprint of each sheet as it was written, by its name.
    sheets: dict[str, str] = {}
    # The course's folder, and the name of its seed.
    course: str = ""
    seed_id: str = ""
    layout: str = ""
    column: str = ""
    zeros: bool = False
    # The paths of files in the downloads that belong to nobody.
    strays: list[str] = []


def file_stems(students: Collection[str]) -> dict[str, str]:
    """A file name for each student that is safe, and distinct, on any file system."""
    copies = Counter(map(folded, students))
    return {each: safe_name(each, copies[folded(each)] > 1, ending=False) for each in students}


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
        if self.state.format == 1:
            self.state.seed_id, self.state.layout = adopt_results(path)
            self.state.format = 2

    def feedback_path(self, stem: str) -> Path:
        return self.path / "feedback" / f"{stem}.html"

    def stored(self, stem: str) -> Stored | None:
        private, public = self._result_paths(stem)
        return decode_private(read_if_there(private)) or decode_result(read_if_there(public))

    def store(self, stem: str, stored: Stored) -> None:
        private, public = self._result_paths(stem)
        # As it will be read back, with 1.0 for 1, so that writing it again changes nothing.
        stored = msgspec.convert(msgspec.to_builtins(stored), Stored)
        write_if_changed(private, encode_private(stored))
        write_if_changed(public, encode_result(stored, self.state.assignment))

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
        """Remove the drafts of a killed run, and what was derived for anyone not in `stems`."""
        for folder in (".", *OWN_FOLDERS):
            for draft in (self.path / folder).glob(f"{DRAFT}*"):
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
        for stem in {path.stem for path in self.path.glob("results/*.json")} - set(stems):
            if self.stored(stem):
                for path in (self.feedback_path(stem), *self._result_paths(stem)):
                    path.unlink(missing_ok=True)

    def _result_paths(self, stem: str) -> tuple[Path, Path]:
        return self.path / "private" / f"{stem}.json", self.path / "results" / f"{stem}.json"


@contextlib.contextmanager
def open_folder(path: Path, assignment: str) -> Iterator[OutFolder]:
    """Hold the folder for this run alone, after waiting for any other run to end."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = filelock.FileLock(path / LOCK)
    try:
        held = lock.acquire(timeout=0.2)
    except filelock.Timeout:
        click.echo(f"Waiting for another run on {path} to end.", err=True)
        held = lock.acquire()
    with held:
        yield OutFolder(path, assignment)
