"""A student's grade: the checks' scores, the instructor's marks and the penalty, kept apart."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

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
    # The questions whose override is that of all who made the same mistake.
    grouped: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Lateness:
    due: datetime | None = None
    # None if there is no deadline, or nothing says when the work came in.
    by: timedelta | None = None
    percent: float = 0
    of_max: bool = False
    # The platform calls it late, by its own deadline.
    marked: bool = False
    # It came past the platform, as late work does.
    by_hand: bool = False
    # The late rule, in words.
    rule: str = ""

    @property
    def submitted(self) -> datetime | None:
        """When late work came in, in the deadline's zone."""
        if not (self.due and self.by):
            return None
        return (self.due.astimezone(UTC) + self.by).astimezone(self.due.tzinfo)

    @property
    def in_doubt(self) -> bool:
        return bool(self.due) and self.by is None and (self.marked or self.by_hand)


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
    # The points of every written question, even of one that does not count yet.
    written: Mapping[str, float] = field(default_factory=dict)
    # Written questions that count, and await a mark.
    unmarked: tuple[str, ...] = ()
    # Why the checks' score may not be the one that this student deserves.
    doubts: tuple[str, ...] = ()
    # A person has seen those doubts, and lets the score stand.
    accepted: bool = False
    # Marks that disagree, or were given to earlier work. No override settles these.
    to_confirm: tuple[str, ...] = ()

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
        return bool(self.causes)

    @property
    def causes(self) -> tuple[str, ...]:
        """Why it is held."""
        settled = self.accepted or self.marks.override is not None
        return (*(() if settled else self.doubts), *self.to_confirm)

    @property
    def awaited(self) -> dict[str, float]:
        """The points of the written questions whose marks will change the total."""
        if self.absent or self.marks.override is not None:
            return {}
        return {name: most for name, most in self.written.items() if name not in self.marks.written}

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
        if self.held:
            return None
        if self.marks.override is not None:
            return self.marks.override
        if (earned := self.earned) is None:
            return None
        return round(earned - self.penalty + self.marks.extra, 4)

    @property
    def final(self) -> float | None:
        """The total, once it waits for no mark."""
        return None if self.unmarked and self.marks.override is None else self.total
