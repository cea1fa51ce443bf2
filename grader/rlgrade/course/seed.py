"""The course seed, from which every hidden case derives."""

import contextlib
import hashlib
import os
import secrets
import tempfile
from pathlib import Path

from rlgrade.course import Course, read_text
from rlgrade.errors import UserError

PUBLIC_SEED = "public"


def seed_path(course: Course) -> Path:
    return course.root / ".rlgrade" / "seed"


def fresh_seed() -> str:
    return secrets.token_hex(16)


def course_seed(course: Course) -> str:
    """Return the course's seed. It is made on first use, in a folder that git ignores."""
    path = seed_path(course)
    if not path.exists():
        path.parent.mkdir(mode=0o700, exist_ok=True)
        (path.parent / ".gitignore").write_text("*\n")
        # A link appears whole or not at all, and of two first runs only one makes it.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "seed")
            draft.write_text(fresh_seed() + "\n")
            with contextlib.suppress(FileExistsError):
                os.link(draft, path)
    seed = read_text(path).strip()
    if not seed:
        raise UserError(f"{path} is empty. Restore it, or delete it to get new hidden cases.")
    return seed


def derive(seed: str, label: str) -> int:
    """Return a 128-bit number from which the seed cannot be recovered.

    Student code can read the state of any generator that it is given.
    """
    return int.from_bytes(hashlib.sha256(f"{seed}\0{label}".encode()).digest()[:16])


def seed_id(seed: str) -> str:
    return f"{derive(seed, 'name of the seed'):032x}"[:12]
