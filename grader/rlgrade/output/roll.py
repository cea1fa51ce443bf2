"""The class as an output folder knows it: each student's work, result and grade."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.grade.fingerprint import fingerprint
from rlgrade.output.attempts import Attempt, Attempts
from rlgrade.output.folder import OutFolder, file_stems
from rlgrade.output.inputs import Inputs
from rlgrade.output.pages import listed
from rlgrade.output.results import Stored
from rlgrade.output.uploads import confirm_column
from rlgrade.policy.directory import Directory
from rlgrade.policy.grade import Grade
from rlgrade.policy.students import Student, enrol
from rlgrade.policy.terms import read_terms
from rlgrade.results import Result
from rlgrade.sheets.people import Person
from rlgrade.sheets.read import Row


class Roll:
    """Making one reads all of the instructor's files, and so reports any error in them."""

    def __init__(self, folder: OutFolder, assignment: Assignment, inputs: Inputs) -> None:
        self.folder = folder
        self.assignment = assignment
        self.inputs = inputs
        self.attempts = Attempts(folder.path)
        self.students = enrol(self.attempts.runs(), inputs.roster)
        if not any(student.handins for student in self.students):
            raise UserError(f"{folder.path} holds no submissions. Name some to grade.")
        self.stems = file_stems([student.id for student in self.students])
        self.terms = read_terms(
            assignment, self.students, inputs.roster, inputs.policy, inputs.sheets
        )
        confirm_column(inputs.roster, assignment.title, folder.state.column)

    def find(self, name: str) -> Student:
        return _find(self.students, name, "--accept")

    def attempt(self, student: Student) -> Attempt | None:
        return self.attempts.current(self.stems[student.id], student.handins)

    def files(self, student: Student) -> dict[str, bytes]:
        """The work that counts. Raise Ungradable if it cannot be read."""
        attempt = self.attempt(student)
        return self.attempts.files(attempt) if attempt and attempt.has_files else {}

    def stored(self, student: Student) -> Stored | None:
        stored = self.folder.stored(self.stems[student.id])
        attempt = self.attempt(student)
        if not stored and attempt and not attempt.has_files:
            # A roster has given them another id.
            stored = self.folder.stored(self.attempts.folder(attempt).parent.name)
        return stored and replace(stored, result=replace(stored.result, student=student.id))

    def store(self, student: Student, stored: Stored) -> Result:
        self.folder.store(self.stems[student.id], stored)
        return stored.result

    def grade(self, student: Student, result: Result) -> Grade:
        grade = self.terms.grade(student, result)
        accepted = self.folder.state.accepted.get(student.id)
        return replace(grade, accepted=bool(accepted) and accepted == self._doubted(student, grade))

    def accept(
        self, students: Sequence[Student], results: Mapping[Student, Result], everyone: bool
    ) -> list[str]:
        """Let the checks' scores stand, until the work or the doubts change. Return remarks."""
        accepted, unscored = [], []
        for student in self.students if everyone else students:
            grade = self.grade(student, results[student])
            if grade.held and grade.scores:
                self.folder.state.accepted[student.id] = self._doubted(student, grade)
                accepted.append(student.id)
            elif grade.held:
                unscored.append(student.id)
        self.folder.save_state()
        notes = [f"Accepted the checks' score for: {listed(accepted)}"] if accepted else []
        if unscored:
            notes.append(f"The checks gave no score to accept for: {listed(unscored)}")
        return notes

    def _doubted(self, student: Student, grade: Grade) -> str:
        attempt = self.attempt(student)
        return fingerprint([], repr((attempt and attempt.digest, grade.doubts)))


def remove_students(folder: OutFolder, inputs: Inputs, names: Sequence[str]) -> list[str]:
    """Delete these students' work. Return remarks."""
    if not names:
        return []
    attempts = Attempts(folder.path)
    students = enrol(attempts.runs(), inputs.roster)
    leaving = [_find(students, name, "--remove") for name in names]
    # The rest of a group keep the work that they share.
    shared = {handin for each in students if each not in leaving for handin in each.handins}
    own = {handin for student in leaving for handin in student.handins} - shared
    for attempt in attempts.of(list(own)):
        attempts.remove(attempt)
    return [f"Removed the work of: {listed([student.id for student in leaving])}"]


def _find(students: Sequence[Student], name: str, option: str) -> Student:
    return Directory(students).find(Person({"student": name}, "", Row(option, {})))
