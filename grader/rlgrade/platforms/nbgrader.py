"""nbgrader: the folder submitted/. release/nbgrader_gradebook.py writes to its gradebook."""

from collections.abc import Sequence

from rlgrade.course import Assignment
from rlgrade.intake.entries import Entry, peek
from rlgrade.platforms.base import Download, Handin, Platform

STAMP = "timestamp.txt"


class Nbgrader(Platform):
    name = "nbgrader"
    distinctive = False

    def read(
        self, entries: Sequence[Entry], folder: str, assignment: Assignment, stated: bool
    ) -> Download | None:
        work = {
            student.name: [e for e in peek(student) if _holds_work(e, assignment)]
            for student in entries
            if student.kind == "folder"
        }
        stamps = {
            student: child.text()
            for student, own in work.items()
            for entry in own
            for child in peek(entry)
            if child.name == STAMP and child.kind == "file"
        }
        likely = stated or folder == "submitted" or 2 * len(stamps) > len(work)
        if not (likely and any(work.values())):
            return None
        handins = {
            Handin(self.name, student, submitted=stamps.get(student, "")): own
            for student, own in work.items()
        }
        return Download(self.name, handins, [e for e in entries if e.kind != "folder"])


def _holds_work(entry: Entry, assignment: Assignment) -> bool:
    """An imported assignment is named after its notebook, and not after that one's folder."""
    if entry.name.lower() == assignment.name.lower():
        return True
    original = assignment.original
    return bool(original and entry.kind == "folder" and entry.name == original.folder)


PLATFORM = Nbgrader()
