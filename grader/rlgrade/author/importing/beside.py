"""Finds the files that students get with a notebook."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rlgrade.author.archive import files_in, under
from rlgrade.author.importing.source import SourceCell
from rlgrade.course import HANDOUT, SETTINGS
from rlgrade.course.changes import CHANGES
from rlgrade.course.experiment import EXPERIMENT
from rlgrade.course.original import ORIGINAL
from rlgrade.judge.checks import CONFTEST, HIDDEN_CHECKS, PUBLIC_CHECKS
from rlgrade.load.cells import written_file

_OURS = {HANDOUT, SETTINGS, CHANGES, ORIGINAL, EXPERIMENT, PUBLIC_CHECKS, HIDDEN_CHECKS, CONFTEST}


def files_beside(
    notebook: Path, cells: Sequence[SourceCell], note: Callable[[SourceCell | str, str], None]
) -> dict[str, bytes]:
    """What nbgrader releases with it, and what its `%%writefile` cells make."""
    files = {}
    for name, data in _in_folder(notebook.resolve().parent, cells):
        if name in _OURS:
            note(name, "left out, since rlgrade has a file of that name.")
        elif re.search(rb"(BEGIN|END) (SOLUTION|HIDDEN)", data):
            note(name, "left out, since it holds a solution or a hidden test.")
        else:
            files[name] = data
    for cell in cells:
        if cell.is_code and (made := written_file(cell.text())):
            name, text = made
            if cell.secret_text or name in _OURS or not re.fullmatch(r"\w[\w.-]*", name):
                note(cell, f"left out, since `%%writefile {name}` makes no plain given file.")
            else:
                files[name] = text.encode()
    return files


def _in_folder(folder: Path, cells: Sequence[SourceCell]) -> Iterator[tuple[str, bytes]]:
    text = "\n".join(cell.text() + cell.code for cell in cells)
    for path in sorted(folder.glob("[!.]*")):
        word = re.escape(path.stem if path.suffix == ".py" else path.name)
        # Outside nbgrader's source/, the folder may hold anything, this course included.
        is_named = re.search(rf"(import |from |['\"(/]){word}\b", text)
        wanted = folder.parent.name == "source" or is_named
        if not wanted or path.name in ("__pycache__", "assignments", "solutions"):
            continue
        is_folder = path.is_dir()
        files = under(path.name, files_in(path)) if is_folder else {path.name: path.read_bytes()}
        yield from (file for file in files.items() if not file[0].endswith(".ipynb"))
