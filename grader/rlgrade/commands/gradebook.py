from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("gradebook")
@click.argument("folders", metavar="OUT...", nargs=-1, required=True, type=_options.FOLDER)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder to write grades.csv to.",
)
@click.option(
    "--policy",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A TOML file with weights, how many to drop, and late days.",
)
@_options.graded_course
def command(folders: tuple[Path, ...], out: Path, policy: Path | None, course: Path | None) -> None:
    """Add up a term's assignments in one sheet.

    Each OUT is a folder that `rlgrade grade` wrote to.
    """
    from rlgrade.output.term import write_term
    from rlgrade.terminal import printable

    click.echo(printable(write_term(folders, out, policy, course)))
