"""Tells whether anything that a verdict depends on has changed."""

import hashlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from rlgrade.course import Assignment

OUR_PACKAGES = ("rlgrade", "rlgrade_envs", "rlgrade_tools")
LIBRARIES = ("numpy", "gymnasium")
# A better handout, or another known-right solution, changes nobody's verdict.
NOT_JUDGED_WITH = ("*.md", "*.ipynb", "*.png", "*.gif", "*.svg", "*.pdf", "*.pyc")
NOT_JUDGED_IN = {"alternatives", "lab-runtime"}


def fingerprint(files: Iterable[tuple[str, bytes]], basis: str = "") -> str:
    digest = hashlib.sha256(basis.encode())
    for name, data in files:
        digest.update(f"\0{name!a}\0{len(data)}\0".encode())
        digest.update(data)
    return digest.hexdigest()[:32]


def checks_fingerprint(assignment: Assignment, seed: str) -> str:
    """Of the checks, the seed, our own code, and the versions of what that runs on."""
    versions = [sys.version, *map(importlib.metadata.version, LIBRARIES)]
    files = [*_files(assignment.public, "*"), *_files(assignment.secret, "*")]
    # The source itself, since a checkout changes without its version number.
    for spec in filter(None, map(importlib.util.find_spec, OUR_PACKAGES)):
        for folder in spec.submodule_search_locations or ():
            files += _files(Path(folder), "*.py")
    return fingerprint([*files, *assignment.provided.items()], " ".join([seed, *versions]))


def _files(folder: Path, pattern: str) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.rglob(pattern)):
        inner = path.relative_to(folder)
        aside = any(part.startswith(".") or part in NOT_JUDGED_IN for part in inner.parts)
        if not aside and not any(map(path.match, NOT_JUDGED_WITH)) and path.is_file():
            yield inner.as_posix(), path.read_bytes()
