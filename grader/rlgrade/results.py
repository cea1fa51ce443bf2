"""What grading finds out. A student may see all that `for_student` leaves."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    INCOMPLETE = "incomplete"
    EMPTY = "empty"
    MISSING = "missing"
    AMBIGUOUS = "ambiguous"
    UNREADABLE = "unreadable"
    REFUSED = "refused"
    FAULT = "grader fault"

    @property
    def scored(self) -> bool:
        """Whether there is a score. If not, a person has to decide, and a zero would be a guess."""
        return self in (Status.OK, Status.INCOMPLETE, Status.EMPTY, Status.MISSING)


class Reason(StrEnum):
    """Why a check failed, in words that are safe to show for a hidden one."""

    WRONG = "gave a wrong result"
    FORM = "returned something of the wrong type or shape"
    CHANGED = "changed an argument"
    UNFINISHED = "is not written yet"
    UNDEFINED = "is not defined"
    RAISED = "raised an exception"
    TIME = "ran out of time"
    MEMORY = "ran out of memory"
    RESOURCES = "used too much disk or too many threads"
    CRASH = "ended or crashed the process"
    BROKEN = "could not be run, through no fault of your code"
    NOT_RUN = "was not run, since this question had already run out of time"


@dataclass(frozen=True)
class Note:
    """A remark on a line of the student's file, made while loading it."""

    file: str
    line: int
    source: str
    text: str


@dataclass(frozen=True)
class Comparison:
    """The student's numbers beside the expected ones, flattened, for a picture."""

    what: str
    axes: tuple[str, ...]
    shape: tuple[int, ...]
    given: tuple[float, ...]
    expected: tuple[float, ...]
    wrong: tuple[bool, ...]


@dataclass(frozen=True)
class CheckResult:
    id: str
    title: str
    hidden: bool
    points: float
    passed: bool
    reason: Reason | None = None
    message: str = ""
    comparison: Comparison | None = None
    # Passed only with the reference in place of the question's failed helpers.
    helped: bool = False
    # For the instructor: why a hidden check failed, in full.
    detail: str = ""
    # The part of its points that it earned although it failed.
    share: float = 0

    @property
    def score(self) -> float:
        return self.points if self.passed else self.points * self.share


@dataclass(frozen=True)
class Diagnosis:
    name: str
    title: str
    hint: str


@dataclass(frozen=True)
class Where:
    """A line of the student's own. In a notebook, `line` counts from the top of `cell`."""

    file: str
    line: int
    source: str
    cell: int | None = None

    @property
    def place(self) -> str:
        cell = "" if self.cell is None else f", cell {self.cell}"
        return f"{self.file}{cell}, line {self.line}"


@dataclass(frozen=True)
class Example:
    """A case that the student's code fails, made from a public seed. Values are Python text."""

    # The title of the check that it comes from, and that check's message.
    check: str
    message: str
    # The function that was called, and its arguments by name. Empty if no one call shows the bug.
    function: str = ""
    inputs: tuple[tuple[str, str], ...] = ()
    given: str = ""
    expected: str = ""


@dataclass(frozen=True)
class QuestionResult:
    name: str
    checks: tuple[CheckResult, ...]
    mistake: Diagnosis | None = None
    failed_helpers: tuple[str, ...] = ()
    # Where a small edit makes every check pass, and for the instructor, that edit.
    where: Where | None = None
    edit: str = ""
    example: Example | None = None

    @property
    def score(self) -> float:
        return _added(check.score for check in self.checks)

    @property
    def max(self) -> float:
        return _added(check.points for check in self.checks)

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


@dataclass(frozen=True)
class Result:
    """The verdict on one submission. It has no questions if no code was run."""

    student: str
    status: Status
    detail: str = ""
    questions: tuple[QuestionResult, ...] = ()
    notes: tuple[Note, ...] = ()
    # Names the course seed without revealing it.
    seed_id: str = ""
    # Why lost points may not be the student's fault. A person has to decide.
    doubts: tuple[str, ...] = ()
    # The paths of the files that were graded, and of other candidates.
    graded: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()

    @property
    def total(self) -> float:
        return _added(question.score for question in self.questions)

    @property
    def passed(self) -> bool:
        return self.status == Status.OK and all(question.passed for question in self.questions)

    @property
    def held(self) -> bool:
        """Whether its score has to wait for a person."""
        return bool(self.doubts) or not self.status.scored


def _added(points: Iterable[float]) -> float:
    """Rounded, so that scaled checks add up to their question's points exactly."""
    return round(sum(points), 9)


def for_student(result: Result) -> Result:
    """The result without what only the instructor may see."""
    if result.status == Status.FAULT:
        return replace(result, detail="the grader failed, through no fault of yours")
    questions = (
        replace(question, edit="", checks=tuple(replace(c, detail="") for c in question.checks))
        for question in result.questions
    )
    return replace(result, questions=tuple(questions))
