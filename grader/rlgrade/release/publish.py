"""Writes every form of an assignment, or none if its checks or its secrets are in doubt."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from rlgrade.author.archive import Files, under, write_folder, zipped
from rlgrade.course import Assignment, Course
from rlgrade.course.libraries import confirm_installed
from rlgrade.course.seed import course_seed
from rlgrade.errors import UserError
from rlgrade.output.files import write_whole
from rlgrade.release.audit import audit
from rlgrade.release.gradescope import autograder_files
from rlgrade.release.nbgrader_course import GRADEBOOK, INSTALL, course_state, write_course
from rlgrade.release.remembered import course_inputs, remember, went_well
from rlgrade.release.student import student_files
from rlgrade.release.trial import trial_failures
from rlgrade.release.undeclared import undeclared_imports


def publish(
    course: Course,
    name: str,
    out: Path,
    hidden: str,
    jobs: int | None = None,
    gradescope: bool = True,
) -> Iterator[str]:
    """Release the assignment into `out`, and describe each form when it is written."""
    assignment = course.assignment(name)
    if out.resolve().is_relative_to(assignment.public.parent):
        raise UserError(f"{out} is in the public assignments/, and a release holds the solutions")
    seed = course_seed(course)
    # The quick refusals come first.
    confirm_installed(assignment)
    _refuse(assignment, "uses a library that it does not declare", undeclared_imports(assignment))
    students = student_files(assignment)
    _refuse(assignment, "would give secrets away", audit(assignment, seed, students))
    autograder = autograder_files(assignment, seed, hidden)
    inputs = course_inputs(assignment, seed) | under("students", students)
    _verify(assignment, seed, jobs, inputs)
    if gradescope:
        _try_autograder(assignment, autograder, inputs)

    write_folder(out, {f"{name}.zip": zipped(under(name, students))})
    yield f"{out / name}.zip: for students"
    if gradescope:
        path = out / f"{name}-gradescope.zip"
        write_whole(path, zipped(autograder))
        yield f"{path}: Gradescope's autograder. It holds the solutions and the seed."

    yield _write_nbgrader(assignment, seed, out / "nbgrader", inputs)


def _write_nbgrader(assignment: Assignment, seed: str, root: Path, inputs: Files) -> str:
    def state() -> Files:
        return {**inputs, **under("nbgrader", course_state(assignment, root))}

    # Of a gradebook that lies elsewhere, we cannot tell whether it still has the assignment.
    if not ((root / GRADEBOOK).exists() and went_well(assignment, "nbgrader", state())):
        released = write_course(assignment, root)
        if released is None:
            return f"{root}: an nbgrader course with no release/ yet. {INSTALL}, and release again."
        # The course's own nbgrader_config.py has a say in what is cut out.
        if found := audit(assignment, seed, released):
            shutil.rmtree(root / "release" / assignment.name)
            _refuse(assignment, "would give secrets away under this nbgrader_config.py", found)
        remember(assignment, "nbgrader", state())
    return f"{root}: an nbgrader course. Its source/ holds the solutions."


def _verify(assignment: Assignment, seed: str, jobs: int | None, inputs: Files) -> None:
    if not went_well(assignment, "verify", inputs):
        from rlgrade.author.verify import verify

        _refuse(assignment, "fails `rlgrade verify`", verify(assignment, [seed], jobs).misses)
        remember(assignment, "verify", inputs)


def _try_autograder(assignment: Assignment, autograder: Files, inputs: Files) -> None:
    if went_well(assignment, "gradescope", inputs):
        return
    if failures := trial_failures(assignment, autograder):
        advice = (
            f"The zip has assignments/{assignment.name}, solutions/{assignment.name} and "
            "solutions/_shared. Name other libraries under `requires` in assignment.toml, "
            "or release with --no-gradescope."
        )
        _refuse(assignment, "would fail the reference on Gradescope", [*failures, advice])
    remember(assignment, "gradescope", inputs)


def _refuse(assignment: Assignment, cause: str, findings: Sequence[str]) -> None:
    if findings:
        heading = f"{assignment.name} is not released, since it {cause}:"
        raise UserError("\n  ".join([heading, *filter(None, findings)]))
