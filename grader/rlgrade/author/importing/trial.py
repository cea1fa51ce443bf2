"""Tries the ways to run each test on the notebook's own solutions, as grading would."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from rlgrade.author.importing.ways import Way
from rlgrade.course.stubs import make_stub
from rlgrade.errors import Failure
from rlgrade.grade.grader import Grader
from rlgrade.judge.cells.run import run_cell
from rlgrade.judge.student import Student
from rlgrade.sandbox.remote import RemoteRunner

MAX_SECONDS = 60


@dataclass(frozen=True)
class Finding:
    # The first way in which the solutions pass, if there is one.
    way: Way | None
    seconds: float = 0
    # Why the way before that one failed.
    failure: str = ""
    passes_blank: bool = False


@dataclass(frozen=True)
class Trial:
    """A task for a pool. Each test is its grade_id and its ways."""

    tests: Sequence[tuple[str, Sequence[Way]]]
    # The solutions as they are read from a student's notebook.
    handed_in: str

    def __call__(self, grader: Grader) -> list[Finding]:
        reference = grader.assignment.reference
        stubs = {file: make_stub(text, file).encode() for file, text in reference.items()}
        notebook = dict.fromkeys(reference, self.handed_in.encode())
        with grader.open(stubs) as blank, grader.open(notebook) as solved:
            return [_try(grader, solved, blank, grade_id, ways) for grade_id, ways in self.tests]


def _try(
    grader: Grader, solved: RemoteRunner, blank: RemoteRunner, grade_id: str, ways: Sequence[Way]
) -> Finding:
    def failure_of(runner: RemoteRunner, way: Way) -> str:
        try:
            with Student(runner, MAX_SECONDS, 0) as student:
                run_cell(student, grade_id, **asdict(way), folder=grader.assignment.public)
        except Failure as error:
            return str(error).partition("\n")[0]
        return ""

    # Loading is no part of a test's time.
    failure_of(grader.reference, Way("pass"))
    failure = ""
    for way in ways:
        started = time.monotonic()
        new = failure_of(grader.reference, way)
        seconds = time.monotonic() - started
        if not (new := new or failure_of(solved, way)):
            return Finding(way, seconds, failure, not failure_of(blank, way))
        failure = new
    return Finding(None, failure=failure)
