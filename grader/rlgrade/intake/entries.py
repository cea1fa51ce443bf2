"""Files and folders, alike whether they lie on disk or in an archive."""

import contextlib
import gzip
import os
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path, PureWindowsPath
from typing import IO, Literal

from rlgrade.errors import Ungradable
from rlgrade.results import Status

ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
MAX_ARCHIVE_BYTES = 2**30
# RuntimeError is how zipfile reports a password.
READ_ERRORS = (
    *(OSError, EOFError, RuntimeError, ValueError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error),
)
UTF8_FLAG = 0x800

Kind = Literal["file", "folder", "link", "escape"]


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    # From the top of the download, for the instructor to find it.
    path: str
    kind: Kind
    open: Callable[[], IO[bytes]] = BytesIO
    children: Callable[[], list["Entry"]] = list
    on_disk: bool = False

    @property
    def is_archive(self) -> bool:
        return self.kind == "file" and self.name.lower().endswith(ARCHIVES)

    def text(self, limit: int = 2**16) -> str:
        with self.open() as file:
            return file.read(limit).decode("utf-8-sig", errors="replace")


def peek(entry: Entry) -> list[Entry]:
    """Its children, if they can be listed. If not, that is reported when it is graded."""
    try:
        return entry.children()
    except OSError:
        return []


def disk_entry(path: Path, skip: Collection[Path] = (), parent: str = "") -> Entry:
    name = os.fsencode(path.name).decode(errors="backslashreplace")
    shown = parent + name
    mode = path.lstat().st_mode
    if stat.S_ISREG(mode):
        return Entry(name, shown, "file", lambda: path.open("rb"), on_disk=True)
    if not stat.S_ISDIR(mode):
        return Entry(name, shown, "link")

    def children() -> list[Entry]:
        kept = [child for child in sorted(path.iterdir()) if not _skipped(child, skip)]
        return [disk_entry(child, skip, f"{shown}/") for child in kept]

    return Entry(name, shown, "folder", children=children)


def _skipped(path: Path, skip: Collection[Path]) -> bool:
    """Whether this is to be skipped, or is a folder that only leads to such a path."""
    if path in skip:
        return True
    leads = any(str(each).startswith(f"{path}{os.sep}") for each in skip)
    return leads and all(_skipped(child, skip) for child in path.iterdir())


@dataclass(frozen=True)
class _Member:
    parts: tuple[str, ...]
    kind: Kind
    open: Callable[[], IO[bytes]]

    @classmethod
    def named(cls, name: str, kind: Kind, open: Callable[[], IO[bytes]]) -> "_Member":
        # Windows tools write backslashes, and its paths split at both kinds of slash.
        parts = tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))
        if name.startswith(("/", "\\")) or (":" in name[:2] and PureWindowsPath(name).anchor):
            return cls((name,), "escape", open)
        if ".." in parts:
            # It stays in the folder that it tries to leave, whose owner alone is refused.
            up = parts.index("..")
            return cls((*parts[:up], "/".join(parts[up:])), "escape", open)
        return cls(parts, kind, open)


def archive_entries(archive: Entry, stack: contextlib.ExitStack) -> list[Entry]:
    """The top of a zip or tar. Its files can be read until `stack` closes."""
    file = stack.enter_context(archive.open())
    name = archive.name.lower()
    if name.endswith("gz"):
        file = _spooled(gzip.GzipFile(fileobj=file), archive, stack)
    elif not archive.on_disk:
        file = _spooled(file, archive, stack)
    if name.endswith(".zip"):
        members = _zip_members(stack.enter_context(zipfile.ZipFile(file)))
    else:
        members = _tar_members(stack.enter_context(tarfile.TarFile(fileobj=file)))
    return _level([member for member in members if member.parts], 0, f"{archive.path}/")


def _spooled(
    source: IO[bytes] | gzip.GzipFile, archive: Entry, stack: contextlib.ExitStack
) -> IO[bytes]:
    """A copy to seek in, since every step back in a compressed stream starts it again."""
    copy = stack.enter_context(tempfile.SpooledTemporaryFile(2**24))  # noqa: SIM115
    while chunk := source.read(2**20):
        if copy.tell() + len(chunk) > MAX_ARCHIVE_BYTES:
            limit = MAX_ARCHIVE_BYTES >> 20
            raise Ungradable(Status.REFUSED, f"{archive.name} is over {limit} MB")
        copy.write(chunk)
    copy.seek(0)
    return copy


def _zip_members(archive: zipfile.ZipFile) -> list[_Member]:
    def open_member(info: zipfile.ZipInfo) -> IO[bytes]:
        # With any other method, zipfile puts no bound on what one small read unpacks.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is not compressed with Deflate, as ordinary zips are")
        return archive.open(info)

    members = []
    for info in archive.infolist():
        name = info.filename
        if not info.flag_bits & UTF8_FLAG:
            # macOS and Canvas write students' names in UTF-8 without saying so.
            with contextlib.suppress(UnicodeError):
                name = name.encode("cp437").decode()
        kind: Kind = "folder" if name.endswith(("/", "\\")) else "file"
        if stat.S_ISLNK(info.external_attr >> 16):
            kind = "link"
        members.append(_Member.named(name, kind, partial(open_member, info)))
    return members


def _tar_members(archive: tarfile.TarFile) -> list[_Member]:
    def open_member(info: tarfile.TarInfo) -> IO[bytes]:
        return archive.extractfile(info) or BytesIO()

    return [
        _Member.named(
            os.fsencode(info.name).decode(errors="backslashreplace"),
            "file" if info.isfile() else "folder" if info.isdir() else "link",
            partial(open_member, info),
        )
        for info in archive
    ]


def _level(members: Sequence[_Member], depth: int, parent: str) -> list[Entry]:
    entries = []
    folders: dict[str, list[_Member]] = defaultdict(list)
    for member in members:
        if len(member.parts) <= depth:
            continue
        name = member.parts[depth]
        if len(member.parts) > depth + 1 or member.kind == "folder":
            folders[name].append(member)
        else:
            entries.append(Entry(name, parent + name, member.kind, member.open))
    for name, inside in folders.items():
        children = partial(_level, inside, depth + 1, f"{parent}{name}/")
        entries.append(Entry(name, parent + name, "folder", children=children))
    return sorted(entries, key=lambda entry: entry.name)
