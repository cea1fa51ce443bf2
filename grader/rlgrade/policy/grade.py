"""A student's grade: the checks' scores, the instructor's marks and the penalty, kept apart."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from rlgrade.course import Assignment
from rlgrade.results import Result, Status


@dataclass(frozen=True)
class Marks:
    """What the instructor entered for one student."""

    written: Mapping[str, float] = field(default_factory=dict)
    # In place of the checks' score, by question.
    overrides: Mapping[str, float] = field(default_factory=dict)
    # In place of the total, penalty and all.
    override: float | None = None
    # By question, and under "" for the whole submission.
    comments: Mapping[str, str] = field(default_factory=dict)
    # Added after the penalty.
    extra: float = 0


@dataclass(frozen=True)
class Lateness:
    due: datetime | None = None
    # None if there is no deadline, or nothing says when the work came in.
    by: timedelta | None = None
    percent: float = 0
    of_max: bool = False
    # The platform calls it late, by its own deadline.
    marked: bool = False


@dataclass(frozen=True)
class Grade:
    student: str
    status: Status
    detail: str
    # The points of each question that counts, code questions first.
    questions: Mapping[str, float]
    # What the checks gave. Empty if they could not be run.
    scores: Mapping[str, float]
    name: str = ""
    marks: Marks = field(default_factory=Marks)
    lateness: Lateness = field(default_factory=Lateness)
    # Written questions that await a mark.
    unmarked: tuple[str, ...] = ()
    # Why the checks' score may not be the one that this student deserves.
    doubts: tuple[str, ...] = ()
    # A person has seen those doubts, and lets the score stand.
    accepted: bool = False

    @classmethod
    def of(cls, result: Result, assignment: Assignment) -> "Grade":
        """The grade that the checks alone give."""
        questions = {name: question.points for name, question in assignment.questions.items()}
        scores = dict.fromkeys(questions, 0.0) if result.status.scored else {}
        scores |= {question.name: question.score for question in result.questions}
        doubts = result.doubts
        if not result.status.scored:
            doubts = (f"{result.status}: {result.detail}", *doubts)
        return cls(result.student, result.status, result.detail, questions, scores, doubts=doubts)

    @property
    def held(self) -> bool:
        """Whether it waits for a person, and so goes into no upload."""
        return bool(self.doubts) and not self.accepted and self.marks.override is None

    @property
    def absent(self) -> bool:
        return self.status == Status.MISSING and not self.doubts

    @property
    def standing(self) -> str:
        return "held" if self.held and self.status.scored else self.status

    @property
    def label(self) -> str:
        return f"{self.name} ({self.student})" if self.name else self.student

    @property
    def max(self) -> float:
        return sum(self.questions.values())

    def counted(self, question: str) -> float | None:
        """What a question adds to the total."""
        sources = (self.marks.overrides, self.marks.written, self.scores)
        return next((source[question] for source in sources if question in source), None)

    @property
    def raw(self) -> float | None:
        """The checks' scores and the written marks, before any override or penalty."""
        return sum([*self.scores.values(), *self.marks.written.values()]) if self.scores else None

    @property
    def earned(self) -> float | None:
        """The same with the overrides of single questions."""
        counted = [self.counted(name) for name in self.questions if name not in self.unmarked]
        return None if None in counted else sum(score or 0 for score in counted)

    @property
    def penalty(self) -> float:
        earned = self.earned or 0
        base = self.max if self.lateness.of_max else earned
        return min(earned, round(base * self.lateness.percent / 100, 4))

    @property
    def total(self) -> float | None:
        if self.marks.override is not None:
            return self.marks.override
        earned = self.earned
        if earned is None or self.held:
            return None
        return round(earned - self.penalty + self.marks.extra, 4)

    @property
    def final(self) -> float | None:
        """The total, once it waits for no mark."""
        return None if self.unmarked and self.marks.override is None else self.total
