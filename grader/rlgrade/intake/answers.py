"""Finds a student's written answers, in a notebook or in a text file."""

import contextlib
import itertools
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from rlgrade.course import Assignment
from rlgrade.course.original import Original
from rlgrade.errors import Ungradable
from rlgrade.intake.answer_headings import by_question
from rlgrade.intake.pictures import Pictures
from rlgrade.load.notebooks import Cell, is_notebook, read_cells
from rlgrade.load.split import source_lines

ANSWERS = "answers.md"
TITLE = "# Written answers"
# nbgrader's own words, so that its release and ours agree on what no answer looks like.
NO_ANSWER = "YOUR ANSWER HERE"
# What the id of a written answer's cell starts with.
WRITTEN = "written-"


def blank_answers(assignment: Assignment) -> str:
    """The answers.md that students are given."""
    headings = (
        f"## `{name}` ({points:g} point{'s' * (points != 1)})"
        for name, points in assignment.settings.written.items()
    )
    return TITLE + "\n" + "".join(f"\n{heading}\n\n{NO_ANSWER}\n" for heading in headings)


def written_answers(files: Mapping[str, bytes], assignment: Assignment) -> dict[str, str]:
    """Return the Markdown of each answered question, with its pictures as `data:` addresses.

    Text that belongs to no question is under "". The text is the student's own, raw HTML and
    all: show it with `rlgrade.intake.markdown.safe_html`.
    """
    reader = _Reader(files, assignment)
    # For each question, the first file that has each different answer.
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path in files:
        parts = defaultdict(list)
        for question, text in reader.parts(path):
            if (text := text.replace(NO_ANSWER, "")).strip():
                parts[question].append(text.strip("\n").rstrip())
        for question, texts in parts.items():
            found[question].setdefault("\n\n".join(texts), path)
    order = [*assignment.settings.written, ""]
    return {question: _joined(found[question]) for question in order if question in found}


def _joined(versions: dict[str, str]) -> str:
    if len(versions) == 1:
        return next(iter(versions))
    return "\n\n".join(f"*In `{path}`:*\n\n{text}" for text, path in versions.items())


def _cell_name(cell: Cell) -> str:
    """The id that we gave a cell. Some editors change `id`, and others drop the metadata."""
    return cell.grade_id or str(cell.id)


class _Reader:
    def __init__(self, files: Mapping[str, bytes], assignment: Assignment) -> None:
        self._files = files
        self._questions = list(assignment.settings.written)
        self._original = assignment.original
        self._pictures = Pictures(files)
        released = assignment.public / f"{assignment.name}.ipynb"
        cells = read_cells(released.name, released.read_bytes()) if released.exists() else []
        ours = [cell for cell in cells if cell.cell_type == "markdown"]
        self._our_paragraphs = {_gist(each) for cell in ours for each in cell.text.split("\n\n")}
        self._our_openings = {_opening(cell.text) for cell in ours}

    def parts(self, path: str) -> Iterator[tuple[str, str]]:
        """Yield what the student wrote in this file, each part after its question."""
        data = self._files[path]
        if is_notebook(path, data):
            # The result says why a notebook cannot be read.
            with contextlib.suppress(Ungradable):
                cells = read_cells(path, data)
                ids = {cell.grade_id for cell in cells} - {""}
                if not self._original or self._original.is_ours(ids):
                    yield from self._in_cells(path, cells)
                elif not self._original.is_another(path, ids):
                    yield from self._in_original(path, cells, self._original)
        elif path.lower().endswith((".md", ".markdown", ".txt")):
            yield from self._in_text(path, "\n".join(source_lines(data)))

    def _in_text(self, path: str, text: str) -> Iterator[tuple[str, str]]:
        named = "answer" in PurePosixPath(path).name.lower()
        handout = _opening(text) in self._our_openings
        text = self._pictures.inlined(text.removeprefix(f"{TITLE}\n"), path) if named else text
        parts = by_question(text, self._questions, by_number=named)
        # Any other file is an answer only if it has a question's heading.
        if named or any(question for question, _ in parts):
            for question, part in parts:
                part = self._added(part) if handout else part
                yield question, part if named else self._pictures.inlined(part, path)

    def _in_cells(self, path: str, cells: Sequence[Cell]) -> Iterator[tuple[str, str]]:
        """An answer goes on in the cells under its own, up to the next cell of the handout."""
        current = ""
        for cell in cells:
            name = _cell_name(cell)
            if name.startswith(WRITTEN) and name.removeprefix(WRITTEN) in self._questions:
                current = name.removeprefix(WRITTEN)
                yield current, self._pictures.inlined(cell.text, path, cell.attachments)
            elif cell.cell_type != "code":
                handout = _opening(cell.text) in self._our_openings - {NO_ANSWER}
                current = "" if handout else current
                for question, part in by_question(cell.text, self._questions, exact=True):
                    current = question or current
                    part = self._added(part) if handout else part
                    yield current, self._pictures.inlined(part, path, cell.attachments)

    def _in_original(
        self, path: str, cells: Sequence[Cell], original: Original
    ) -> Iterator[tuple[str, str]]:
        """An answer is its own cell if that was changed, and the cells that were added under it."""
        current, code = "", ""
        has_ids = any(cell.grade_id for cell in cells)
        following = dict(itertools.pairwise(original.cells))
        for cell in cells:
            released = original.cell_for(cell.grade_id, cell.text)
            if released:
                current = released.question if released.question in self._questions else ""
                code = cell.text if released.kind == "answer" else code
                if released.kind == "test" and current:
                    # A person marks this test, by the code above it.
                    yield current, textwrap.indent(code, "    ")
                # Without ids, an answer is known by the cell that it follows.
                after = following.get(released)
                if not has_ids and after and after.kind == "written":
                    current = after.question if after.question in self._questions else ""
                if released.kind != "written" or released.text == cell.text.strip():
                    continue
            if cell.cell_type != "code":
                yield current, self._pictures.inlined(cell.text, path, cell.attachments)
            elif current and cell.text.strip():
                yield current, textwrap.indent(cell.text, "    ")

    def _added(self, text: str) -> str:
        """The paragraphs that the student added to a part of the handout."""
        paragraphs = text.split("\n\n")
        return "\n\n".join(each for each in paragraphs if _gist(each) not in self._our_paragraphs)


def _opening(text: str) -> str:
    return text.strip().partition("\n")[0]


def _gist(paragraph: str) -> str:
    """Without its addresses, which differ between the notebook and the handout's file."""
    return re.sub(r"""(\]\(|src=["'])[^)"']*""", "", paragraph).strip()
