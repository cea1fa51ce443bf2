"""Reads what one student handed in into memory. No archive is ever extracted to disk."""

import contextlib
import errno
import os
import re
from collections.abc import Iterable
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.errors import Ungradable
from rlgrade.intake.entries import READ_ERRORS, Entry, archive_entries, disk_entry, peek
from rlgrade.load.notebooks import is_notebook
from rlgrade.results import Status

MAX_FILES = 5000
MAX_BYTES = 200 * 2**20
MAX_ARCHIVES = 20
MAX_ARCHIVE_DEPTH = 3
MAX_PATH = 1000
CODE_SUFFIXES = (".py", ".py.txt", ".ipynb")
DATA_SUFFIXES = (".py", ".npy", ".npz", ".json", ".csv", ".toml", ".yaml", ".txt")
# Other files, such as figures and reports, are left out past these: each, and all together.
MAX_OTHER_FILE = 20 * 2**20
MAX_OTHER_BYTES = 100 * 2**20
LEFT_OUT = b"This file was too large to keep. It is in the download.\n"
# Enough to tell a notebook that has been renamed.
GLIMPSE = 4096

LITTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
INSTALLED = {"site-packages", "node_modules", "lab-runtime"}
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
ENVIRONMENT_PARTS = {
    *("bin", "lib", "lib64", "include", "share", "etc", "man", "ssl"),
    *("scripts", "library", "dlls", "conda-meta"),
}


def read_folder(folder: Path) -> dict[str, bytes]:
    return read_entries([disk_entry(folder)])


def read_entries(entries: Iterable[Entry]) -> dict[str, bytes]:
    """Return every file in these files, folders and archives, by its path from where all lie."""
    reader = _Reader()
    try:
        for entry in entries:
            reader.add(entry, entry.name, depth=0)
    except READ_ERRORS as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        # Without the path, which would tell the student about the instructor's machine.
        cause = getattr(error, "strerror", None) or error
        raise Ungradable(Status.UNREADABLE, f"{reader.current} cannot be read: {cause}") from error
    folders = [name.split("/")[:-1] for name in reader.files]
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071
    return {name.split("/", shared)[-1]: data for name, data in reader.files.items()}


def could_hold_code(entry: Entry) -> bool:
    if entry.kind == "folder":
        inside = own_entries(peek(entry))
        return any(each.kind == "folder" or could_hold_code(each) for each in inside)
    return entry.name.lower().endswith(CODE_SUFFIXES) or entry.is_archive or entry.kind != "file"


def definition_of(assignment: Assignment, names: Iterable[str] = ()) -> re.Pattern[str]:
    """Finds where one of these, or any question, is defined: in Python, or a notebook's JSON."""
    names = list(names or assignment.questions)
    values = [n for n in names if n in assignment.questions and n not in assignment.callables]
    ways = [rf"(?:def|class)\s+{name}\b" for name in names] + [rf"{name} *=" for name in values]
    if assignment.original:
        ways += [rf'grade_id":\s*"{re.escape(each)}"' for each in assignment.original.ids]
    return re.compile(rf"(?:^|\"|\\n)(?:{'|'.join(ways)})", re.MULTILINE)


def is_whole_submission(entry: Entry, assignment: Assignment) -> bool:
    """Whether this alone could be all that someone handed in."""
    if entry.kind != "file" or entry.is_archive:
        return could_hold_code(entry)
    try:
        return bool(definition_of(assignment).search(entry.text(2**20)))
    except READ_ERRORS:
        return False  # That is reported when it is graded.


def own_entries(entries: list[Entry]) -> list[Entry]:
    """Leave out what came along in a student's folder: litter, environments and the kit."""
    names = {entry.name for entry in entries}
    # By its parts, since some make the environment in the folder that they work in.
    environment = ENVIRONMENT_PARTS if names & ENVIRONMENT_MARKS else set()

    def came_along(entry: Entry) -> bool:
        if entry.name.startswith(".") or entry.name.lower() in environment:
            return True
        if entry.name in ("rlgrade", "rlgrade_envs", "rlgrade_tools"):
            return any(child.name == "__init__.py" for child in entry.children())
        return entry.name in LITTER or entry.name in INSTALLED

    return [entry for entry in entries if entry.kind == "escape" or not came_along(entry)]


class _Reader:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.current = ""
        self._entries = 0
        self._archives = 0
        self._bytes = 0
        self._other_bytes = 0

    def add(self, entry: Entry, name: str, depth: int) -> None:
        self.current = name
        self._entries += 1
        _refuse_if(self._entries > MAX_FILES, f"it holds more than {MAX_FILES} files")
        _refuse_if(len(name) > MAX_PATH, f"it holds a path of over {MAX_PATH} characters")
        _refuse_if(entry.kind == "link", f"{name} is a link or a device, not a file")
        _refuse_if(entry.kind == "escape", f"{name} leads outside its folder")
        if entry.kind == "folder":
            self._add_all(entry.children(), name, depth)
        elif entry.is_archive and entry.text(1):
            self._archives += 1
            _refuse_if(self._archives > MAX_ARCHIVES, f"it holds more than {MAX_ARCHIVES} archives")
            _refuse_if(depth == MAX_ARCHIVE_DEPTH, f"it nests more than {depth} archives")
            with contextlib.ExitStack() as stack:
                self._add_all(archive_entries(entry, stack), name, depth + 1)
        else:
            self._add_file(entry, name)

    def _add_all(self, entries: list[Entry], parent: str, depth: int) -> None:
        for entry in own_entries(entries):
            self.add(entry, f"{parent}/{entry.name}", depth)

    def _add_file(self, entry: Entry, name: str) -> None:
        with entry.open() as file:
            data = file.read(GLIMPSE)
            if name.lower().endswith(DATA_SUFFIXES) or is_notebook(name, data):
                data += file.read(MAX_BYTES - self._bytes + 1)
                self._bytes += len(data)
            else:
                room = max(GLIMPSE, min(MAX_OTHER_FILE, MAX_OTHER_BYTES - self._other_bytes))
                data += file.read(room + 1 - len(data))
                self._other_bytes += len(data)
                data = data if len(data) <= room else LEFT_OUT
        _refuse_if(self._bytes > MAX_BYTES, f"it holds over {MAX_BYTES >> 20} MB of code and data")
        # An archive can hold two files of one name, and neither may hide the other.
        while self.files.setdefault(name, data) != data:
            name = f"again/{name}"


def _refuse_if(condition: bool, cause: str) -> None:
    if condition:
        raise Ungradable(Status.REFUSED, cause)
