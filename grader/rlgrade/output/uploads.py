"""Grades and feedback in the forms that Canvas and Moodle import."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rlgrade.errors import UserError
from rlgrade.output.files import writing_whole
from rlgrade.output.pages import points
from rlgrade.output.sheets import csv_bytes
from rlgrade.platforms.layouts import Layout
from rlgrade.policy.grade import Grade
from rlgrade.policy.marks import read_score
from rlgrade.policy.students import Student, platform_number

Graded = tuple[Student, Grade]


@dataclass(frozen=True)
class Upload:
    platform: Layout
    data: bytes
    # Students with no final score or no id there. A blank could erase a grade typed in by hand.
    left_out: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.platform.lower()}.csv"


def uploads(graded: Sequence[Graded], layout: Layout, title: str) -> Iterator[Upload]:
    """A sheet for each platform that the download or the roster came from."""
    for platform in (Layout.CANVAS, Layout.MOODLE):
        numbers = {student: _number(student, platform, layout) for student, _ in graded}
        if any(numbers.values()):
            ready = [(s, grade) for s, grade in graded if numbers[s] and grade.final is not None]
            if platform == Layout.CANVAS:
                rows = _canvas_header(title, graded[0][1].max)
                rows += [_canvas_row(s, numbers[s], grade) for s, grade in ready]
            else:
                rows = [["Identifier", "Full name", "Grade", "Last modified (grade)"]]
                rows += [_moodle_row(s, numbers[s], grade) for s, grade in ready]
            left_out = {grade.student for _, grade in graded} - {s.id for s, _ in ready}
            yield Upload(platform, csv_bytes(rows), tuple(sorted(left_out)))


def _cell(student: Student, column: str) -> str:
    return student.person.row.first(column) if student.person else ""


def _number(student: Student, platform: Layout, layout: Layout) -> str:
    """The student's id on this platform, if it is known."""
    handin, person = student.handin, student.person
    if layout == platform and handin and handin.numbered:
        return handin.student
    return platform_number(person, platform) if person else ""


def _canvas_header(title: str, most: float) -> list[list[str]]:
    return [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title],
        ["Points Possible", "", "", "", "", points(most)],
    ]


def _canvas_row(student: Student, number: str, grade: Grade) -> list[str]:
    copied = (_cell(student, column) for column in ("sisuserid", "sisloginid", "section"))
    return [student.name or student.id, number, *copied, points(grade.final)]


def _moodle_row(student: Student, number: str, grade: Grade) -> list[str]:
    score = grade.final or 0
    if student.person and (most := _cell(student, "maximumgrade")):
        # Moodle refuses a grade above the maximum that is set there.
        try:
            score *= read_score(most, 10_000) / grade.max
        except ValueError as error:
            raise UserError(f"{student.person.row.place}, Maximum Grade: {error}") from error
    modified = _cell(student, "lastmodifiedgrade") or "-"
    return [f"Participant {number}", student.name, points(score), modified]


def write_feedback_zip(path: Path, pages: Sequence[tuple[str, Path]]) -> None:
    with writing_whole(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, page in pages:
            archive.writestr(zipfile.ZipInfo(name), page.read_bytes(), zipfile.ZIP_DEFLATED, 1)
