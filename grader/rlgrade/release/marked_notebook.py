"""The notebook that formgrader shows: a student's work, with each cell that nbgrader expects."""

import contextlib
import copy
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import msgspec
import nbformat
from nbformat import NotebookNode

from rlgrade.author.notebook import ANSWER, CHECK, new_cell, notebook_name
from rlgrade.course import Assignment
from rlgrade.errors import Ungradable
from rlgrade.intake.answers import WRITTEN
from rlgrade.load.notebooks import Cell, is_notebook, read_cells
from rlgrade.load.split import source_lines
from rlgrade.release.cell import cell_feedback
from rlgrade.results import Result

# Written answers cite the student's own figures, so saved outputs are kept, up to this much.
MAX_OUTPUT_CHARACTERS = 4 * 2**20
MAX_FILE_BYTES = 2**20
ABSENT = "*This cell was not handed in. Any answer is above.*"


class _Output(msgspec.Struct):
    text: str | list[str] = ""
    data: dict[str, Any] = {}


def marked_cells(
    released: list[NotebookNode], files: Mapping[str, bytes], assignment: Assignment, result: Result
) -> list[NotebookNode]:
    """Return the student's cells and files, then any of nbgrader's cells that those lack."""
    known = {cell.metadata.nbgrader.grade_id: cell for cell in released if _grade_id(cell.metadata)}
    own = [*_notebook(files, assignment), *_other_files(files, assignment)]
    ids = [_grade_id(cell.metadata) or str(cell.id) for cell in own]
    # Of duplicates the last counts, as it does in grading.
    last = {grade_id: index for index, grade_id in enumerate(ids) if grade_id in known}
    room = MAX_OUTPUT_CHARACTERS
    cells = []
    for index, (grade_id, cell) in enumerate(zip(ids, own, strict=True)):
        if last.get(grade_id) == index:
            shown = copy.deepcopy(known[grade_id])
            shown.source = cell.text
        else:
            shown = new_cell(cell.cell_type, cell.text, f"own-{index}")
            for size, output in _outputs(cell) if cell.cell_type == "code" else ():
                if size <= room:
                    shown.outputs.append(output)
                    room -= size
        cells.append(shown)
    for grade_id in (each for each in known if each not in last and each != "setup"):
        cells.append(copy.deepcopy(known[grade_id]))
        if grade_id.startswith(ANSWER):
            cells[-1].source = f"# {grade_id.removeprefix(ANSWER)}: any code for it is above."
        elif grade_id.startswith(WRITTEN):
            cells[-1].source = f"**{grade_id.removeprefix(WRITTEN)}**: {ABSENT}"
    for shown in cells:
        if (grade_id := _grade_id(shown.metadata)).startswith(CHECK):
            shown.outputs = [_printed(cell_feedback(result, grade_id.removeprefix(CHECK)))]
    return cells


def _grade_id(metadata: Any) -> str:
    match metadata:
        case {"nbgrader": {"grade_id": str(grade_id)}}:
            return grade_id
    return ""


def _notebook(files: Mapping[str, bytes], assignment: Assignment) -> list[Cell]:
    """The cells of every notebook, ending with the one that has the released name."""
    names = [name for name, data in files.items() if is_notebook(name, data)]
    cells = []
    for name in sorted(names, key=lambda name: name.endswith(f"/{notebook_name(assignment)}")):
        with contextlib.suppress(Ungradable):
            cells += read_cells(name, files[name])
    return cells


def _other_files(files: Mapping[str, bytes], assignment: Assignment) -> Iterator[Cell]:
    """Code and written answers that came as files."""
    ours = {path.name for path in assignment.public.iterdir()} - {*assignment.settings.files}
    for name, data in files.items():
        path = PurePosixPath(name)
        new = path.name not in {*ours, "START.md"} and not is_notebook(name, data)
        if new and path.suffix in (".py", ".md"):
            text = "\n".join(source_lines(data[:MAX_FILE_BYTES]))
            yield Cell("code" if path.suffix == ".py" else "markdown", f"# {path.name}\n\n{text}")


def _outputs(cell: Cell) -> Iterator[tuple[int, NotebookNode]]:
    """Yield the size and a copy of each saved print and picture. HTML could hold a script."""
    try:
        saved = msgspec.convert(cell.outputs or [], list[_Output])
    except msgspec.ValidationError:
        return
    for output in saved:
        picture = output.data.get("image/png")
        if text := Cell(source=output.text[:MAX_FILE_BYTES]).text:
            yield len(text), _printed(text)
        elif isinstance(picture, str) and re.fullmatch(r"[A-Za-z0-9+/=\n]+", picture):
            yield len(picture), _output("display_data", data={"image/png": picture}, metadata={})


def _printed(text: str) -> NotebookNode:
    return _output("stream", name="stdout", text=text)


def _output(kind: str, **fields: Any) -> NotebookNode:
    return nbformat.from_dict({"output_type": kind, **fields})  # type: ignore[no-untyped-call]
