"""Writes a file whole or not at all, under a name that any file system takes."""

import contextlib
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

DRAFT = ".draft-"
UNSAFE = re.compile(
    r"""[<>:"/\\|?*]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))""", re.IGNORECASE
)


def safe_name(name: str, distinct: bool = False, ending: bool = True) -> str:
    """Return `name`, or if it is unsafe or must be `distinct`, a form of it with a hash.

    With `ending`, the hash goes before the name's ending.
    """
    encoding = sys.getfilesystemencoding()
    safe = "".join(char if char.isprintable() else "_" for char in UNSAFE.sub("_", name))
    safe = safe.encode(encoding, "ignore")[:150].decode(encoding, "ignore")
    if safe == name and not distinct:
        return name
    suffix = "".join(re.findall(r"\.[A-Za-z0-9]{1,8}$", name)) if ending else ""
    digest = hashlib.sha256(f"\0{name!a}\0{0}\0".encode()).hexdigest()[:8]
    return f"{safe.removesuffix(suffix)}-{digest}{suffix}"


def draft_in(folder: Path) -> Path:
    """A name for what is being written. The next run removes any that a killed one left."""
    return folder / (DRAFT + os.urandom(8).hex())


@contextlib.contextmanager
def writing_whole(path: Path) -> Iterator[IO[bytes]]:
    """Yield a draft, which takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_in(path.parent)
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with writing_whole(path) as file:
        file.write(data)


def read_if_there(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def write_if_changed(path: Path, data: bytes) -> None:
    if read_if_there(path) != data:
        write_whole(path, data)
