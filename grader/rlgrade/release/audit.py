"""A last look at what is about to reach students, for anything secret."""

import ast
import io
import zipfile
from collections.abc import Iterable, Iterator

from rlgrade.author.archive import Files
from rlgrade.author.leaks import find_leaks, secret_lines
from rlgrade.author.uncut import functions_left, markers_left, methods_left, secret_functions
from rlgrade.course import Assignment, read_text
from rlgrade.judge.checks import HIDDEN_CHECKS
from rlgrade.load.notebooks import read_cells
from rlgrade.load.split import source_lines
from rlgrade.release.student import KIT


def secrets_of(assignment: Assignment, seed: str) -> list[str]:
    """The solution's lines, the seed, and hidden checks whole: public ones share their lines."""
    text = read_text(assignment.secret / HIDDEN_CHECKS)
    checks = [
        ast.get_source_segment(text, node) or ast.unparse(node)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test")
    ]
    return [*secret_lines(assignment), seed, *checks]


def audit(assignment: Assignment, seed: str, files: Files) -> list[str]:
    """Describe each secret that these files would give to students."""
    texts = dict(_texts(files))
    found = list(find_leaks(secrets_of(assignment, seed), texts.items()))
    functions = secret_functions(assignment)
    # The kit is our own code, which speaks of markers.
    for name in (name for name in texts if not name.startswith(f"{KIT}/")):
        found += markers_left(name, texts[name], assignment.questions)
        if name.endswith(".py"):
            found += functions_left(name, texts[name], functions)
    # An imported notebook has shown already which methods students get.
    for name in () if assignment.original else files.keys() & assignment.settings.files:
        found += methods_left(name, texts[name], assignment.questions)
    return found


def leaks(secrets: Iterable[str], files: Files) -> list[str]:
    return list(find_leaks(secrets, _texts(files)))


def _texts(files: Files) -> Iterator[tuple[str, str]]:
    """Yield all that can be read in the files, inside archives and notebooks too."""
    for name, data in files.items():
        if "lab-runtime/" in name:
            continue  # Pyodide, NumPy and Gymnasium, as published.
        if name.endswith((".zip", ".whl", ".npz")):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                yield from _texts({f"{name}/{n}": archive.read(n) for n in archive.namelist()})
            continue
        yield name, "\n".join(source_lines(data))
        if name.endswith(".ipynb"):
            cells = read_cells(name, data)
            code = (cell.text for cell in cells if cell.cell_type == "code")
            yield f"a cell of {name}", "\n".join(cell.text for cell in cells)
            yield f"{name}, read as .py", "\n".join(code)
