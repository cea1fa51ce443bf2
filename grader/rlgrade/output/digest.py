"""What a class's results come to, gathered one at a time so that none need be kept."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass, field

from rlgrade.policy.grade import Grade
from rlgrade.policy.groups import group_of
from rlgrade.policy.students import ClassMember
from rlgrade.results import Diagnosis, QuestionResult, Reason, Result

BINS = 10


@dataclass(frozen=True)
class Line:
    """One student's line in the report and in the closing table."""

    student: ClassMember
    grade: Grade
    stem: str
    # Each question that lost points, with the name of its mistake.
    failures: tuple[str, ...]
    # The folder of their files, and the files in it that were and were not taken for the work.
    work: str
    graded: tuple[str, ...]
    passed_over: tuple[str, ...]

    @property
    def losses(self) -> list[str]:
        """Each written question that lost points."""
        marks, most = self.grade.marks.written, self.grade.written
        lost = [name for name in marks if marks[name] < most[name] and not self.grade.absent]
        return [f"{name} ({marks[name]:g} of {most[name]:g})" for name in lost]


@dataclass
class CheckTally:
    title: str
    hidden: bool
    passed: int = 0
    run: int = 0


@dataclass
class Group:
    """Students whose code for a question went wrong in the same way."""

    name: str
    question: str
    mistake: Diagnosis | None
    # The title of each failed check, and why it failed.
    failed: tuple[tuple[str, Reason | None], ...]
    lines: list[Line] = field(default_factory=list)
    lost: float = 0
    # The message of the first failed check, by student.
    messages: dict[str, str] = field(default_factory=dict)

    @property
    def example(self) -> str:
        """The commonest message."""
        return statistics.mode(sorted(self.messages.values())) if self.messages else ""


@dataclass(frozen=True)
class Bin:
    label: str
    count: int


class Digest:
    def __init__(self) -> None:
        self.checks: dict[str, dict[str, CheckTally]] = defaultdict(dict)
        self._lines: list[Line] = []
        self._groups: dict[str, Group] = {}
        self._copies: dict[str, list[Line]] = defaultdict(list)

    def add(
        self,
        student: ClassMember,
        grade: Grade,
        stem: str,
        work: str,
        result: Result,
        code: str = "",
    ) -> None:
        """`code` is a fingerprint of the files that were graded."""
        failed = [question for question in result.questions if not question.passed]
        failures = tuple(f"{q.name} ({q.mistake.name})" if q.mistake else q.name for q in failed)
        line = Line(student, grade, stem, failures, work, result.graded, result.passed_over)
        self._lines.append(line)
        checks = (check for question in result.questions for check in question.checks)
        # Stubs that were handed in untouched are alike for a plain reason.
        if code and any(check.reason != Reason.UNFINISHED for check in checks):
            self._copies[code].append(line)
        for question in result.questions:
            for check in question.checks:
                blank = CheckTally(check.title, check.hidden)
                tally = self.checks[question.name].setdefault(check.id, blank)
                tally.run += 1
                tally.passed += check.passed
        for question in failed:
            self._add_to_group(question, line)

    def _add_to_group(self, question: QuestionResult, line: Line) -> None:
        missed = [check for check in question.checks if not check.passed]
        failed = tuple(dict.fromkeys((check.title, check.reason) for check in missed))
        name = group_of(question)
        group = self._groups.setdefault(name, Group(name, question.name, question.mistake, failed))
        group.lines.append(line)
        group.lost += question.max - question.score
        if not question.mistake:
            group.messages[line.grade.student] = (missed[0].detail or missed[0].message)[:300]

    @property
    def lines(self) -> list[Line]:
        return sorted(self._lines, key=_by_student)

    def groups(self, named: bool) -> list[Group]:
        """The groups with a named mistake, or those without, largest first."""
        groups = [group for group in self._groups.values() if bool(group.mistake) == named]
        for group in groups:
            group.lines.sort(key=_by_student)
        return sorted(groups, key=lambda g: (-len(g.lines), g.question, _by_student(g.lines[0])))

    @property
    def group_names(self) -> set[str]:
        return set(self._groups)

    @property
    def identical(self) -> list[list[Line]]:
        """The students who share their code to the byte, unless they handed it in together."""
        sets = [
            sorted(lines, key=_by_student)
            for lines in self._copies.values()
            if len({line.student.handin for line in lines}) > 1
        ]
        return sorted(sets, key=lambda lines: (-len(lines), _by_student(lines[0])))

    @property
    def totals(self) -> list[float]:
        """Of those who handed something in."""
        totals = (line.grade.total for line in self._lines if not line.grade.absent)
        return sorted(total for total in totals if total is not None)

    @property
    def averages(self) -> tuple[float, float]:
        """The mean and the median."""
        totals = self.totals
        return round(statistics.fmean(totals), 1), round(statistics.median(totals), 1)

    def histogram(self, most: float) -> list[Bin]:
        """Full marks have a bar of their own."""
        counts = [0] * (BINS + 1)
        for total in self.totals:
            counts[min(BINS, math.floor(BINS * total / most + 1e-9))] += 1
        labels = [f"{most * step / BINS:.3g}+" for step in range(BINS)] + [f"{most:g}"]
        return [Bin(label, count) for label, count in zip(labels, counts, strict=True)]


def _by_student(line: Line) -> str:
    return line.grade.student
