"""Finds the code that a student means to check: in the stubs, or in the notebook."""

import ast
import shutil
from pathlib import Path

import click

from rlgrade.course import Assignment, read_text
from rlgrade.errors import Ungradable
from rlgrade.load.notebooks import as_stub, finished
from rlgrade.load.split import source_lines, split


def code_folder(assignment: Assignment) -> Path:
    """Return the folder to load the stubs from. As in grading, the further work counts."""
    notebook = assignment.public / f"{assignment.name}.ipynb"
    # Students rename the folder, and the notebook too.
    found = [notebook] if notebook.is_file() else sorted(assignment.public.glob("*.ipynb"))
    if len(found) != 1:
        return assignment.public
    notebook, stubs = found[0], assignment.settings.files
    paths = [path for stub in stubs if (path := assignment.public / stub).is_file()]
    texts = dict.fromkeys(stubs, "") | {path.name: read_text(path) for path in paths}
    try:
        script = as_stub(notebook.name, notebook.read_bytes(), texts, assignment.questions)
    except Ungradable as error:
        click.echo(f"Not using the notebook: {error}", err=True)
        return assignment.public

    in_notebook = finished(_statements(script.code.encode()), assignment.questions)
    nodes = [node for path in paths for node in _statements(path.read_bytes())]
    in_stubs = finished(nodes, assignment.questions)
    names = " and ".join(stubs)
    if paths and not in_notebook.keys() > in_stubs.keys():
        if not (in_notebook.keys() < in_stubs.keys() or in_notebook == in_stubs):
            click.echo(
                f"Using {names}. {notebook.name} has other answers: hand in only the one you mean.",
                err=True,
            )
        return assignment.public

    click.echo(f"Using {notebook.name} as last saved: it is further on than {names}.", err=True)
    folder = assignment.public / ".rlgrade" / "notebook"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for stub in stubs:
        (folder / stub).write_bytes(script.code.encode())
    return folder


def _statements(data: bytes) -> list[ast.stmt]:
    return split(source_lines(data))[0]
