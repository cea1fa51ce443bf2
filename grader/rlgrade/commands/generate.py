from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("generate")
@click.argument("name", required=False)
@click.option("--force", is_flag=True, help="Overwrite a stub that someone has started to fill.")
@_options.course
def command(name: str | None, force: bool, course: Path | None) -> None:
    """Write the stubs, notebook and public cases from the reference and assignment.toml."""
    from rlgrade.author.changes import describe_changes
    from rlgrade.author.generate import generate, scale_checks
    from rlgrade.course import Assignment, Course

    for assignment in Course.find(course).assignments(name):
        paths = generate(assignment, force) + scale_checks(assignment)
        written = ", ".join(path.name for path in paths)
        click.echo(f"{assignment.name}: {f'wrote {written}' if written else 'up to date'}")
        for change in describe_changes(Assignment.read(assignment.public)):
            click.echo(f"  {change}")
