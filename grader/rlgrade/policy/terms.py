"""All that the instructor's files say of each student, read before anything is graded."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.platforms import platforms
from rlgrade.platforms.base import Platform, Roster
from rlgrade.platforms.roster import TIME_COLUMNS
from rlgrade.policy.deadline import Policy, read_policy
from rlgrade.policy.directory import Directory
from rlgrade.policy.grade import Grade, Lateness, Marks
from rlgrade.policy.marks import BLANKS, Cell, Cells, marks_of, read_marks
from rlgrade.policy.students import Student
from rlgrade.results import Result
from rlgrade.sheets.times import read_span

UNTIMED = "marked late by the platform, which does not say by how much: give it under `submitted`"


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
        grade = Grade.of(result, self.assignment)
        marks, lateness = self.marks[student.id], self.lateness[student.id]
        # Doubts about the code end when a person has scored each question that lost points.
        lost = self.assignment.questions.keys() - {q.name for q in result.questions if q.passed}
        doubts = [] if lost and lost <= marks.overrides.keys() else list(grade.doubts)
        doubts += [student.doubt] if student.doubt else []
        doubts += [UNTIMED] if lateness.marked and lateness.due and lateness.by is None else []
        grade = dataclasses.replace(grade, doubts=tuple(doubts))

        written = [name for name in self.questions if name not in self.assignment.questions]
        unmarked = [name for name in written if name not in marks.written]
        # Work that was never handed in waits for no mark.
        if grade.absent:
            zeros = dict.fromkeys(unmarked, 0)
            marks, unmarked = dataclasses.replace(marks, written={**zeros, **marks.written}), []
        return dataclasses.replace(
            grade,
            name=student.name,
            questions=self.questions,
            marks=marks,
            lateness=lateness,
            unmarked=tuple(unmarked),
        )


def read_terms(
    assignment: Assignment,
    students: Sequence[Student],
    roster: Roster | None,
    policy: Path | None,
    sheets: Sequence[Path],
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
    platform = platforms().get(roster.platform if roster else "", Platform())
    lateness = {s.id: _lateness(s, cells.get(s.id, {}), rule, platform) for s in students}
    untimed = [s for s in students if s.handin and lateness[s.id].by is None]
    if rule and untimed:
        notes.append(
            f"Nothing says when {len(untimed)} of the submissions came in, so they have no late "
            "penalty. Give the times in a column `submitted` of the marks or the roster."
        )
    if not rule and filled & {"extension", "submitted"}:
        notes.append("Extensions and times change nothing without a deadline: give --policy.")
    return Terms(assignment, rule, questions, marks, lateness, tuple(notes))


def _lateness(
    student: Student, cells: Cells, policy: Policy | None, platform: Platform
) -> Lateness:
    handin, person = student.handin, student.person
    marked = bool(handin and handin.marked_late)
    if not policy:
        return Lateness(marked=marked)
    extensions = [cells["extension"]] if "extension" in cells else []
    if person and (granted := platform.extension(person)):
        extensions.append(Cell(granted, f"{person.row.place}, the extension"))
    due = max((cell.read(policy.extended) for cell in extensions), default=policy.deadline)
    if submitted := cells.get("submitted") or _recorded_time(student):
        return policy.lateness(submitted.read(policy.moment), due)
    if handin and (late_by := read_span(handin.late_by)):
        return policy.lateness(due + late_by, due)
    return Lateness(due, marked=marked)


def _recorded_time(student: Student) -> Cell | None:
    handin, person = student.handin, student.person
    if handin and handin.submitted.strip():
        place = f"the time of {student.id}'s submission (a mark in `submitted` can replace it)"
        return Cell(handin.submitted, place)
    if handin and person and (time := person.row.first(*TIME_COLUMNS)) not in BLANKS:
        return Cell(time, person.row.place)
    return None
