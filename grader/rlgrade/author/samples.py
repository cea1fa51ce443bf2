"""Submissions whose right score is known: the reference, its stubs, alternatives and mistakes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from rlgrade.course import Assignment
from rlgrade.course.modules import forgetting
from rlgrade.course.stubs import make_stub
from rlgrade.explain.variants import alternatives, completed, encoded, forms, read_mistakes
from rlgrade.grade.job import Job
from rlgrade.mistakes import Mistake


@dataclass(frozen=True)
class Sample:
    name: str
    kind: Literal["right", "stub", "wrong"]
    files: Mapping[str, str]
    mistake: Mistake | None = None
    # The questions to grade it on, if not all.
    only: tuple[str, ...] = ()

    def job(self, seed: str) -> Job:
        return Job(self.name, encoded(self.files), seed, self.only, names_only=True)


def stubs(assignment: Assignment) -> dict[str, str]:
    assignment.definitions  # noqa: B018  (a syntax error is reported here)
    return {
        name: make_stub(text, str(assignment.secret / name))
        for name, text in assignment.reference.items()
    }


def samples(assignment: Assignment) -> Iterator[Sample]:
    with forgetting(assignment.secret, assignment.public):
        mistakes = read_mistakes(assignment)
    yield Sample("reference", "right", assignment.reference)
    yield Sample("stubs", "stub", stubs(assignment))
    styles = alternatives(assignment)
    for style, files in styles.items():
        yield Sample(f"alternative-{style}", "right", completed(assignment, files))
    # A question's first mistake shows whether its bugs cost any question that does not declare it.
    affected: dict[str, tuple[str, ...]] = {}
    for mistake in mistakes:
        question = mistake.question
        users = [name for name in assignment.questions if question in assignment.helpers(name)]
        for name, files in forms(assignment, mistake, styles):
            yield Sample(name, "wrong", files, mistake, affected.get(question, ()))
            affected[question] = (question, *users)
