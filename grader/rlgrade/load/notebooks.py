"""Reads a notebook's code as one file. No kernel is started, and no metadata is relied on."""

import contextlib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from rlgrade.course.original import TEST_MARK, Original, ReleasedCell
from rlgrade.course.stub_parts import stub_parts
from rlgrade.errors import Ungradable, UserError
from rlgrade.load.cells import DEFINES, parsed, python_of, written_file
from rlgrade.load.needs import DEFINITIONS
from rlgrade.load.places import join_cells
from rlgrade.load.split import text_lines
from rlgrade.load.statements import is_stub
from rlgrade.results import Status

MAX_CODE_BYTES = 2 * 2**20
_IMPORT = re.compile(r"^(?:from [\w.]+ )?import [\w., ]+$", re.MULTILINE)


class Cell(msgspec.Struct):
    cell_type: str = "code"
    source: str | list[str] = ""
    id: Any = None
    metadata: Any = None
    outputs: Any = None
    attachments: Any = None

    @property
    def text(self) -> str:
        return "\n".join(text_lines("".join(self.source)))

    @property
    def grade_id(self) -> str:
        match self.metadata:
            case {"nbgrader": {"grade_id": str(name)}}:
                return name
        return ""


class _Notebook(msgspec.Struct):
    cells: list[Cell]


@dataclass(frozen=True)
class Script:
    code: str
    # What its `%%writefile` cells make, by file name.
    files: dict[str, bytes]


def is_notebook(name: str, data: bytes) -> bool:
    """By its name, or, since notebooks get renamed to suit an upload form, by how it starts."""
    start = data[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
    renamed = start.startswith(b"{") and (b'"cell_type"' in start or b'"nbformat"' in start)
    return name.lower().endswith(".ipynb") or renamed


def read_cells(name: str, data: bytes) -> list[Cell]:
    try:
        stored = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError) as error:
        raise Ungradable(Status.UNREADABLE, f"{name} is not valid JSON: {error}") from error
    try:
        return msgspec.convert(stored, _Notebook).cells
    except msgspec.ValidationError as error:
        raise Ungradable(Status.UNREADABLE, f"{name} is not a notebook: {error}") from error


def as_stub(
    name: str,
    data: bytes,
    stubs: Mapping[str, str],
    questions: Collection[str],
    original: Original | None = None,
) -> Script:
    """Return a notebook as the text of a stub. `stubs` holds each stub, or its reference, by name.

    The stubs' given code comes first, since a kernel remembers the imports of a deleted cell.
    """
    if original:
        imports = dict.fromkeys(_IMPORT.findall("\n".join(stubs.values())))
        return read_script(name, data, stubs, "\n".join(imports), original)
    given = ""
    for text in stubs.values():
        # A student's own stub may be in any state.
        with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError, UserError):
            given += "".join(code for part, code in stub_parts(text, questions, stubs) if not part)
    return read_script(name, data, stubs, given)


def read_script(
    name: str,
    data: bytes,
    stubs: Collection[str],
    given: str = "",
    original: Original | None = None,
) -> Script:
    """Return the code from top to bottom. A cell that writes one of `stubs` counts as code."""
    every = enumerate(read_cells(name, data), start=1)
    cells = [(number, *_as_graded(cell, original)) for number, cell in every]
    cells = [(n, is_code, text) for n, is_code, text in cells if is_code or DEFINES.search(text)]
    if sum(len(text) for _, _, text in cells) > MAX_CODE_BYTES:
        raise Ungradable(Status.REFUSED, f"the code in {name} is over {MAX_CODE_BYTES >> 20} MB")
    files: dict[str, bytes] = {}
    codes: dict[int, str] = {}
    for number, is_code, text in cells:
        file, body = written_file(text) or (None, text)
        if is_code and file and file not in stubs:
            files[file] = body.encode()
        elif is_code:
            codes[number] = python_of(text, stubs)
    # A cell retyped as text still counts, unless it is an old version of what a code cell holds.
    present = set().union(*map(_written_in, codes.values()))
    for number, is_code, text in cells:
        if not is_code and parsed(code := python_of(text)) and _written_in(code) - present:
            codes[number] = code
    return Script(join_cells(name, given, codes), files)


def _as_graded(cell: Cell, original: Original | None) -> tuple[bool, str]:
    """Whether it is code, and its text. As in nbgrader, tests and locked cells are the released."""
    match original and original.cell_for(cell.grade_id, cell.text):
        case ReleasedCell(kind="test") as test:
            return True, f"{TEST_MARK}{test.id}\n{test.leaves}"
        case ReleasedCell(kind="locked", text=text):
            return True, text
    return cell.cell_type == "code", cell.text


def _written_in(code: str) -> set[str]:
    blank = {
        node.name for node in parsed(code) or () if isinstance(node, DEFINITIONS) and is_stub(node)
    }
    return set(DEFINES.findall(code)) - blank
