"""Works out who handed in what."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.find.unpack import is_clutter


@dataclass(frozen=True)
class Handin:
    student: str
    paths: tuple[Path, ...]


def find_handins(root: Path, assignment: Assignment) -> list[Handin]:
    """Each folder, zip or loose file in `root` is a student's, named after them."""
    entries = [root] if root.is_file() else sorted(root.iterdir())
    paths = defaultdict(list)
    for entry in entries:
        if not is_clutter(entry.name) and entry.name not in assignment.provided:
            paths[entry.name if entry.is_dir() else entry.stem].append(entry)
    if not paths:
        raise UserError(f"{root} holds no submissions")
    return [Handin(student, tuple(found)) for student, found in paths.items()]
