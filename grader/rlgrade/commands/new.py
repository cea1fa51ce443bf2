from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("new")
@click.argument("name")
@_options.course
def command(name: str, course: Path | None) -> None:
    """Add a small assignment that already verifies, to turn into your own."""
    from rlgrade.author.start import start_assignment
    from rlgrade.course import Course

    assignment = start_assignment(Course.find(course), name)
    click.echo(f"Wrote {assignment.public} and {assignment.secret}.")
    click.echo(f"After each change: rlgrade generate {name} && rlgrade verify {name}")
