"""Reads what one student handed in into memory. No archive is ever extracted to disk."""

import contextlib
import errno
from collections.abc import Iterable
from pathlib import Path

from rlgrade.errors import Ungradable
from rlgrade.intake.choose import DATA_SUFFIXES
from rlgrade.intake.entries import READ_ERRORS, Entry, archive_entries, disk_entry
from rlgrade.load.notebooks import is_notebook
from rlgrade.results import Status

MAX_FILES = 5000
MAX_BYTES = 200 * 2**20
MAX_ARCHIVES = 20
MAX_ARCHIVE_DEPTH = 3
# Of a file that is neither code nor its data, only this much is read.
GLIMPSE = 4096

LITTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
INSTALLED = {"site-packages", "node_modules", "lab-runtime"}
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
ENVIRONMENT_PARTS = {
    *("bin", "lib", "lib64", "include", "share", "etc", "man", "ssl"),
    *("scripts", "library", "dlls", "conda-meta"),
}


def read_files(paths: Iterable[Path]) -> dict[str, bytes]:
    """Return every file in these files, folders and archives, by its path."""
    return read_entries(map(disk_entry, paths))


def read_entries(entries: Iterable[Entry]) -> dict[str, bytes]:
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
    return reader.files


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

    def add(self, entry: Entry, name: str, depth: int) -> None:
        self.current = name
        self._entries += 1
        _refuse_if(self._entries > MAX_FILES, f"it holds more than {MAX_FILES} files")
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
        _refuse_if(self._bytes > MAX_BYTES, f"it holds over {MAX_BYTES >> 20} MB of code and data")
        # An archive can hold two files of one name, and neither may hide the other.
        while self.files.setdefault(name, data) != data:
            name = f"again/{name}"


def _refuse_if(condition: bool, cause: str) -> None:
    if condition:
        raise Ungradable(Status.REFUSED, cause)
