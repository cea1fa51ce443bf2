import sys
from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("grade")
@click.argument("name")
@click.argument("submissions", type=click.Path(exists=True, path_type=Path))
@_options.out
@_options.jobs
@click.option("--unconfined", is_flag=True, help="Let student code reach your files and network.")
@_options.course
def command(
    name: str, submissions: Path, out: Path, jobs: int | None, unconfined: bool, course: Path | None
) -> None:
    """Grade a class."""
    from rlgrade.course import Course
    from rlgrade.grading import grade_class, sandbox_for
    from rlgrade.results import Status

    assignment = Course.find(course).assignment(name)
    sandbox = sandbox_for(assignment, submissions, out, confined=not unconfined)
    results = grade_class(assignment, submissions, out, sandbox, jobs)
    for result in results:
        click.echo(f"{result.student} {result.total:g} {result.status} {result.detail}")
    sys.exit(any(result.status == Status.FAULT for result in results))
