"""Makes an assignment's notebook from its handout and its stubs."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from rlgrade.author.archive import renderer
from rlgrade.author.handout import place_in_release, question_headings, relinked, sections
from rlgrade.course import Assignment
from rlgrade.course.original import CELL_MARK, MARKS, TEST_MARK
from rlgrade.course.stub_parts import stub_parts
from rlgrade.course.stubs import BEGIN
from rlgrade.intake.answers import NO_ANSWER, WRITTEN
from rlgrade.intake.pictures import is_picture, picture_address

if TYPE_CHECKING:
    from nbformat import NotebookNode

# What the ids of nbgrader's cells start with.
ANSWER, CHECK = "answer-", "check-"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}

render = renderer("rlgrade.author")


def _nbformat() -> Any:
    """Importing it takes over a second, which a release with no change does not need."""
    import nbformat

    return nbformat


def notebook_name(assignment: Assignment) -> str:
    return f"{assignment.name}.ipynb"


def notebook_bytes(cells: list[NotebookNode]) -> bytes:
    notebook = _nbformat().v4.new_notebook(cells=cells, metadata=METADATA)
    return (_nbformat().writes(notebook) + "\n").encode()


def new_cell(kind: str, source: str, name: str, **metadata: Any) -> NotebookNode:
    make = _nbformat().v4.new_code_cell if kind == "code" else _nbformat().v4.new_markdown_cell
    # nbformat's own ids are random, and a generated file must be the same every time.
    cell_id = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64]
    return make(source.strip("\n"), id=cell_id, metadata=metadata)


def notebook_cells(
    assignment: Assignment, code: Mapping[str, str], hidden: Mapping[str, str] | None = None
) -> list[NotebookNode]:
    """`code` is the stubs or the reference, and `hidden` ends each question's check cell."""
    answers = _answer_cells(assignment, code)
    files = " and ".join(f"`{name}`" for name in code)
    setup = render("setup-cell.py", name=assignment.name, requires=assignment.settings.requires)
    opening = [
        new_cell("markdown", render("guide-cell.md", files=files), "guide"),
        _marked("code", setup, "setup", locked=True),
    ]
    # Written questions ask about the figures, so those come before the ones that follow the code.
    experiment = [
        new_cell("markdown", "Check everything, then draw the figures with your code.", "figures"),
        new_cell("code", "workbook.check()", "check-all", tags=["raises-exception"]),
        new_cell("code", "workbook.run()", "experiment", tags=["raises-exception"]),
    ]
    cells: list[NotebookNode] = []
    handout = relinked(assignment, lambda path: _address(assignment, path))
    for number, text in enumerate(sections(handout)):
        if not answers and re.match(r"#+ Written", text):
            cells, experiment = cells + experiment, []
        cells += [new_cell("markdown", text, f"handout-{number}"), *opening]
        opening = []
        written, name = found[0][:2] if (found := question_headings(text)) else ("", "")
        if written and name in assignment.settings.written:
            points = assignment.settings.written[name]
            cells.append(_marked("markdown", NO_ANSWER, WRITTEN + name, points, solution=True))
        elif name in answers:
            cells += [*answers.pop(name), _check_cell(assignment, name, hidden or {})]
    # `verify` asks for the headings of these.
    for name, answer in answers.items():
        cells += [*answer, _check_cell(assignment, name, hidden or {})]
    return cells + experiment


def _check_cell(assignment: Assignment, name: str, hidden: Mapping[str, str]) -> NotebookNode:
    source = f'workbook.check("{name}")\n{hidden.get(name, "")}'
    cell = _marked("code", source, CHECK + name, assignment.questions[name].points, locked=True)
    # With this tag "Run All" goes on after a check that fails.
    cell.metadata["tags"] = ["raises-exception"]
    return cell


def _marked(
    kind: str,
    source: str,
    grade_id: str,
    points: float | None = None,
    solution: bool = False,
    locked: bool = False,
) -> NotebookNode:
    """A cell that nbgrader knows. It rejects any other key."""
    worth = {} if points is None else {"points": points}
    known = {"grade": points is not None, "solution": solution, "locked": locked, "task": False}
    nbgrader = {"schema_version": 3, "grade_id": grade_id, **known, **worth}
    return new_cell(kind, source, grade_id, nbgrader=nbgrader)


def _answer_cells(assignment: Assignment, code: Mapping[str, str]) -> dict[str, list[NotebookNode]]:
    """Return each question's cell, with those of the given code that lies beside it."""
    if assignment.original:
        return _cells_in_order(assignment, "\n".join(code.values()))
    order = [heading.name for heading in question_headings(relinked(assignment, str))]
    cells: dict[str, list[NotebookNode]] = defaultdict(list)
    for file, text in code.items():
        questions = assignment.questions_in(file) or [*assignment.questions]
        # A file's imports go above whichever of its questions the handout comes to first.
        first = next((name for name in order if name in questions), questions[0])
        waiting: list[NotebookNode] = []
        started = False
        for number, (name, source) in enumerate(stub_parts(text, assignment.questions, code)):
            if name not in questions:
                # Not locked: nbgrader would undo an import that a student adds here.
                given = new_cell("code", source, f"given-{Path(file).stem}-{number}")
                waiting.append(_answer_cell(name, source) if name else given)
                continue
            cells[name if started else first][:0] = waiting
            cells[name].append(_answer_cell(name, source))
            waiting, started = [], True
        cells[questions[-1]][-1:-1] = waiting
    return dict(cells)


def _cells_in_order(assignment: Assignment, text: str) -> dict[str, list[NotebookNode]]:
    """Return the cells of an imported notebook, which must keep their order, by question.

    A question has those from the end of the one before it down to its own last test.
    """
    original = assignment.original
    tested = {cell.id: cell.question for cell in (original.cells if original else ()) if cell.id}
    names = list(assignment.questions)
    starts = [mark.start() for mark in MARKS.finditer(text)]
    cells: dict[str, list[NotebookNode]] = {name: [] for name in names}
    waiting: list[NotebookNode] = []
    for number, (start, end) in enumerate(itertools.pairwise([0, *starts, None])):
        source = text[start:end].removeprefix(f"{CELL_MARK}\n")
        if BEGIN in source or "# TODO" in source:
            waiting.append(_answer_cell(f"cell-{number}", source))
        elif source.strip():
            waiting.append(new_cell("code", source, f"given-{number}"))
        if (name := tested.get(source.partition("\n")[0].removeprefix(TEST_MARK))) in names:
            names = names[names.index(name) :]
            cells[name] += waiting
            waiting = []
    if names:
        cells[names[-1]] += waiting
    return cells


def _answer_cell(name: str, source: str) -> NotebookNode:
    return _marked("code", source, ANSWER + name, solution=True)


def _address(assignment: Assignment, path: Path) -> str:
    """Pictures travel inside the notebook, which a hosted service shows without its folder."""
    if is_picture(path.name):
        return picture_address(path.name, path.read_bytes())
    return quote(place_in_release(assignment, path))
