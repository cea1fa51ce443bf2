from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("release")
@click.argument("name")
@_options.out
@_options.jobs
@_options.course
def command(name: str, out: Path, jobs: int | None, course: Path | None) -> None:
    """Verify an assignment, and write the students' zip."""
    from rlgrade.author.verify import verify
    from rlgrade.course import Course
    from rlgrade.errors import UserError
    from rlgrade.release.archive import under, write_folder, zipped
    from rlgrade.release.student import student_files
    from rlgrade.seed import course_seed

    found = Course.find(course)
    assignment = found.assignment(name)
    if misses := verify(assignment, [course_seed(found)], jobs).misses:
        raise UserError("\n  ".join([f"{name} is not released, since it fails verify:", *misses]))
    write_folder(out, {f"{name}.zip": zipped(under(name, student_files(assignment)))})
    click.echo(f"For students: {out / name}.zip")
