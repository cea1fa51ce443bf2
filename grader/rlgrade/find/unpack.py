"""Reads what one student handed in into memory. Nothing is ever extracted to disk."""

import io
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from rlgrade.errors import Ungradable
from rlgrade.results import Status

MAX_FILES = 5000
MAX_BYTES = 200 * 2**20
MAX_ARCHIVE_DEPTH = 3
CLUTTER = {"__MACOSX", "__pycache__", "venv", "site-packages", "Thumbs.db", "desktop.ini"}


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in CLUTTER


def read_files(paths: Iterable[Path]) -> dict[str, bytes]:
    """Return every file in these files, folders and zips, by its path."""
    reader = _Reader()
    try:
        for path in paths:
            reader.add_path(path, path.name)
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        # RuntimeError is how zipfile reports a password or an unknown compression.
        raise Ungradable(Status.UNREADABLE, f"{reader.current} cannot be read: {error}") from error
    return reader.files


class _Reader:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.current = ""
        self._entries = 0
        self._bytes = 0

    def add_path(self, path: Path, name: str) -> None:
        self._count(name)
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            raise Ungradable(Status.REFUSED, f"{name} is a link or a device, not a file")
        if path.is_file():
            self._add_file(name, lambda: path.open("rb"), depth=0)
            return
        for child in sorted(path.iterdir()):
            if not is_clutter(child.name):
                self.add_path(child, f"{name}/{child.name}")

    def _add_file(self, name: str, open_file: Callable[[], IO[bytes]], depth: int) -> None:
        with open_file() as file:
            data = file.read(MAX_BYTES - self._bytes + 1)
        self._bytes += len(data)
        if self._bytes > MAX_BYTES:
            raise Ungradable(Status.REFUSED, f"it holds more than {MAX_BYTES >> 20} MB")
        if name.lower().endswith(".zip") and data:
            self._add_archive(name, data, depth + 1)
        else:
            self.files[name] = data

    def _add_archive(self, name: str, data: bytes, depth: int) -> None:
        if depth > MAX_ARCHIVE_DEPTH:
            raise Ungradable(Status.REFUSED, f"it nests more than {MAX_ARCHIVE_DEPTH} zips")
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                inner = PurePosixPath(member.filename.replace("\\", "/"))
                if inner.is_absolute() or ".." in inner.parts:
                    raise Ungradable(Status.REFUSED, f"{name} holds {inner}, outside its folder")
                if member.is_dir() or any(map(is_clutter, inner.parts)):
                    continue
                self._count(f"{name}/{inner}")
                if stat.S_ISLNK(member.external_attr >> 16):
                    raise Ungradable(Status.REFUSED, f"{name} holds the link {inner}")
                self._add_file(f"{name}/{inner}", partial(archive.open, member), depth)

    def _count(self, name: str) -> None:
        self.current = name
        self._entries += 1
        if self._entries > MAX_FILES:
            raise Ungradable(Status.REFUSED, f"it holds more than {MAX_FILES} files")
