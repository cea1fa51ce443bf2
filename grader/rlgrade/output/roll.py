"""The class as an output folder knows it: each student's work, result and grade."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.grade.fingerprint import fingerprint
from rlgrade.output.attempts import Attempt, Attempts
from rlgrade.output.folder import MARK_LOG, OutFolder, file_stems
from rlgrade.output.inputs import Inputs
from rlgrade.output.pages import listed
from rlgrade.output.results import Stored
from rlgrade.output.uploads import confirm_column
from rlgrade.output.work import KeptWork
from rlgrade.policy.directory import Directory
from rlgrade.policy.grade import Grade
from rlgrade.policy.mark_log import Logged, MarkLog
from rlgrade.policy.markbook import Markbook
from rlgrade.policy.marking import ACCEPTED, Marking
from rlgrade.policy.students import ClassMember, enrol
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
        self.work = KeptWork(self.attempts, self.stems, assignment)
        points = {name: question.points for name, question in assignment.questions.items()}
        points |= assignment.settings.written
        self.book = Markbook(MarkLog(folder.path / MARK_LOG), self.students, points)
        self.marking = Marking(assignment, self.book, self.work)
        self.terms = read_terms(
            assignment, self.students, inputs.roster, inputs.policy, inputs.sheets, self.marking
        )
        confirm_column(inputs.roster, assignment.title, folder.state.column)

    def refresh(self) -> None:
        """Take in the marks that have been saved on the page meanwhile."""
        self.terms = self.terms.refreshed()

    def find(self, name: str) -> ClassMember:
        return _find(self.students, name, "--accept")

    def attempt(self, student: ClassMember) -> Attempt | None:
        return self.work.attempt(student)

    def files(self, student: ClassMember) -> dict[str, bytes]:
        """The work that counts. Raise Ungradable if it cannot be read."""
        attempt = self.attempt(student)
        return self.attempts.files(attempt) if attempt and attempt.has_files else {}

    def stored(self, student: ClassMember) -> Stored | None:
        stored = self.folder.stored(self.stems[student.id])
        attempt = self.attempt(student)
        if not stored and attempt and not attempt.has_files:
            # A roster has given them another id.
            stored = self.folder.stored(self.attempts.folder(attempt).parent.name)
        return stored and replace(stored, result=replace(stored.result, student=student.id))

    def result(self, student: ClassMember) -> Result | None:
        """The stored result, if a run has finished with today's work and today's questions."""
        stored = self.stored(student)
        if not (
            stored and stored.explained and stored.attempt in (None, self.work.digest(student))
        ):
            return None
        graded = {each.name: round(each.max, 4) for each in stored.result.questions}
        asked = {name: round(each.points, 4) for name, each in self.assignment.questions.items()}
        return stored.result if graded in ({}, asked) else None

    def store(self, student: ClassMember, stored: Stored) -> Result:
        self.folder.store(
            self.stems[student.id], replace(stored, attempt=self.work.digest(student))
        )
        return stored.result

    def grade(self, student: ClassMember, result: Result) -> Grade:
        grade = self.terms.grade(student, result)
        accepted = [entry.text for entry in self.book.standing(student.id, ACCEPTED)]
        return replace(grade, accepted=bool(accepted) and self.doubted(student, grade) in accepted)

    def accept(
        self, students: Sequence[ClassMember], results: Mapping[ClassMember, Result], everyone: bool
    ) -> list[str]:
        """Let the checks' scores stand, until the work or the doubts change. Return remarks."""
        accepted, unscored, entries = [], [], []
        for student in self.students if everyone else students:
            confirmed = self.marking.confirm(student)
            grade = self.grade(student, results[student])
            in_doubt = replace(grade, to_confirm=()).held
            if in_doubt and grade.scores:
                text = self.doubted(student, grade)
                entries.append(Logged(ACCEPTED, text, student=student.id, by="--accept"))
            if in_doubt and not grade.scores:
                unscored.append(student.id)
            elif in_doubt or confirmed:
                accepted.append(student.id)
        self.book.add(entries)
        notes = [f"Accepted the checks' score for: {listed(accepted)}"] if accepted else []
        if unscored:
            notes.append(f"The checks gave no score to accept for: {listed(unscored)}")
        return notes

    def doubted(self, student: ClassMember, grade: Grade) -> str:
        """The fingerprint of what a person accepts."""
        return fingerprint([], repr((self.work.digest(student), grade.doubts)))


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


def _find(students: Sequence[ClassMember], name: str, option: str) -> ClassMember:
    return Directory(students).find(Person({"student": name}, "", Row(option, {})))
