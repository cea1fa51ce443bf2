from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("release")
@click.argument("name")
@_options.out
@click.option(
    "--hidden-visibility",
    type=click.Choice(["after_published", "after_due_date", "hidden", "visible"]),
    default="after_published",
    show_default=True,
    help="When Gradescope shows students the outcome of hidden checks.",
)
@click.option("--no-gradescope", is_flag=True, help="Do not try or write the Gradescope zip.")
@_options.jobs
@_options.course
def command(
    name: str,
    out: Path,
    hidden_visibility: str,
    no_gradescope: bool,
    jobs: int | None,
    course: Path | None,
) -> None:
    """Write the students' zip, and the forms for nbgrader and Gradescope."""
    from rlgrade.course import Course
    from rlgrade.release.publish import publish

    for line in publish(Course.find(course), name, out, hidden_visibility, jobs, not no_gradescope):
        click.echo(line)
