"""All that the instructor's files say of each student, read before anything is graded."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.policy.deadline import Policy, read_policy
from rlgrade.policy.directory import Directory
from rlgrade.policy.grade import Grade, Lateness, Marks
from rlgrade.policy.marks import BLANKS, Cell, Cells, marks_of, read_marks
from rlgrade.policy.roster import TIME_COLUMNS
from rlgrade.policy.students import Student
from rlgrade.results import Result, Status


@dataclass(frozen=True)
class Terms:
    assignment: Assignment
    policy: Policy | None
    # A written question counts once anyone has a mark for it.
    questions: Mapping[str, float]
    marks: Mapping[str, Marks]
    lateness: Mapping[str, Lateness]
    notes: tuple[str, ...]

    def grade(self, student: Student, result: Result) -> Grade:
        marks = self.marks[student.id]
        open_ = [name for name in self.questions if name not in self.assignment.questions]
        open_ = [name for name in open_ if name not in marks.written]
        # Work that was never handed in waits for no mark.
        absent = result.status == Status.MISSING and not student.handed_in
        if absent:
            marks = dataclasses.replace(marks, written={**dict.fromkeys(open_, 0), **marks.written})
        return dataclasses.replace(
            Grade.of(result, self.assignment),
            name=student.name,
            questions=self.questions,
            marks=marks,
            lateness=self.lateness[student.id],
            unmarked=() if absent else tuple(open_),
        )


def read_terms(
    assignment: Assignment, students: Sequence[Student], policy: Path | None, sheets: Sequence[Path]
) -> Terms:
    notes: list[str] = []
    rule = read_policy(policy) if policy else None
    cells = read_marks(sheets, assignment, Directory(students), notes)
    filled = {column for own in cells.values() for column in own}
    questions = {name: question.points for name, question in assignment.questions.items()}
    questions |= {
        name: most for name, most in assignment.settings.written.items() if name in filled
    }
    marks = {s.id: marks_of(cells.get(s.id, {}), assignment, questions) for s in students}
    lateness = {s.id: _lateness(s, cells.get(s.id, {}), rule) for s in students}
    untimed = [s for s in students if s.handed_in and lateness[s.id].by is None]
    if rule and untimed:
        notes.append(
            f"Nothing says when {len(untimed)} of the submissions came in, so they have no late "
            "penalty. Give the times in a column `submitted` of the marks or the roster."
        )
    if not rule and filled & {"extension", "submitted"}:
        notes.append("Extensions and times change nothing without a deadline: give --policy.")
    return Terms(assignment, rule, questions, marks, lateness, tuple(notes))


def _lateness(student: Student, cells: Cells, policy: Policy | None) -> Lateness:
    marked = bool(student.handin and student.handin.marked_late)
    if not policy:
        return Lateness(marked=marked)
    due = cells["extension"].read(policy.extended) if "extension" in cells else policy.deadline
    if submitted := cells.get("submitted") or _recorded_time(student):
        return policy.lateness(submitted.read(policy.moment), due)
    return Lateness(due, marked=marked)


def _recorded_time(student: Student) -> Cell | None:
    handin, person = student.handin, student.person
    if handin and handin.submitted.strip():
        place = f"the time of {student.id}'s submission (a mark in `submitted` can replace it)"
        return Cell(handin.submitted, place)
    if handin and person and (time := person.row.first(*TIME_COLUMNS)) not in BLANKS:
        return Cell(time, person.row.place)
    return None
