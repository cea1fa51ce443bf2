import sys
from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("run")
@click.argument("name", required=False)
@click.option("--solution", is_flag=True, help="Run the reference solution.")
@_options.out
@_options.course
def command(name: str | None, solution: bool, out: Path, course: Path | None) -> None:
    """Run an assignment's experiment, and draw its figures."""
    from rlgrade.calls.host import Console
    from rlgrade.calls.local import MAX_PRINTS, load_folder
    from rlgrade.check.own import code_folder
    from rlgrade.course import find_assignment
    from rlgrade.course.experiment import run_experiment
    from rlgrade.terminal import note_text

    assignment = find_assignment(name, course)
    sys.path.append(str(assignment.public))
    folder = assignment.secret if solution else code_folder(assignment)
    program = load_folder(assignment, folder, Console(MAX_PRINTS))
    for note in program.report.notes:
        click.echo(note_text(note), err=True)
    run_experiment(assignment, program.names(), out)
    click.echo(f"The figures and results.json are in {out}")
