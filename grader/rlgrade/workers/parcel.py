"""An assignment's files, for a worker that has no file system in common with us."""

from dataclasses import dataclass, replace
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.sandbox.settings import Sandbox


@dataclass(frozen=True)
class Parcel:
    name: str
    files: dict[str, bytes]

    @classmethod
    def of(cls, assignment: Assignment) -> "Parcel":
        """With all of solutions/, since a check may import from anywhere in it."""
        root = assignment.course.root
        paths = [*assignment.public.rglob("*"), *assignment.secret.parent.rglob("*")]
        kept = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
        return cls(assignment.name, {p.relative_to(root).as_posix(): p.read_bytes() for p in kept})

    def unpack(self, root: Path, sandbox: Sandbox) -> tuple[Assignment, Sandbox]:
        """Write the files. Return the assignment there, and a sandbox that keeps it secret."""
        for name, data in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        assignment = Assignment.read(root / "assignments" / self.name)
        return assignment, replace(sandbox, secrets=(*sandbox.secrets, root))
