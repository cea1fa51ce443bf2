"""A last look at what is about to reach students, for anything secret."""

import ast
import io
import zipfile
from collections.abc import Iterable, Iterator

from rlgrade.author.archive import Files
from rlgrade.author.leaks import find_leaks, secret_lines
from rlgrade.course import Assignment, read_text
from rlgrade.judge.checks import HIDDEN_CHECKS
from rlgrade.load.notebooks import read_cells


def secrets_of(assignment: Assignment, seed: str) -> list[str]:
    """The solution's lines, the seed, and hidden checks whole: public ones share their lines."""
    text = read_text(assignment.secret / HIDDEN_CHECKS)
    checks = [
        ast.get_source_segment(text, node) or ast.unparse(node)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test")
    ]
    return [*secret_lines(assignment), seed, *checks]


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
        yield name, data.decode(errors="replace")
        if name.endswith(".ipynb"):
            yield f"a cell of {name}", "\n".join(cell.text for cell in read_cells(name, data))
