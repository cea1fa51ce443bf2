"""Records how assignment.toml differs from the checks, for the students' kit."""

from collections.abc import Iterator

import msgspec

from rlgrade.check.suite import with_checks
from rlgrade.course import Assignment
from rlgrade.course.changes import Changes
from rlgrade.course.modules import forgetting
from rlgrade.judge.checks import HIDDEN_CHECKS, PUBLIC_CHECKS


def find_changes(assignment: Assignment) -> Changes:
    files = [assignment.public / PUBLIC_CHECKS, assignment.secret / HIDDEN_CHECKS]
    with forgetting(assignment.secret, assignment.public):
        totals = with_checks(assignment, files, lambda suite: suite.totals)
    differing = {
        name: round(totals[name], 9)
        for name, question in assignment.questions.items()
        if totals.get(name) and abs(totals[name] - question.points) > 1e-9
    }
    return Changes(1, differing, assignment.dropped, assignment.former_written)


def changes_bytes(changes: Changes) -> bytes:
    return msgspec.json.format(msgspec.json.encode(changes)) + b"\n"


def describe_changes(assignment: Assignment) -> Iterator[str]:
    for name, total in assignment.recorded.totals.items():
        points = assignment.questions[name].points
        yield f"{name}: its checks are scaled from {total:g} points to {points:g}"
    for name in assignment.dropped:
        if name in assignment.given:
            yield f"{name} is dropped. Students get its reference, since other code uses it."
        else:
            yield f"{name} is dropped and removed, since nothing uses it."
