"""Grades a class: find, judge, record, report."""

import contextlib
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from rlgrade.course import BUNDLED_COURSE, Assignment
from rlgrade.course.seed import course_seed, seed_path
from rlgrade.errors import Ungradable, UserError
from rlgrade.grade.fingerprint import checks_fingerprint, fingerprint
from rlgrade.grade.job import Job
from rlgrade.intake.choose import choose_files
from rlgrade.intake.unpack import read_entries
from rlgrade.output.digest import Digest
from rlgrade.output.feedback import feedback_page
from rlgrade.output.files import write_if_changed
from rlgrade.output.folder import OutFolder, file_stems, open_folder
from rlgrade.output.gradebook import write_gradebooks
from rlgrade.output.inputs import recall_inputs
from rlgrade.output.outcome import Move, Outcome
from rlgrade.output.pages import listed
from rlgrade.output.results import encode_result
from rlgrade.platforms.handins import find_handins
from rlgrade.policy.roster import read_roster
from rlgrade.policy.students import Student, enrol
from rlgrade.policy.terms import read_terms
from rlgrade.results import Result, Status
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import BasePool

UNOPENED_ARCHIVES = (".rar", ".7z", ".gz", ".bz2", ".xz")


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


@dataclass(frozen=True)
class Verdict:
    student: Student
    result: Result
    fingerprint: str = ""
    # Found in the output folder, from an earlier run.
    stored: bool = False


class Examiner:
    """Gives each student a verdict. It writes nothing, so it may be dropped at any moment."""

    def __init__(self, assignment: Assignment, pool: BasePool) -> None:
        self._assignment = assignment
        self._pool = pool
        self._seed = course_seed(assignment.course)
        self._checks = checks_fingerprint(assignment, self._seed)

    def verdict(self, student: Student, earlier: tuple[str, Result] | None) -> Verdict:
        """Judge the submission, unless the `earlier` fingerprint and result still hold."""
        if not student.handin:
            status = Status.AMBIGUOUS if student.doubt else Status.MISSING
            detail = "cannot be told from a namesake" if student.doubt else "nothing was handed in"
            return Verdict(student, Result(student.id, status, detail))
        key = ""
        try:
            files = read_entries(student.handin.entries)
            key = fingerprint(sorted(files.items()), self._checks + student.id)
            if earlier and earlier[0] == key:
                return Verdict(student, earlier[1], key, stored=True)
            files = self._choose(files)
            result = self._pool.grade(Job(student.id, files, self._seed))
        except Ungradable as error:
            result = Result(student.id, error.status, str(error))
        except (UserError, OSError):
            raise
        except Exception:
            # One odd submission must not cost the rest of the class their grades.
            result = Result(student.id, Status.FAULT, traceback.format_exc())
        return Verdict(student, result, key)

    def _choose(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        try:
            return choose_files(files, self._assignment)
        except Ungradable as error:
            closed = [name for name in files if name.lower().endswith(UNOPENED_ARCHIVES)]
            if closed and error.status.scored:
                detail = f"the work may be in {closed[0]}, but only zip and tar.gz are opened"
                raise Ungradable(Status.UNREADABLE, detail) from error
            raise


def grade_class(
    assignment: Assignment,
    submissions: Path,
    out: Path,
    pool: BasePool,
    inputs: Mapping[str, Sequence[Path]] | None = None,
    *,
    again: bool = False,
    forget: bool = False,
    export: Callable[[Iterable[tuple[Result, Mapping[str, bytes]]]], None] | None = None,
) -> Outcome:
    """Grade what has changed, or with `again` everything, and bring `out` up to date.

    `inputs` are the instructor's files by option: roster, policy, marks and extensions. Those of
    the last run stand in for any left out, unless `forget`. `export` is given every result.
    """
    _confirm_apart(submissions, out)
    examiner = Examiner(assignment, pool)
    with open_folder(out, assignment.name) as folder, contextlib.ExitStack() as archives:
        files = recall_inputs(folder, inputs or {}, forget)
        download = find_handins(submissions, assignment, archives, [out, *files.paths])
        students = enrol(download, read_roster(files.roster) if files.roster else None)
        terms = read_terms(assignment, students, files.policy, files.sheets)
        stems = file_stems([student.id for student in students])
        folder.tidy(set(stems.values()))
        folder.save_state()

        def examine(student: Student) -> Verdict:
            return examiner.verdict(student, None if again else folder.stored(stems[student.id]))

        digest, judged = Digest(), 0
        verdicts = pool.each(examine, students)
        for verdict in tqdm(verdicts, assignment.name, len(students), leave=False, disable=None):
            student, result, stem = verdict.student, verdict.result, stems[verdict.student.id]
            if not verdict.stored:
                judged += bool(verdict.fingerprint)
                encoded = encode_result(result, assignment.name, verdict.fingerprint)
                write_if_changed(folder.result_path(stem), encoded)
            grade = terms.grade(student, result)
            page = feedback_page(result, assignment, grade)
            write_if_changed(folder.feedback_path(stem), page.encode())
            digest.add(student, grade, stem, result)

        notes = [*files.notes, *terms.notes]
        extras = write_gradebooks(folder, assignment, download.layout, digest.lines, notes)
        strays = tuple(entry.path for entry in download.strays)
        outcome = Outcome(
            assignment, out, download.layout, terms.policy, digest, judged, strays, notes, extras
        )
        write_if_changed(out / "report.html", outcome.report_page().encode())
        if export:
            kept = ((folder.stored(stems[student.id]), student) for student in students)
            export((stored[1], _files_of(student)) for stored, student in kept if stored)
        return _compared_with_last_run(outcome, folder)


def _files_of(student: Student) -> dict[str, bytes]:
    try:
        return read_entries(student.handin.entries) if student.handin else {}
    except Ungradable:
        return {}  # The result says why.


def _confirm_apart(submissions: Path, out: Path) -> None:
    handed_in, written = submissions.resolve(), out.resolve()
    inside = any(handed_in.is_relative_to(written / name) for name in ("results", "feedback"))
    if inside or handed_in in (written, written / "feedback.zip"):
        raise UserError(f"the results would mix with the submissions in {out}. Use another --out.")


def _compared_with_last_run(outcome: Outcome, folder: OutFolder) -> Outcome:
    before = folder.state.totals
    after = {grade.student: grade.total for grade in outcome.grades}
    folder.state.totals = after
    folder.save_state()
    moved = tuple(
        Move(student, before[student], total)
        for student, total in after.items()
        if before.get(student, total) != total
    )
    notes = list(outcome.notes)
    if before and (new := sorted(after.keys() - before.keys())):
        notes.append(f"New since the last run: {listed(new)}")
    if gone := sorted(before.keys() - after.keys()):
        notes.append(f"In the last run, but not among these submissions: {listed(gone)}")
    return replace(outcome, moved=moved, notes=notes)
