import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rlgrade.commands import _options
from rlgrade.errors import UserError

if TYPE_CHECKING:
    from rlgrade.course import Assignment

# A browser keeps saved models by address, so the port must not vary from run to run.
PORT = 8642


@click.command("lab")
@click.argument("name", required=False)
@click.option("--solution", is_flag=True, help="Use the reference solution.")
@click.option(
    "--export",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the lab to this folder, for a static host, and do not serve it.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=PORT, show_default=True)
@click.option("--browser/--no-browser", default=True, help="Open the page. Default: open it.")
@_options.course
def command(
    name: str | None,
    solution: bool,
    export: Path | None,
    port: int,
    browser: bool,
    course: Path | None,
) -> None:
    """Train your own code on cart-pole, in a browser."""
    import threading
    import webbrowser

    from rlgrade_tools.lab import LabError, runtime, server, site

    assignment = _with_lab(name, course)
    folder = assignment.secret if solution else assignment.public
    code = [folder / file for file in assignment.settings.files]
    code += [assignment.public / file for file in assignment.settings.provided]
    for path in code:
        if not path.is_file():
            raise UserError(f"{path} is missing")
    try:
        files = site.lab_site(runtime.find_runtime(assignment.public), code)
        if export:
            site.export(files, export)
            click.echo(f"The lab is in {export}. Its visitors can read {code[0]}.")
            return
        with server.LabServer(files, port) as serving, contextlib.suppress(KeyboardInterrupt):
            click.echo(f"The lab for {code[0]} is at {serving.url}\nPress Ctrl-C to stop it.")
            if browser:
                # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=[serving.url], daemon=True).start()
            serving.serve_forever()
    except LabError as error:
        raise UserError(str(error)) from error


def _with_lab(name: str | None, start: Path | None) -> "Assignment":
    """Return the assignment that is meant: in a course, the only one that has a lab."""
    from rlgrade.course import Course, find_assignment

    try:
        assignment = find_assignment(name, start)
    except UserError:
        if name:
            raise
        labs = [each for each in Course.find(start).assignments(None) if each.lab]
        if len(labs) != 1:
            choices = ", ".join(each.name for each in labs) or "none"
            raise UserError(
                f"name an assignment that has a lab. This course has: {choices}"
            ) from None
        return labs[0]
    if not assignment.lab:
        raise UserError(f"{assignment.name} has no lab")
    return assignment
