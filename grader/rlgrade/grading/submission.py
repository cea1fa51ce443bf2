"""The one way that a submission is graded: for a class, Gradescope and nbgrader alike."""

import re
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rlgrade.check.ranking import leaders
from rlgrade.course import Assignment
from rlgrade.course.seed import course_seed
from rlgrade.errors import Ungradable, UserError
from rlgrade.grade.job import Job
from rlgrade.intake.candidates import Candidate, Submission
from rlgrade.intake.unpack import read_folder
from rlgrade.output.pages import listed
from rlgrade.results import Reason, Result, Status
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import BasePool, Pool

Files = Mapping[str, bytes]


@dataclass(frozen=True)
class Grading:
    """It writes nothing, so it may be dropped at any moment. Any thread may use it."""

    assignment: Assignment
    pool: BasePool
    seed: str

    def score(self, student: str, files: Files) -> Result:
        """Find the work among all that was handed in, and run the checks on it."""
        try:
            return self._score(student, files)
        except Ungradable as error:
            return Result(student, error.status, str(error))
        except UserError:
            raise
        except Exception:
            # One odd submission must not cost the rest of the class their grades.
            return Result(student, Status.FAULT, traceback.format_exc())

    def explain(self, result: Result, files: Files) -> Result:
        """Add what can be said of each bug to the result that `score` gave for these files."""
        if all(question.passed for question in result.questions):
            return result
        candidates = Submission(files, self.assignment).candidates()
        chosen = next(each for each in candidates if each.label == result.graded)
        explained = self.pool.grade(Job(result.student, chosen.files, self.seed, scored=result))
        return result if explained.status == Status.FAULT else _in_own_names(explained, chosen)

    def _score(self, student: str, files: Files) -> Result:
        submission = Submission(files, self.assignment)
        candidates = submission.candidates()
        if not any(each.files[stub].strip() for each in candidates for stub in each.paths):
            return self._without_code(student, files, submission)
        results = {}
        for candidate in candidates:
            result = self.pool.grade(Job(student, candidate.files, self.seed, explain=False))
            if result.status == Status.FAULT:
                return result
            results[candidate.label] = _in_own_names(result, candidate)
        result = _choose(results)
        if result.passed:
            return replace(result, doubts=())
        doubts = [*result.doubts, *map(str, submission.unopened)]
        if result.status == Status.INCOMPLETE:
            doubts.append(result.detail)
        if not result.total:
            doubts += _elsewhere(result, submission)
        return replace(result, doubts=tuple(dict.fromkeys(doubts)))

    def _without_code(self, student: str, files: Files, submission: Submission) -> Result:
        if submission.unopened:
            raise submission.unopened[0]
        if not files:
            return Result(student, Status.MISSING, "no files were handed in")
        names = listed(list(files), 5)
        if not any(data.strip() for data in files.values()):
            return Result(student, Status.EMPTY, f"{names} is empty")
        wanted = " or ".join(self.assignment.settings.files)
        detail = f"no {wanted}, and no notebook with its code, among the files handed in: {names}"
        return Result(student, Status.MISSING, detail, doubts=(detail,))


def _elsewhere(result: Result, submission: Submission) -> Iterator[str]:
    """Say why work that earns nothing may not be the work."""
    if submission.others:
        yield f"the work may be in {listed(submission.others, 3)}"
    if links := submission.links():
        yield f"the work may be behind a link in {listed(links, 3)}"
    reasons = {check.reason for question in result.questions for check in question.checks}
    if reasons == {Reason.UNDEFINED}:
        yield f"{listed(result.graded)} defines no question, and may not be Python"


def _choose(results: Mapping[tuple[str, ...], Result]) -> Result:
    """Take the candidate that is ahead on the public checks. If none is, a person decides."""
    ahead = leaders(results)
    label = (ahead or [max(results, key=lambda each: _public_total(results[each]))])[0]
    result = results[label]
    others = {path: None for other in results for path in other if path not in label}
    doubts = list(result.doubts)
    for other in results.keys() - {label}:
        # It may be behind only for what the grader lacks.
        doubts += [f"in {' and '.join(other)}: {doubt}" for doubt in results[other].doubts]
    result = replace(result, graded=label, passed_over=tuple(others), doubts=tuple(sorted(doubts)))
    if len({tuple(q.score for q in results[each].questions) for each in ahead}) == 1:
        return result
    names = " and ".join(dict.fromkeys(path for each in ahead or results for path in each))
    detail = f"{names} differ, and the public checks put none of them ahead"
    return replace(result, status=Status.AMBIGUOUS, detail=detail)


def _public_total(result: Result) -> float:
    checks = (check for question in result.questions for check in question.checks)
    return sum(check.points for check in checks if check.passed and not check.hidden)


def _in_own_names(result: Result, candidate: Candidate) -> Result:
    """Name each file as the student did, and not as the stub that it stands for."""
    names = {stub: path.rpartition("/")[2] for stub, path in candidate.paths.items()}
    notes = tuple(replace(note, file=names.get(note.file, note.file)) for note in result.notes)

    def reworded(text: str) -> str:
        return re.sub(r"[^\s(]+(?=, line \d)", lambda file: names.get(file[0], file[0]), text)

    questions = tuple(
        replace(
            question,
            checks=tuple(replace(c, message=reworded(c.message)) for c in question.checks),
            where=(at := question.where) and replace(at, file=names.get(at.file, at.file)),
        )
        for question in result.questions
    )
    doubts = tuple(map(reworded, result.doubts))
    return replace(result, notes=notes, questions=questions, doubts=doubts)


def grade_folder(assignment: Assignment, folder: Path, sandbox: Sandbox) -> Result:
    """Grade for a platform that hands over one submission at a time."""
    try:
        files = read_folder(folder)
    except Ungradable as error:
        return Result(folder.name, error.status, str(error))
    with Pool(assignment, sandbox, 1) as pool:
        grading = Grading(assignment, pool, course_seed(assignment.course))
        return grading.explain(grading.score(folder.name, files), files)
