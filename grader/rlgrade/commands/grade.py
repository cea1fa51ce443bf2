import sys
from functools import partial
from pathlib import Path

import click

from rlgrade.commands import _options

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("grade")
@click.argument("name")
@click.argument("submissions", type=click.Path(exists=True, path_type=Path))
@_options.out
@click.option("--roster", type=FILE, help="The class list as CSV, such as your LMS's gradebook.")
@click.option("--policy", type=FILE, help="A TOML file with the deadline and the late rule.")
@click.option(
    "--marks", type=FILE, multiple=True, help="A CSV of written marks, comments and overrides."
)
@click.option("--extensions", type=FILE, multiple=True, help="A CSV of students' extensions.")
@click.option("--forget", is_flag=True, help="Do not reuse those four files from the last run.")
@click.option("--again", is_flag=True, help="Run every submission, even if nothing has changed.")
@click.option(
    "--nbgrader",
    type=_options.FOLDER,
    metavar="COURSE_DIR",
    help="Also write the scores and feedback into this nbgrader course.",
)
@_options.jobs
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster's workers.")
@click.option("--unconfined", is_flag=True, help="Let student code reach your files and network.")
@_options.course
def command(
    name: str,
    submissions: Path,
    out: Path,
    roster: Path | None,
    policy: Path | None,
    marks: tuple[Path, ...],
    extensions: tuple[Path, ...],
    forget: bool,
    again: bool,
    nbgrader: Path | None,
    jobs: int | None,
    scheduler: str | None,
    unconfined: bool,
    course: Path | None,
) -> None:
    """Grade a class.

    SUBMISSIONS is the download of Canvas, Moodle, Blackboard or Gradescope, nbgrader's
    submitted/, or a folder or zip with a file, folder or zip for each student. Run it again
    after any change: only what changed is graded anew.
    """
    from rlgrade.course import Course
    from rlgrade.grading import grade_class, sandbox_for
    from rlgrade.output.closing import closing_text
    from rlgrade.workers.pool import BasePool, Pool

    assignment = Course.find(course).assignment(name)
    inputs = {
        "roster": [roster] if roster else [],
        "policy": [policy] if policy else [],
        "marks": list(marks),
        "extensions": list(extensions),
    }
    private = [path for paths in inputs.values() for path in paths] + (
        [nbgrader] if nbgrader else []
    )
    sandbox = sandbox_for(assignment, submissions, out, *private, confined=not unconfined)
    export = None
    if nbgrader:
        from rlgrade.release.nbgrader_gradebook import check_course, write_gradebook

        check_course(nbgrader, assignment)
        export = partial(write_gradebook, nbgrader, assignment)
    if scheduler:
        from rlgrade.workers.cluster import ClusterPool

        pool: BasePool = ClusterPool(assignment, sandbox, scheduler)
    else:
        pool = Pool(assignment, sandbox, jobs)
    with pool:
        outcome = grade_class(
            assignment, submissions, out, pool, inputs, again=again, forget=forget, export=export
        )
    click.echo(closing_text(outcome))
    sys.exit(1 if outcome.faulty else 0)
