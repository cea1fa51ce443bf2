"""All that one run of the grader has to tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.output.digest import Digest, Line
from rlgrade.output.pages import render
from rlgrade.policy.deadline import Policy
from rlgrade.policy.grade import Grade
from rlgrade.results import Status


@dataclass(frozen=True)
class Move:
    student: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class Outcome:
    assignment: Assignment
    out: Path
    layout: str
    policy: Policy | None
    digest: Digest
    strays: tuple[str, ...]
    notes: Sequence[str]
    # What each file beyond the usual three is for, by its name.
    extras: Mapping[str, str]
    # How many submissions were run, as opposed to found unchanged.
    graded: int = 0
    # Since the last run that finished.
    moved: tuple[Move, ...] = ()

    @cached_property
    def lines(self) -> list[Line]:
        return self.digest.lines

    @property
    def grades(self) -> list[Grade]:
        return [line.grade for line in self.lines]

    @property
    def max(self) -> float:
        return self.lines[0].grade.max

    @property
    def faulty(self) -> bool:
        return any(grade.status == Status.FAULT for grade in self.grades)

    @property
    def held(self) -> list[Line]:
        return [line for line in self.lines if line.grade.held]

    @property
    def awaiting(self) -> list[Line]:
        """Those whose total still lacks a written mark."""
        return [line for line in self.lines if line.grade.awaited]

    @property
    def absent(self) -> list[Line]:
        return [line for line in self.lines if line.grade.absent]

    def report_page(self) -> str:
        return render("report.html", outcome=self, digest=self.digest)
