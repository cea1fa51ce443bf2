"""Reads an nbgrader source notebook: what each cell is for, and which parts of it are secret."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from rlgrade.course import read_text
from rlgrade.errors import Ungradable, UserError
from rlgrade.intake.answers import NO_ANSWER
from rlgrade.load.cells import parsed, python_of
from rlgrade.load.needs import names_of
from rlgrade.load.notebooks import read_cells

# nbgrader's settings, as it spells them, and their defaults.
DELIMITERS = {
    "begin_solution_delimeter": "BEGIN SOLUTION",
    "end_solution_delimeter": "END SOLUTION",
    "begin_test_delimeter": "BEGIN HIDDEN TESTS",
    "end_test_delimeter": "END HIDDEN TESTS",
    "begin_mark_scheme_delimeter": "BEGIN MARK SCHEME",
    "end_mark_scheme_delimeter": "END MARK SCHEME",
}
BLANK_CODE = ("# YOUR CODE HERE", "raise NotImplementedError()")


class _Metadata(msgspec.Struct):
    grade: bool = False
    solution: bool = False
    locked: bool = False
    task: bool = False
    points: float | None = None


@dataclass(frozen=True)
class Part:
    # "solution", "test" or "mark_scheme" if it lay between such markers.
    secret: str
    lines: tuple[str, ...]
    # That of its first marker.
    indent: str = ""


@dataclass(frozen=True)
class SourceCell:
    number: int
    id: str
    is_code: bool
    # As in `ReleasedCell`.
    kind: Any
    points: float
    parts: tuple[Part, ...]
    attachments: Any = None

    def __str__(self) -> str:
        return f"cell {self.number}" + (f" ({self.id})" if self.id else "")

    def __hash__(self) -> int:
        return self.number

    def text(self, *secrets: str) -> str:
        """What anyone may see, and these kinds of secret."""
        shown = [part for part in self.parts if not part.secret or part.secret in secrets]
        return "\n".join(line for part in shown for line in part.lines).strip("\n")

    @property
    def secret_text(self) -> str:
        return "\n".join(line for part in self.parts if part.secret for line in part.lines).strip()

    @property
    def released(self) -> str:
        """As `nbgrader generate_assignment` leaves it."""
        blank = BLANK_CODE if self.is_code else (NO_ANSWER,)
        lines: list[str] = []
        for part in self.parts:
            if part.secret == "solution":
                lines += [part.indent + line for line in blank]
            elif not part.secret:
                lines += part.lines
        return "\n".join(lines).strip()

    @cached_property
    def code(self) -> str:
        """All of its Python, without magics."""
        secrets = ("solution", "test") if self.kind == "test" else ("solution",)
        return python_of(self.text(*secrets)) if self.is_code else ""

    @cached_property
    def statements(self) -> list[ast.stmt]:
        return parsed(self.code) or []


def binds(statements: list[ast.stmt]) -> set[str]:
    return {name for node in statements for name in names_of(node).binds}


def mentions(statements: list[ast.stmt]) -> set[str]:
    found = map(names_of, statements)
    return {name for each in found for name in each.mentions | each.inner}


def read_source(path: Path) -> list[SourceCell]:
    try:
        cells = read_cells(str(path), path.read_bytes())
    except Ungradable as error:
        raise UserError(str(error)) from error
    match json.loads(read_text(path)):
        case {"metadata": {"kernelspec": {"language": str(name)}}} if name.lower() != "python":
            raise UserError(f"{path} is in {name}, and only Python can be imported")
    delimiters = _delimiters(path)
    found: list[SourceCell] = []
    for number, cell in enumerate(cells, start=1):
        where = f"{path}, cell {number}"
        stored = cell.metadata.get("nbgrader", {}) if isinstance(cell.metadata, dict) else {}
        try:
            metadata = msgspec.convert(stored, _Metadata, strict=False)
        except msgspec.ValidationError as error:
            raise UserError(f"{where}: {error}") from error
        is_code = cell.cell_type == "code"
        parts = tuple(_parts(cell.text, delimiters, where))
        has_solution = any(part.secret == "solution" for part in parts)
        if metadata.solution and not has_solution:
            if stored.get("checksum") and cell.text.strip().endswith((BLANK_CODE[1], NO_ANSWER)):
                raise UserError(f"{where} has no solution. Import the notebook in source/.")
            parts = (Part("solution", tuple(line for each in parts for line in each.lines)),)
        kind = _kind(metadata, is_code, has_solution)
        if kind in ("test", "written", "task") and not re.fullmatch(r"[\w.-]+", cell.grade_id):
            raise UserError(f"{where} is graded, and needs a grade_id of letters, digits, - and _")
        if cell.grade_id and any(cell.grade_id == other.id for other in found):
            raise UserError(f"{where} has the grade_id {cell.grade_id}, as an earlier cell has")
        points = max(metadata.points or 0, 0) if metadata.grade or metadata.task else 0
        found.append(
            SourceCell(number, cell.grade_id, is_code, kind, points, parts, cell.attachments)
        )
    if not any(cell.points for cell in found):
        raise UserError(f"{path} has no cell with points, so it is no nbgrader source notebook")
    return found


def _kind(metadata: _Metadata, is_code: bool, has_solution: bool) -> str:
    is_solution = metadata.solution or has_solution
    if metadata.task or (metadata.grade and not is_solution and not is_code):
        return "task"
    if is_solution:
        return "answer" if is_code and not metadata.grade else "written"
    if metadata.grade:
        return "test"
    return "locked" if metadata.locked and is_code else "given"


def _delimiters(notebook: Path) -> dict[str, str]:
    """The course may have its own, and text between unknown ones would be taken for public."""
    configs = (folder / "nbgrader_config.py" for folder in notebook.resolve().parents[:3])
    text = next((read_text(path) for path in configs if path.is_file()), "")
    found = re.findall(r"""^\s*c\.\w+\.(\w+_delimeter)\s*=\s*(['"])(.+?)\2""", text, re.MULTILINE)
    return DELIMITERS | {name: value for name, _, value in found if name in DELIMITERS}


def _parts(text: str, delimiters: Mapping[str, str], where: str) -> Iterator[Part]:
    secret, indent, lines = "", "", list[str]()
    for line in text.split("\n"):
        markers = [
            name for name in DELIMITERS if delimiters[name] in line or DELIMITERS[name] in line
        ]
        if not markers:
            if re.match(r"\W*(BEGIN|END)[ _-]*(HIDDEN|SOLUTION)\w*( TESTS?)?\W*$", line, re.I):
                raise UserError(f"{where}: `{line.strip()}` is no marker that nbgrader knows")
            lines.append(line)
            continue
        edge, _, kind = markers[0].removesuffix("_delimeter").partition("_")
        if secret != ("" if edge == "begin" else kind):
            raise UserError(f"{where}: `{line.strip()}` does not match the marker before it")
        yield Part(secret, tuple(lines), indent)
        secret, indent, lines = "" if secret else kind, line.removesuffix(line.lstrip()), []
    if secret:
        raise UserError(f"{where}: {delimiters[f'begin_{secret}_delimeter']} is never ended")
    yield Part("", tuple(lines))
