"""Gradescope's autograder: the zip to upload, and what its `run_autograder` runs."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from rlgrade.author.archive import files_in, under
from rlgrade.course import Assignment, Course
from rlgrade.course.seed import seed_path
from rlgrade.grading.submission import grade_folder
from rlgrade.release.cell import remarks
from rlgrade.release.forms import render
from rlgrade.release.wheels import constraints, grader_wheel, requirements_file
from rlgrade.results import QuestionResult, Result, Status
from rlgrade.sandbox.settings import Sandbox
from rlgrade.terminal import (
    example_text,
    helper_remark,
    mistake_text,
    note_text,
    printable,
    where_text,
)

# A second chance runs beside the first, and both must fit with the grader in Gradescope's 768 MB.
MEMORY_MB = 288
IN_DOUBT = (
    "This score may be less than your work deserves. Mend what is named above and submit again, "
    "or ask your instructor to look at it."
)


def autograder_files(assignment: Assignment, seed: str, hidden: str) -> dict[str, bytes]:
    """The contents of the zip. `hidden` is the visibility of hidden checks."""
    wheel, data = grader_wheel()
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    files = {
        "setup.sh": render("setup.sh", wheel=wheel, python=python).encode(),
        "run_autograder": render("run_autograder", name=assignment.name, hidden=hidden).encode(),
        "constraints.txt": constraints(assignment.settings.requires).encode(),
        "requirements.txt": requirements_file(assignment.settings.requires),
        wheel: data,
        seed_path(Course(Path("course"))).as_posix(): f"{seed}\n".encode(),
        **under(f"course/assignments/{assignment.name}", files_in(assignment.public)),
    }
    for folder in assignment.secret_folders:
        files |= under(f"course/solutions/{folder.name}", files_in(folder))
    return files


def results_json(result: Result, hidden: str) -> dict[str, Any]:
    lines = [printable(result.detail)] if result.detail else []
    lines += remarks(result)
    if result.held:
        lines.append(IN_DOUBT)
    lines += map(note_text, result.notes)
    tests = [test for question in result.questions for test in _tests(question, hidden)]
    return {
        **({"tests": tests} if tests else {"score": 0}),
        "output": "\n".join(lines),
        "output_format": "text",
        "stdout_visibility": "hidden",
    }


def _tests(question: QuestionResult, hidden: str) -> Iterator[dict[str, Any]]:
    # Each remark goes with the first check that it concerns, and so is seen no sooner than that.
    failed = [check for check in question.checks if not check.passed]
    secret = [check for check in (*failed, *question.checks) if check.hidden]
    remarks = [
        (helper_remark(question), [c for c in question.checks if c.helped or not c.passed]),
        # That a small edit mends everything says something of the hidden checks.
        (where_text(question), secret or failed),
        (mistake_text(question), failed),
        (example_text(question), failed),
    ]
    for check in question.checks:
        lines = [printable(check.message)]
        lines += [text for text, concerned in remarks if concerned[:1] == [check]]
        yield {
            "name": f"{question.name}: {check.title}{' *' if check.helped else ''}",
            "score": check.score,
            "max_score": check.points,
            "status": "passed" if check.passed else "failed",
            "output": "\n".join(filter(None, lines)),
            "output_format": "text",
            "visibility": hidden if check.hidden else "visible",
        }


@click.command()
@click.argument("root", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("name")
@click.argument("hidden")
@click.option("--trial", is_flag=True, help="Run even on a system that cannot confine code.")
def main(root: Path, name: str, hidden: str, trial: bool) -> None:
    """Grade ROOT/submission, and write ROOT/results/results.json."""
    secrets = (root / "source", root / "results", root / "submission_metadata.json")
    sandbox = Sandbox("if possible" if trial else "required", secrets, MEMORY_MB)
    assignment = Course(root / "source" / "course").assignment(name)
    result = grade_folder(assignment, root / "submission", sandbox)
    if result.status == Status.FAULT:
        # With no results Gradescope reports that the autograder failed, and records no score.
        raise click.ClickException(result.detail)
    text = json.dumps(results_json(result, hidden), indent=2)
    (root / "results" / "results.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
