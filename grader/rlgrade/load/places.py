"""Turns a line of the file that is loaded into the place that the student knows.

A notebook is loaded as one Python file, in which comments say where each cell starts.
"""

import re
from collections.abc import Mapping

from rlgrade.load.split import source_lines
from rlgrade.results import Where

_NOTEBOOK = "# rlgrade: made from the notebook "
# The `pass` keeps a cell that starts indented from joining the function above it.
_CELL = "pass  # rlgrade: cell "
_CELL_LINE = re.compile(rf"{_CELL}(\d{{1,9}})")


def join_cells(notebook: str, given: str, cells: Mapping[int, str]) -> str:
    """Return one file: the code `given`, and then each of `cells`, which are by number."""
    name = "".join(filter(str.isprintable, notebook))
    parts = [f"{_CELL}{number}\n{code}\n\n" for number, code in sorted(cells.items())]
    # The name is kept off the first two lines, where Python looks for a coding declaration.
    return f"\n\n{_NOTEBOOK}{name}\n{given}\n{''.join(parts)}"


def from_notebook(data: bytes) -> bool:
    return data.startswith(f"\n\n{_NOTEBOOK}".encode())


def locate(file: str, data: bytes, line: int) -> Where:
    """Return the student's place for a line of `data`: in `file`, or in a notebook's cell."""
    lines = source_lines(data)
    source = "".join(lines[line - 1 : line]).strip()
    if not from_notebook(data):
        return Where(file, line, source)
    for start in range(min(line - 1, len(lines)), 0, -1):
        if cell := _CELL_LINE.fullmatch(lines[start - 1]):
            return Where(lines[2].removeprefix(_NOTEBOOK), line - start, source, int(cell[1]))
    return Where("the given code", line - 3, source)
