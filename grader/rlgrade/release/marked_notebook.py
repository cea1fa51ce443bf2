"""The notebook that formgrader shows: the released one, filled with a student's work.

No Markdown or HTML of the student's reaches it as it came, since formgrader would run its scripts.
"""

import contextlib
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from nbformat import NotebookNode

from rlgrade.author.archive import Files
from rlgrade.author.notebook import ANSWER, CHECK, new_cell
from rlgrade.course import Assignment
from rlgrade.errors import Ungradable
from rlgrade.intake.answers import WRITTEN, written_answers
from rlgrade.intake.pictures import is_picture, picture_address
from rlgrade.intake.unpack import LEFT_OUT
from rlgrade.load.notebooks import is_notebook, read_cells
from rlgrade.load.split import source_lines
from rlgrade.release.cell import cell_feedback, remarks
from rlgrade.release.inert import inert_markdown, inert_outputs, printed
from rlgrade.results import Result

# Written answers cite the student's own figures, so saved outputs are kept, up to this much.
MAX_OUTPUT_CHARACTERS = 8 * 2**20
MAX_FILE_BYTES = 2**20


@dataclass(frozen=True, eq=False)
class _Code:
    """A code cell or a .py file that was handed in."""

    path: str
    text: str
    outputs: Any = None
    whole_file: bool = False


def marked_cells(
    released: list[NotebookNode], files: Files, assignment: Assignment, result: Result
) -> list[NotebookNode]:
    """Put each answer beside its score, and all other work where the experiment was."""
    work = _Work(files, assignment, result)
    written = written_answers(files, assignment)
    cells = copy.deepcopy(released)
    for cell in cells:
        name = cell.metadata.get("nbgrader", {}).get("grade_id", "")
        if name.startswith(ANSWER):
            cell.source, cell.outputs = work.answer(name.removeprefix(ANSWER))
        elif name.startswith(CHECK):
            cell.outputs = [printed(cell_feedback(result, name.removeprefix(CHECK)))]
        elif name.startswith(WRITTEN):
            elsewhere = ", but see **Other text** above" if "" in written else ""
            text = written.get(name.removeprefix(WRITTEN), f"*No answer was found{elsewhere}.*")
            cell.source = inert_markdown(text)
    others = list(work.others({cell.source.strip() for cell in released}))
    if "" in written:
        others.append(_text("## Other text\n\n" + written[""]))
    place = next((i for i, cell in enumerate(cells) if cell.id == "figures"), len(cells))
    cells[place:] = others + [
        cell for cell in cells[place:] if cell.id not in ("figures", "check-all", "experiment")
    ]
    if said := remarks(result):
        cells.insert(0, _text("\n".join(f"    {line}" for line in "\n".join(said).split("\n"))))
    for number, cell in enumerate(cells):
        if "nbgrader" not in cell.metadata:
            cell.id = f"cell-{number}"
    return cells


class _Work:
    """A student's code, outputs and pictures. Each is shown once."""

    def __init__(self, files: Files, assignment: Assignment, result: Result) -> None:
        ours = {path.name for path in assignment.public.glob("*.py")} - {*assignment.settings.files}
        self._result = result
        self._room = MAX_OUTPUT_CHARACTERS
        self._pictures = {path: data for path, data in files.items() if is_picture(path)}
        self._shown: set[_Code] = set()
        self._code = [
            code
            for path, data in files.items()
            if PurePosixPath(path).name not in ours
            for code in _code_in(path, data)
        ]

    def answer(self, name: str) -> tuple[str, list[NotebookNode]]:
        """The code that defines `name`, and its outputs."""
        # From `def` up to the next statement at the margin, even in code with a syntax error.
        pattern = re.compile(rf"^(def|class) +{name}\b.*(\n([\s#)].*|$))*", re.MULTILINE)
        found = [(code, each[0]) for code in self._code for each in pattern.finditer(code.text)]
        if not found:
            return f"# No definition of {name} was found.", []

        def likelihood(candidate: tuple[_Code, str]) -> tuple[bool, bool]:
            code, definition = candidate
            return code.path in self._result.graded, "NotImplementedError" not in definition

        # Of equals the last counts, as it does in grading.
        code, definition = max(reversed(found), key=likelihood)
        if code.whole_file:
            return f"# From {code.path!r}\n{definition.rstrip()}", []
        self._shown.add(code)
        return code.text, self._outputs(code)

    def others(self, released: set[str]) -> Iterator[NotebookNode]:
        """Yield cells for all but the answers, and what is as it was `released`."""
        path = None
        for code in self._code:
            checks = code.text.startswith("workbook.check(") and code.text.strip() in released
            outputs = [] if checks or code in self._shown else self._outputs(code)
            if not outputs and (code in self._shown or code.text.strip() in {*released, ""}):
                continue
            if code.path != path:
                path = code.path
                passed_over = " (not graded)" if path in self._result.passed_over else ""
                yield _text(f"## Handed in: `{path}`{passed_over}")
            cell = new_cell("code", code.text, "own")
            cell.outputs = outputs
            yield cell
        for path, data in self._pictures.items():
            picture = picture_address(path, data)
            fits = data != LEFT_OUT and self._fits(len(picture))
            shown = f"![]({picture})" if fits else "Too large to show."
            yield _text(f"## Handed in: `{path}`\n\n{shown}")

    def _outputs(self, code: _Code) -> list[NotebookNode]:
        return [each for each in inert_outputs(code.outputs) if self._fits(len(str(each)))]

    def _fits(self, size: int) -> bool:
        fits = size <= self._room
        self._room -= size * fits
        return fits


def _code_in(path: str, data: bytes) -> Iterator[_Code]:
    if is_notebook(path, data):
        # The result says why a notebook cannot be read.
        with contextlib.suppress(Ungradable):
            for cell in read_cells(path, data):
                if cell.cell_type == "code":
                    yield _Code(path, cell.text[:MAX_FILE_BYTES], cell.outputs)
    elif path.lower().endswith((".py", ".py.txt")):
        yield _Code(path, "\n".join(source_lines(data[:MAX_FILE_BYTES])), whole_file=True)


def _text(markdown: str) -> NotebookNode:
    return new_cell("markdown", inert_markdown(markdown), "own")
