"""Turns the text of one notebook cell into plain Python, without IPython."""

import ast
import re
import textwrap
from collections.abc import Collection

from rlgrade.load.split import split

DEFINES = re.compile(r"^(?:def|class)\s+(\w+)", re.MULTILINE)
# Cell magics whose body is Python that runs in the notebook's namespace.
_PYTHON_MAGICS = {"time", "capture", "prun", "debug"}
_CELL_MAGIC = re.compile(r"(?:\s*#.*\n)*\s*%%(\w+)(.*)\n?")
_TIMED = re.compile(r"^([ \t]*)%time[ \t]+", re.MULTILINE)
_RUN = re.compile(r"^%run[ \t]+(?:-i[ \t]+)?(?:\./)?([^\W\d]\w*)(?:\.py)?[ \t]*$", re.MULTILINE)
_MAGIC = re.compile(
    r"""^([ \t]*)(?:
        (?:\w+[ \t]*=[ \t]*)?(?:!(?!=)|%+[A-Za-z])  # !pip, %matplotlib, files = !ls
      | (?:pip|conda|cd)[ ][\w./~]                  # the same without their sign
      | \?\??[\w.]+$ | [\w.]+\?\??$                 # np.max?
    )(?:.*\\\n)*.*""",
    re.MULTILINE | re.VERBOSE,
)
# The notebook's own calls, which set up and check the work and are no part of it.
_OURS = re.compile(
    r"workbook(\.check|\.run| = Workbook)\(|autograde\.score\(|from rlgrade\.(notebook|release) "
    r"|if not [\w.]+\(.(assignment\.toml|rlgrade).\)"
)


def parsed(text: str) -> list[ast.stmt] | None:
    try:
        return ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def written_file(text: str) -> tuple[str, str] | None:
    """The name and contents of the file that a `%%writefile` cell makes."""
    magic = _CELL_MAGIC.match(text)
    if magic and magic[1] in ("writefile", "file") and magic[2].strip():
        return magic[2].split()[-1].strip("'\""), text[magic.end() :]
    return None


def python_of(text: str, stubs: Collection[str] = ()) -> str:
    """Return the cell's Python, each line in its place. Writing one of `stubs` counts as code."""
    if magic := _CELL_MAGIC.match(text):
        file, _ = written_file(text) or ("", "")
        is_python = magic[1] in _PYTHON_MAGICS or file in stubs
        return _line_ends(magic[0]) + python_of(text[magic.end() :]) if is_python else ""
    nodes = parsed(text)
    if nodes is None:
        text = _RUN.sub(r"from \1 import *", _TIMED.sub(r"\1", textwrap.dedent(text)))
        text = _MAGIC.sub(lambda magic: f"{magic[1]}pass{_line_ends(magic[0])}", text)
        nodes = parsed(text)
    if nodes is None and DEFINES.search(text):
        # Its syntax error is the student's to hear of, but must not run on into other cells.
        return _with_strings_closed(text)
    lines = text.split("\n")
    if nodes is None:
        # Scratch work, or prose in a code cell: keep what is Python.
        kept = _indexes(split(lines)[0])
        return "\n".join(line if index in kept else "" for index, line in enumerate(lines))
    ours = _indexes([node for node in nodes if _OURS.match(lines[node.lineno - 1])])
    return "\n".join("" if index in ours else line for index, line in enumerate(lines))


def _indexes(nodes: list[ast.stmt]) -> set[int]:
    return {index for node in nodes for index in range(node.lineno - 1, node.end_lineno or 0)}


def _line_ends(text: str) -> str:
    return "\n" * text.count("\n")


def _with_strings_closed(text: str) -> str:
    for quotes in ('"""', "'''"):
        if text.count(quotes) % 2:
            before, _, after = text.rpartition(quotes)
            text = before + quotes[0] + after
    return text
