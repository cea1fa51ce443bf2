import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from rlgrade.commands import _options

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("grade")
@click.argument("name")
@click.argument("submissions", required=False, type=click.Path(exists=True, path_type=Path))
@_options.out
@click.option("--roster", type=FILE, help="The class list, such as your LMS's gradebook.")
@click.option("--policy", type=FILE, help="A TOML file with the deadline and the late rule.")
@click.option(
    "--marks", type=FILE, multiple=True, help="A sheet of written marks, comments and overrides."
)
@click.option("--extensions", type=FILE, multiple=True, help="A sheet of students' extensions.")
@click.option("--column", metavar="TEXT", help="The roster's column that the grades are for.")
@click.option(
    "--zeros/--no-zeros", default=None, help="Upload a 0 for those who handed in nothing."
)
@click.option("--forget", is_flag=True, help="Do not reuse those six options from the last run.")
@click.option("--layout", default="", metavar="NAME", help="The download's platform, or plain.")
@click.option(
    "--accept", multiple=True, metavar="STUDENT", help="Let a held student's score stand."
)
@click.option("--accept-all", is_flag=True, help="Let every held score stand.")
@click.option("--remove", multiple=True, metavar="STUDENT", help="Delete a student's work.")
@click.option("--latest", is_flag=True, help="Count SUBMISSIONS, even where a newer one is kept.")
@click.option("--again", is_flag=True, help="Run every submission, even if nothing has changed.")
@click.option("--new-seed", is_flag=True, help="Grade a folder anew under this course's seed.")
@click.option(
    "--nbgrader",
    type=_options.FOLDER,
    metavar="COURSE_DIR",
    help="Also write the scores and feedback into this nbgrader course.",
)
@_options.jobs
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster's workers.")
@_options.container
@click.option("--unconfined", is_flag=True, help="Let student code reach your files and network.")
@_options.course
def command(
    name: str,
    submissions: Path | None,
    out: Path,
    roster: Path | None,
    policy: Path | None,
    marks: tuple[Path, ...],
    extensions: tuple[Path, ...],
    nbgrader: Path | None,
    jobs: int | None,
    scheduler: str | None,
    container: bool,
    unconfined: bool,
    course: Path | None,
    **options: Any,
) -> None:
    """Grade a class, or add to one that is graded.

    SUBMISSIONS is your platform's download, nbgrader's submitted/, a folder or zip with a file,
    folder or zip for each student, or one such file. They are added to those in --out. Without
    them, that folder is brought up to date. Only what has changed is graded anew.
    """
    from rlgrade.course import Course
    from rlgrade.grading.run import grade_class, sandbox_for
    from rlgrade.output.closing import closing_text
    from rlgrade.output.inputs import Options
    from rlgrade.sandbox.launch import can_confine
    from rlgrade.workers.pool import BasePool, Pool

    assignment = Course.find(course).assignment(name)
    files = {
        "roster": [roster] if roster else [],
        "policy": [policy] if policy else [],
        "marks": list(marks),
        "extensions": list(extensions),
    }
    private = filter(None, [submissions, out, roster, policy, *marks, *extensions, nbgrader])
    sandbox = sandbox_for(assignment, *private, confined=not unconfined)
    export = None
    if nbgrader:
        from rlgrade.release.nbgrader_gradebook import check_course, write_gradebook

        check_course(nbgrader, assignment)
        export = partial(write_gradebook, nbgrader, assignment)
    where: str = sandbox.confine
    if scheduler:
        from rlgrade.workers.cluster import ClusterPool

        pool: BasePool = ClusterPool(assignment, sandbox, scheduler)
    elif container or not (unconfined or can_confine()):
        from rlgrade.release.container import container_command

        python = container_command(assignment.settings.requires)
        pool, where = Pool(assignment, sandbox, jobs, python), " ".join([where, *python[1:]])
    else:
        pool = Pool(assignment, sandbox, jobs)
    with pool:
        chosen = Options(files, environment=where, **options)
        outcome = grade_class(assignment, submissions, out, pool, chosen, export)
    click.echo(closing_text(outcome))
    sys.exit(1 if outcome.faulty else 0)
