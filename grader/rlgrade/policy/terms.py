"""All that the instructor's files say of each student, read before anything is graded."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.platforms import platforms
from rlgrade.platforms.base import PLAIN, Platform, Roster
from rlgrade.platforms.roster import TIME_COLUMNS
from rlgrade.policy.deadline import Policy, read_policy
from rlgrade.policy.directory import Directory
from rlgrade.policy.grade import Grade, Lateness
from rlgrade.policy.markbook import EVERYONE, Markbook
from rlgrade.policy.marking import Marking
from rlgrade.policy.marks import BLANKS, Cells, TypedMark, read_marks
from rlgrade.policy.students import ClassMember
from rlgrade.results import Result
from rlgrade.sheets.times import read_span

UNTIMED = "may be late, and nothing says when it came in. Give the time under `submitted`"


@dataclass(frozen=True)
class Terms:
    assignment: Assignment
    students: Sequence[ClassMember]
    policy: Policy | None
    marking: Marking
    lateness: Mapping[str, Lateness]
    notes: tuple[str, ...]

    @cached_property
    def questions(self) -> dict[str, float]:
        """The points of those that count. A written one does once anyone has a mark for it.

        With no code questions they all do at once, or a total would be out of 0.
        """
        points = {name: question.points for name, question in self.assignment.questions.items()}
        for name, most in self.assignment.settings.written.items():
            marked = any(self.marking.book.standing(each.id, name) for each in self.students)
            if marked or not self.assignment.questions:
                points[name] = most
        return points

    def refreshed(self) -> "Terms":
        """With the marks that have been saved on the page since."""
        self.marking.book.refresh()
        return dataclasses.replace(self)

    def grade(self, student: ClassMember, result: Result) -> Grade:
        grade = Grade.of(result, self.assignment)
        marks, lateness = self.marking.marks(student, result), self.lateness[student.id]
        # Doubts about the code end when a person has scored each question that lost points.
        # A group's score does not end them, since its giver may never have seen this work.
        scored = marks.overrides.keys() - marks.grouped
        lost = self.assignment.questions.keys() - {q.name for q in result.questions if q.passed}
        doubts = [] if lost and lost <= scored else list(grade.doubts)
        doubts += [student.doubt] if student.doubt else []
        doubts += [UNTIMED] if lateness.in_doubt else []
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
            written=self.assignment.settings.written,
            unmarked=tuple(unmarked),
            to_confirm=tuple(self.marking.to_confirm(student, result)),
        )


def read_terms(
    assignment: Assignment,
    students: Sequence[ClassMember],
    roster: Roster | None,
    policy: Path | None,
    sheets: Sequence[Path],
    marking: Marking,
) -> Terms:
    notes: list[str] = []
    rule = read_policy(policy) if policy else None
    cells = read_marks(sheets, assignment, Directory(students), notes)
    filled = {column for own in cells.values() for column in own}
    platform = platforms().get(roster.platform if roster else "", Platform())
    on_platform = any(handin.layout != PLAIN for s in students for handin in s.handins)
    lateness = {
        s.id: _lateness(s, cells.get(s.id, {}), rule, platform, on_platform) for s in students
    }
    marking.copy_sheets({s: cells[s.id] for s in students if s.id in cells})
    notes += _remarks(marking.book)
    untimed = [s for s in students if s.handin and lateness[s.id].by is None]
    if rule and untimed:
        notes.append(
            f"Nothing says when {len(untimed)} of the submissions came in, so they have no late "
            "penalty. Give the times in a column `submitted` of the marks or the roster."
        )
    if not rule and filled & {"extension", "submitted"}:
        notes.append("Extensions and times change nothing without a deadline: give --policy.")
    return Terms(assignment, students, rule, marking, lateness, tuple(notes))


def _remarks(book: Markbook) -> Iterator[str]:
    """Name the marks that do not count as they were given."""
    replaced = [
        f"{column} of {student}"
        for (student, column), entry in book.filed.items()
        if student != EVERYONE and entry.text not in ("", book.latest(student, column).text)
        if entry.serial not in [each.serial for each in book.standing(student, column)]
    ]
    if replaced:
        more = f" and {len(replaced) - 12} more" if replaced[12:] else ""
        names = ", ".join(replaced[:12]) + more
        yield f"Replaced on the marking page, and still in a sheet: {names}"
    if book.rescaled:
        names = ", ".join(sorted(book.rescaled))
        yield f"Marks given before the points changed are scaled in proportion, for: {names}"
    if book.strangers:
        names = ", ".join(sorted(book.strangers))
        yield f"Marks are kept for students who are no longer in the class: {names}"


def _lateness(
    student: ClassMember, cells: Cells, policy: Policy | None, platform: Platform, on_platform: bool
) -> Lateness:
    handin, person = student.handin, student.person
    marked = bool(handin and handin.marked_late)
    if not policy:
        return Lateness(marked=marked)
    extensions = [cells["extension"]] if "extension" in cells else []
    if person and (granted := platform.extension(person)):
        extensions.append(TypedMark(granted, f"{person.row.place}, the extension"))
    due = max((cell.read(policy.extended) for cell in extensions), default=policy.deadline)
    by_hand = bool(handin and handin.layout == PLAIN and on_platform)
    if submitted := cells.get("submitted") or _recorded_time(student, by_hand):
        return policy.lateness(submitted.read(policy.moment), due)
    if handin and (late_by := read_span(handin.late_by)):
        return policy.lateness(due + late_by, due)
    return Lateness(due, marked=marked, by_hand=by_hand)


def _recorded_time(student: ClassMember, by_hand: bool) -> TypedMark | None:
    handin, person = student.handin, student.person
    if handin and handin.submitted.strip():
        place = f"the time of {student.id}'s submission (a mark in `submitted` can replace it)"
        return TypedMark(handin.submitted, place)
    # A platform's own time is that of the attempt which it has.
    columns = ["submitted"] if by_hand else TIME_COLUMNS
    if handin and person and (time := person.row.first(*columns)) not in BLANKS:
        return TypedMark(time, person.row.place)
    return None
