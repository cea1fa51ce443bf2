"""Grades a class: take in the download, score, write the sheets, explain, write the pages."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from rlgrade.course import BUNDLED_COURSE, Assignment
from rlgrade.course.seed import course_seed, seed_id, seed_path
from rlgrade.errors import Ungradable, UserError
from rlgrade.grade.fingerprint import checks_fingerprint, fingerprint
from rlgrade.grading.arrivals import take_in
from rlgrade.grading.submission import Grading
from rlgrade.output.folder import OutFolder, open_folder
from rlgrade.output.gradebook import write_sheets
from rlgrade.output.inputs import Options, recall_inputs
from rlgrade.output.outcome import Outcome
from rlgrade.output.pages import listed
from rlgrade.output.publish import write_pages
from rlgrade.output.results import Stored
from rlgrade.output.roll import Roll, remove_students
from rlgrade.policy.students import ClassMember
from rlgrade.results import Result, Status
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import BasePool

T = TypeVar("T")
Export = Callable[[Iterable[tuple[Result, Mapping[str, bytes]]]], None]


def sandbox_for(assignment: Assignment, *secrets: Path, confined: bool = True) -> Sandbox:
    """A sandbox that keeps the course's secrets, the home folder and `secrets` from students."""
    always = (
        assignment.secret.parent,
        seed_path(assignment.course),
        BUNDLED_COURSE / "solutions",
        Path.home(),
    )
    paths = tuple(path.resolve() for path in (*always, *secrets))
    return Sandbox("required" if confined else "no", paths)


def grade_class(
    assignment: Assignment,
    submissions: Path | None,
    out: Path,
    pool: BasePool,
    options: Options,
    export: Export | None = None,
) -> Outcome:
    """Add `submissions` to `out`, and grade whatever has changed. `export` gets every result."""
    with open_folder(out, assignment.name) as folder:
        seed = _seed_for(folder, assignment, options.new_seed)
        inputs = recall_inputs(folder, options)
        notes = (
            take_in(submissions, folder, assignment, inputs, options.latest) if submissions else []
        )
        notes += remove_students(folder, inputs, options.remove)
        roll = Roll(folder, assignment, inputs)
        accepted = [roll.find(name) for name in options.accept]
        folder.state.seed_id = seed_id(seed)
        folder.state.course = str(assignment.course.root)
        folder.save_state()

        run = _Run(roll, Grading(assignment, pool, seed), options)
        results = dict(run.each(run.score, "scoring"))
        folder.tidy(set(roll.stems.values()))
        roll.refresh()
        notes += roll.accept(accepted, results, options.accept_all)
        # Grades need not wait for the explanations, unless those decide who is in a marked group.
        if roll.marking.marked_groups():
            results = dict(run.each(run.explain, "explaining"))
        sheets = write_sheets(
            roll, [roll.grade(student, results[student]) for student in roll.students]
        )

        if run.without_files:
            notes.append(
                "These results were stored without their files, and are as they were. To grade "
                f"them anew, give their download again: {listed(sorted(run.without_files))}"
            )
        explained = run.each(run.explain, "explaining")
        outcome = write_pages(roll, explained, sheets, notes, len(run.graded))
        if export:
            present = [each for each in roll.students if each.handins or folder.state.zeros]
            export(map(run.final, present))
        return outcome


def _seed_for(folder: OutFolder, assignment: Assignment, may_differ: bool) -> str:
    """The course's seed. Under another, wrong code would earn other partial credit."""
    seed = course_seed(assignment.course)
    if folder.state.seed_id not in ("", seed_id(seed)) and not may_differ:
        raise UserError(
            f"{folder.path} was graded under another course seed, and scores could move under "
            "this one. Copy the file .rlgrade/seed from the course that graded it to "
            f"{seed_path(assignment.course)}, by a way that students cannot see. "
            "If it is lost, --new-seed grades everyone again."
        )
    return seed


class _Run:
    """Brings each student's stored result up to date, in two passes over the class."""

    def __init__(self, roll: Roll, grading: Grading, options: Options) -> None:
        self.graded: set[str] = set()
        self.without_files: set[str] = set()
        self._roll = roll
        self._grading = grading
        self._again = options.again
        self._checks = f"{checks_fingerprint(roll.assignment, grading.seed)} {options.environment}"

    def each(self, work: Callable[[ClassMember], T], title: str) -> Iterator[tuple[ClassMember, T]]:
        students = self._roll.students
        done = self._grading.pool.each(lambda student: (student, work(student)), students)
        yield from tqdm(done, title, len(students), leave=False, disable=None)

    def score(self, student: ClassMember) -> Result:
        attempt, stored = self._roll.attempt(student), self._roll.stored(student)
        if attempt is None:
            return self._roll.store(student, Stored("", _absence(student), explained=True))
        if not attempt.has_files and stored:
            self.without_files.add(student.id)
            return self._roll.store(student, stored)
        try:
            files = self._roll.files(student)
        except Ungradable as error:
            result = Result(student.id, error.status, str(error))
            return self._roll.store(student, Stored("", result, explained=True))
        key = fingerprint(sorted(files.items()), self._checks + student.id)
        if stored and stored.fingerprint == key and not self._again:
            return self._roll.store(student, stored)
        self.graded.add(student.id)
        result = self._grading.score(student.id, files)
        settled = all(question.passed for question in result.questions)
        reusable = "" if result.status == Status.FAULT else key
        return self._roll.store(student, Stored(reusable, result, explained=settled))

    def explain(self, student: ClassMember) -> Result:
        stored = self._roll.stored(student)
        assert stored is not None
        if stored.explained:
            return stored.result
        result = self._grading.explain(stored.result, self._roll.files(student))
        return self._roll.store(student, replace(stored, result=result, explained=True))

    def final(self, student: ClassMember) -> tuple[Result, Mapping[str, bytes]]:
        """The result, held just if the grade is, and the files that it is of."""
        result = self.explain(student)
        grade = self._roll.grade(student, result)
        status = Status.OK if grade.accepted and result.questions else result.status
        try:
            files = self._roll.files(student)
        except Ungradable:
            files = {}  # The result says why.
        # That gradebook takes no overrides, so only accepting the score settles a doubt there.
        return replace(result, status=status, doubts=() if grade.accepted else grade.doubts), files


def _absence(student: ClassMember) -> Result:
    if student.doubt:
        return Result(student.id, Status.AMBIGUOUS, "cannot be told from a namesake")
    return Result(student.id, Status.MISSING, "nothing was handed in")
