from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("generate")
@click.argument("name", required=False)
@click.option("--force", is_flag=True, help="Overwrite a stub that someone has started to fill.")
@_options.course
def command(name: str | None, force: bool, course: Path | None) -> None:
    """Write the stubs, notebook and public cases from the reference."""
    from rlgrade.author.generate import generate
    from rlgrade.course import Course

    for assignment in Course.find(course).assignments(name):
        written = ", ".join(path.name for path in generate(assignment, force))
        click.echo(f"{assignment.name}: {f'wrote {written}' if written else 'up to date'}")
