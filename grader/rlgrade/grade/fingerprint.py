"""Tells whether anything that a result depends on has changed."""

import hashlib
import importlib.metadata
import importlib.util
import os
import site
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from rlgrade.course import Assignment

OUR_PACKAGES = ("rlgrade", "rlgrade_envs", "rlgrade_tools")
LIBRARIES = ("numpy", "gymnasium")
# A better handout or rubric changes nobody's result.
NOT_GRADED_WITH = (".md", ".ipynb", ".png", ".gif", ".svg", ".pdf", ".pyc", "rubric.toml")
NOT_GRADED_IN = {"lab-runtime", "__pycache__"}


def fingerprint(files: Iterable[tuple[str, bytes]], basis: str = "") -> str:
    digest = hashlib.sha256(basis.encode(errors="replace"))
    for name, data in files:
        digest.update(f"\0{name!a}\0{len(data)}\0".encode())
        digest.update(data)
    return digest.hexdigest()[:32]


def software_fingerprint() -> str:
    """Of our own code, and the versions of what that runs on."""
    files: list[tuple[str, bytes]] = []
    # The source itself, since a checkout changes without its version number.
    for spec in filter(None, map(importlib.util.find_spec, OUR_PACKAGES)):
        for folder in spec.submodule_search_locations or ():
            files += (file for file in _files(Path(folder)) if file[0].endswith(".py"))
    return fingerprint(files, " ".join([sys.version, *map(importlib.metadata.version, LIBRARIES)]))


def checks_fingerprint(assignment: Assignment, seed: str) -> str:
    """Of the seed, the whole course, since a check may import from anywhere in it, and of all
    that is installed, since a student may."""
    root = assignment.course.root
    files = [*_files(root / "assignments"), *_files(root / "solutions")]
    files += [(path.name, path.read_bytes()) for path in sorted(root.glob("*.py"))]
    basis = [assignment.name, seed, software_fingerprint(), *_installed()]
    return fingerprint([*files, *assignment.provided.items()], " ".join(basis))


def _installed() -> Iterator[str]:
    """The names of modules, and of the folders that give their versions."""
    extra = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    for folder in map(
        Path, filter(None, [*site.getsitepackages(), site.getusersitepackages(), *extra])
    ):
        if folder.is_dir():
            yield from sorted(
                path.name for path in folder.glob("[!.]*") if path.name != "__pycache__"
            )


def _files(folder: Path) -> Iterator[tuple[str, bytes]]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and name not in NOT_GRADED_IN
        )
        for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
            if not path.name.endswith(NOT_GRADED_WITH) and path.is_file():
                yield path.relative_to(folder).as_posix(), path.read_bytes()
