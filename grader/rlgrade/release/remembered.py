"""Remembers the slow steps of a release that went well, so that they run again only on a change."""

import json
from pathlib import Path

from rlgrade.author.archive import Files, files_in, under
from rlgrade.course import Assignment
from rlgrade.course.seed import seed_path
from rlgrade.grade.fingerprint import checks_fingerprint, fingerprint
from rlgrade.output.files import read_if_there, write_whole
from rlgrade.release.wheels import grader_wheel

FORMAT = 1


def went_well(assignment: Assignment, step: str, inputs: Files) -> bool:
    """Whether the step last went well on these very inputs."""
    return read_if_there(_path(assignment, step)) == _record(inputs)


def remember(assignment: Assignment, step: str, inputs: Files) -> None:
    write_whole(_path(assignment, step), _record(inputs))


def course_inputs(assignment: Assignment, seed: str) -> dict[str, bytes]:
    """All that grading depends on, and what only verifying does, such as the handout."""
    inputs = {"grading": checks_fingerprint(assignment, seed).encode(), "ours": grader_wheel()[1]}
    for part in ("assignments", "solutions"):
        inputs |= under(part, files_in(assignment.course.root / part))
    return inputs


def _path(assignment: Assignment, step: str) -> Path:
    return seed_path(assignment.course).parent / "released" / f"{assignment.name}-{step}.json"


def _record(inputs: Files) -> bytes:
    stored = {"format": FORMAT, "fingerprint": fingerprint(sorted(inputs.items()))}
    return json.dumps(stored).encode()
