"""Writes every form of an assignment, or none if its checks or its secrets are in doubt."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from rlgrade.author.archive import under, write_folder, zipped
from rlgrade.author.verify import verify
from rlgrade.course import Assignment, Course
from rlgrade.course.seed import course_seed
from rlgrade.errors import UserError
from rlgrade.output.files import write_whole
from rlgrade.release.audit import leaks, secrets_of
from rlgrade.release.gradescope import autograder_files
from rlgrade.release.nbgrader_course import INSTALL, write_course
from rlgrade.release.student import student_files


def publish(
    course: Course, name: str, out: Path, hidden: str, jobs: int | None = None
) -> Iterator[str]:
    """Release the assignment into `out`, and describe each form when it is written."""
    assignment = course.assignment(name)
    if out.resolve().is_relative_to(assignment.public.parent):
        raise UserError(f"{out} is in the public assignments/, and a release holds the solutions")
    seed = course_seed(course)
    _refuse(assignment, "fails `rlgrade verify`", verify(assignment, [seed], jobs).misses)
    secrets = secrets_of(assignment, seed)
    students = under(name, student_files(assignment))
    _refuse(assignment, "would give secrets away", leaks(secrets, students))

    write_folder(out, {f"{name}.zip": zipped(students)})
    yield f"{out / name}.zip: for students"
    autograder = out / f"{name}-gradescope.zip"
    write_whole(autograder, zipped(autograder_files(assignment, seed, hidden)))
    yield f"{autograder}: Gradescope's autograder. It holds the solutions and the seed."

    root = out / "nbgrader"
    released = write_course(assignment, root)
    if released is None:
        yield f"{root}: an nbgrader course with no release/ yet. {INSTALL}, and release again."
        return
    # The course's own nbgrader_config.py has a say in what is cut out.
    if found := leaks(secrets, released):
        shutil.rmtree(root / "release" / name)
        _refuse(assignment, "would give secrets away under this nbgrader_config.py", found)
    yield f"{root}: an nbgrader course. Its source/ holds the solutions."


def _refuse(assignment: Assignment, cause: str, findings: Sequence[str]) -> None:
    if findings:
        heading = f"{assignment.name} is not released, since it {cause}:"
        raise UserError("\n  ".join([heading, *findings]))
