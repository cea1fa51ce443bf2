import contextlib
import functools
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rlgrade.commands import _options
from rlgrade.errors import UserError

if TYPE_CHECKING:
    from rlgrade.course import Assignment
    from rlgrade_tools.lab.site import Code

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
    # Tabs ask at the same time, and reading the notebook rewrites a folder.
    reading = threading.Lock()

    # Choosing between the stubs and a notebook may run the checks, so it waits for a change.
    @functools.lru_cache(maxsize=1)
    def code_of(contents: tuple[bytes, ...]) -> site.Code:
        return _read_code(assignment, solution)

    def read_code() -> site.Code:
        folders = (assignment.public, _home(assignment, solution).parent)
        paths = [path for folder in folders for path in sorted(folder.glob("[!.]*"))]
        with reading:
            return code_of(tuple(p.read_bytes() for p in paths if p.suffix in (".py", ".ipynb")))

    try:
        code = read_code()
        what = "your notebook's code" if code.from_notebook else _home(assignment, solution)
        files = site.lab_site(runtime.find_runtime(assignment.public), read_code)
        if export:
            site.export(files, export)
            click.echo(f"The lab is in {export}. Its visitors can read {what}.")
            return
        with server.LabServer(files, port) as serving, contextlib.suppress(KeyboardInterrupt):
            click.echo(f"The lab for {what} is at {serving.url}\nPress Ctrl-C to stop it.")
            if browser:
                # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=[serving.url], daemon=True).start()
            serving.serve_forever()
    except LabError as error:
        raise UserError(str(error)) from error


def _home(assignment: "Assignment", solution: bool) -> Path:
    return (assignment.secret if solution else assignment.public) / assignment.settings.files[0]


def _read_code(assignment: "Assignment", solution: bool) -> "Code":
    """Return the reference, or the student's work as it is saved now."""
    from rlgrade.check.own import code_folder
    from rlgrade_tools.lab import LabError
    from rlgrade_tools.lab.site import Code

    home = _home(assignment, solution).parent
    folder = home if solution else code_folder(assignment)
    paths = [folder / file for file in assignment.settings.files]
    paths += [assignment.public / file for file in assignment.settings.provided]
    for path in paths:
        if not path.is_file():
            raise LabError(f"{path} is missing")
    files = {path.name: path.read_bytes() for path in paths}
    if folder != home:
        for stub in assignment.settings.files:
            files[stub] = _without_experiments(files[stub], assignment.questions)
    return Code(files, from_notebook=folder != home)


def _without_experiments(script: bytes, questions: Collection[str]) -> bytes:
    """Blank the statements that no question needs: a notebook's plots, trials and long runs."""
    from rlgrade.load.needs import DEFINITIONS, Needs
    from rlgrade.load.split import source_lines, split
    from rlgrade.load.statements import compile_statements

    lines = source_lines(script)
    statements, errors = compile_statements(lines, "notebook", as_main=False)
    nodes = [statement.node for statement in statements]
    needed = {nodes[index].lineno for index in Needs(nodes, questions).of(questions, related=True)}
    kept, dropped = set[int](), set[int]()
    for node in split(lines)[0]:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        span = range(first, (node.end_lineno or first) + 1)
        # A function that does not compile stays, so that the page shows why.
        broken = isinstance(node, DEFINITIONS) and any(line in span for line, _ in errors)
        (kept if broken or node.lineno in needed else dropped).update(span)
    dropped -= kept
    return "\n".join("" if at in dropped else line for at, line in enumerate(lines, 1)).encode()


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
