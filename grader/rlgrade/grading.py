"""Grades a class: find, judge, record, report."""

import csv
import io
from pathlib import Path

import msgspec
from tqdm import tqdm

from rlgrade.course import BUNDLED_COURSE, Assignment, Course
from rlgrade.errors import Ungradable
from rlgrade.find.choose import choose_files
from rlgrade.find.handins import Handin, find_handins
from rlgrade.find.unpack import read_files
from rlgrade.judge.job import Job
from rlgrade.judge.pool import Pool
from rlgrade.record.files import write_whole
from rlgrade.results import Result
from rlgrade.run.sandbox import Sandbox
from rlgrade.seed import course_seed, seed_path


def sandbox_for(assignment: Assignment, *secrets: Path, confined: bool = True) -> Sandbox:
    """A sandbox that keeps the course's secrets, the home folder and `secrets` from students."""
    course = Course(assignment.public.parent.parent)
    always = (
        assignment.secret.parent,
        seed_path(course),
        BUNDLED_COURSE / "solutions",
        Path.home(),
    )
    paths = tuple(path.resolve() for path in (*always, *secrets))
    return Sandbox("required" if confined else "no", paths)


def grade_handin(handin: Handin, assignment: Assignment, seed: str, pool: Pool) -> Result:
    try:
        files = choose_files(read_files(handin.paths), assignment)
    except Ungradable as error:
        return Result(handin.student, error.status, str(error))
    return pool.grade(Job(handin.student, files, seed))


def grade_class(
    assignment: Assignment, submissions: Path, out: Path, sandbox: Sandbox, jobs: int | None = None
) -> list[Result]:
    seed = course_seed(Course(assignment.public.parent.parent))
    handins = find_handins(submissions, assignment)
    results = []
    with Pool(assignment, sandbox, jobs) as pool:
        graded = pool.each(lambda handin: grade_handin(handin, assignment, seed, pool), handins)
        for result in tqdm(graded, assignment.name, len(handins), leave=False, disable=None):
            stored = {"format": 1, **msgspec.to_builtins(result)}
            write_whole(out / "results" / f"{result.student}.json", msgspec.json.encode(stored))
            results.append(result)
    results.sort(key=lambda result: result.student)
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(["student", *assignment.questions, "total", "max", "status"])
    for result in results:
        blank = "0" if result.status.scored else ""
        scores = [f"{q.score:g}" for q in result.questions] or [blank] * len(assignment.questions)
        total = f"{result.total:g}" if result.status.scored else ""
        rows.writerow([result.student, *scores, total, f"{assignment.max:g}", result.status])
    write_whole(out / "grades.csv", text.getvalue().encode())
    return results
