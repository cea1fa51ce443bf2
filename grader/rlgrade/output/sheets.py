"""grades.csv, and the blank sheet for marks."""

from collections.abc import Callable, Sequence

from rlgrade.course import Assignment
from rlgrade.policy.grade import Grade
from rlgrade.policy.marks import sheet_columns
from rlgrade.policy.students import ClassMember
from rlgrade.sheets.times import duration
from rlgrade.sheets.write import csv_bytes, points

Column = Callable[[Grade], str]


def grades_sheet(grades: Sequence[Grade]) -> bytes:
    def score(name: str) -> Column:
        return lambda grade: points(grade.scores.get(name, grade.marks.written.get(name)))

    def override(name: str) -> Column:
        return lambda grade: points(grade.marks.overrides.get(name))

    def filled(*columns: tuple[str, Column]) -> list[tuple[str, Column]]:
        return [(name, column) for name, column in columns if any(map(column, grades))]

    questions = grades[0].questions
    deadline = grades[0].lateness.due is not None
    adjustments = [
        *filled(*((f"{name} override", override(name)) for name in questions)),
        *([("penalty", _penalty)] if deadline else []),
        *filled(("extra credit", lambda grade: points(grade.marks.extra or None))),
        *filled(("override", lambda grade: points(grade.marks.override))),
    ]
    columns: list[tuple[str, Column]] = [
        ("student", lambda grade: grade.student),
        *filled(("name", lambda grade: grade.name)),
        *((name, score(name)) for name in questions),
        *([("raw", _raw)] if adjustments or any(g.held and g.scores for g in grades) else []),
        *adjustments,
        ("total", lambda grade: points(grade.total)),
        ("max", lambda grade: points(grade.max)),
        ("status", lambda grade: grade.standing),
        *filled(("late", late_text), ("unmarked", lambda grade: " ".join(grade.unmarked))),
    ]
    rows = ([column(grade) for _, column in columns] for grade in grades)
    return csv_bytes([[name for name, _ in columns], *rows])


def _raw(grade: Grade) -> str:
    return points(grade.raw)


def _penalty(grade: Grade) -> str:
    return "" if grade.earned is None else points(grade.penalty)


def late_text(grade: Grade) -> str:
    if grade.lateness.by is None:
        return "yes" if grade.lateness.marked else ""
    return duration(grade.lateness.by)


def blank_marks_sheet(students: Sequence[ClassMember], assignment: Assignment) -> bytes:
    columns = sheet_columns(assignment)
    rows = ([student.id, student.name, *[""] * len(columns)] for student in students)
    # With the byte order mark, Excel opens it as UTF-8 and saves it so too.
    return b"\xef\xbb\xbf" + csv_bytes([["student", "name", *columns], *rows])
