from pathlib import Path

import click


@click.command("init")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Start a course of your own, as a copy of the bundled one."""
    from rlgrade.author.start import start_course

    course = start_course(folder)
    click.echo(f"{folder} is a course with {', '.join(course.names)}.")
    click.echo("It holds the solutions, so keep it private. Students get `rlgrade release NAME`.")
