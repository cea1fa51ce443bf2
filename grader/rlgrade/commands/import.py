from pathlib import Path

import click


@click.command("import")
@click.argument("notebook", type=click.Path(exists=True, path_type=Path))
@click.option("--name", help="The assignment's name, if not the notebook's.")
@click.option(
    "--course",
    type=click.Path(file_okay=False, path_type=Path),
    help="The course to add to or start. By default, the one at or above the working folder.",
)
def command(notebook: Path, name: str | None, course: Path | None) -> None:
    """Turn an nbgrader source notebook, or each one in a folder, into an assignment."""
    from rlgrade.author.importing.importer import import_notebook
    from rlgrade.course import Course
    from rlgrade.errors import UserError

    notebooks = sorted(notebook.glob("[!.]*.ipynb")) if notebook.is_dir() else [notebook]
    if not notebooks or (name and notebooks[1:]):
        raise UserError(f"{notebook} holds {len(notebooks)} notebooks. Name one of them.")
    try:
        home = Course.find(course)
    except UserError:
        home = Course((course or Path.cwd()).resolve())
    for path in notebooks:
        assignment, notes = import_notebook(home, path, name)
        written = sum(assignment.settings.written.values())
        click.echo(
            f"{assignment.name}: {assignment.max:g} points from checks and {written:g} marked by "
            f"a person, in {assignment.public} and {assignment.secret}"
        )
        for note in notes:
            click.echo(f"  {note}")
