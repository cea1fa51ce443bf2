"""Options that several commands share."""

from pathlib import Path

import click

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

course = click.option(
    "--course", type=FOLDER, help="The course's folder. Default: at or above the working folder."
)
out = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="out",
    show_default=True,
    help="The folder to write to.",
)
container = click.option(
    "--container", is_flag=True, help="Run student code in Docker or Podman, even on Linux."
)
jobs = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), help="Submissions at a time. Default: one a core."
)
graded_course = click.option(
    "--course", type=FOLDER, help="The course's folder. Default: where it was for the last run."
)
