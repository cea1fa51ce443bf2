"""Joins a notebook's code cells into a reference, and finds the question that each test is for."""

import ast
import re
from collections.abc import Iterator, Sequence

from rlgrade.author.importing.source import SourceCell, binds, mentions
from rlgrade.author.uncut import is_marker
from rlgrade.course.original import CELL_MARK, MARKS, TEST_MARK
from rlgrade.course.stubs import BEGIN, END, bound_names, regions, resembles_marker
from rlgrade.errors import UserError
from rlgrade.load.cells import parsed, python_of
from rlgrade.load.needs import DEFINITIONS, IMPORTS, Needs, names_of, packages_in


def code_cells(cells: Sequence[SourceCell]) -> list[SourceCell]:
    """Those of the reference. A manually graded one is there only if a later cell needs it."""

    def is_needed(cell: SourceCell) -> bool:
        later = [node for each in cells[cell.number :] for node in each.statements]
        return bool(binds(cell.statements) & mentions(later))

    code = [cell for cell in cells if cell.statements and cell.kind not in ("test", "task")]
    return [cell for cell in code if cell.kind != "written" or is_needed(cell)]


def reference_text(cells: Sequence[SourceCell], as_handed_in: bool = False) -> str:
    """A student's notebook keeps all that its tests leave, and the reference only what it needs."""
    code, pieces = code_cells(cells), []
    for cell in cells:
        if cell in code:
            pieces.append(f"{CELL_MARK}\n{_with_markers(cell)}")
        elif cell.kind == "test":
            later = [node for each in code if each.number > cell.number for node in each.statements]
            left = left_by(cell, cells)
            needed = (
                range(len(left)) if as_handed_in else sorted(Needs(left, ()).of(mentions(later)))
            )
            pieces.append("\n".join([TEST_MARK + cell.id, *(ast.unparse(left[i]) for i in needed)]))
    return "\n\n\n".join(piece.strip("\n") for piece in pieces or [CELL_MARK]) + "\n"


def visible_statements(test: SourceCell) -> list[ast.stmt]:
    return parsed(python_of(test.text())) or []


def left_by(test: SourceCell, cells: Sequence[SourceCell]) -> list[ast.stmt]:
    """The statements of a test that students see, and that define a name for later cells."""
    above = [each for each in code_cells(cells) if each.number < test.number]
    answers = binds([node for each in above if each.secret_text for node in each.statements])
    statements = visible_statements(test)
    simple = [node for node in statements if isinstance(node, (*IMPORTS, *DEFINITIONS, ast.Assign))]
    # Such as a patch that a `finally` takes back.
    unsettled = binds([node for node in statements if node not in simple])
    return [
        node
        for node in simple
        if binds([node]) and not binds([node]) & (answers | unsettled) and not _imports_nose(node)
    ]


def question_of(test: SourceCell, cells: Sequence[SourceCell], uses: set[str]) -> str | None:
    """The last answer above a test among the names that it `uses`, or else the last of all."""
    above = [cell for cell in code_cells(cells) if cell.number < test.number]
    answers = [name for cell in above for name in _answers_in(cell)]
    # What the last answer only changes, as `totals.append(1)` does.
    last = [cell for cell in above if cell.secret_text][-1:]
    changed = {
        name for cell in last for node in cell.statements for name in names_of(node).mentions
    }
    defined = {name for cell in above for name in bound_names(cell.statements)}
    for names in (
        [name for name in answers if name in uses],
        sorted(defined.intersection(changed, uses)),
        answers,
        sorted(defined.intersection(changed)),
    ):
        if names:
            return names[-1]
    return None


def _answers_in(cell: SourceCell) -> Iterator[str]:
    defined = set(bound_names(cell.statements))
    for region in regions(_with_markers(cell), str(cell)):
        yield from (name for name in region.names if name in defined)


def _with_markers(cell: SourceCell) -> str:
    """The cell's code with our markers, around whole statements where it is in no function."""
    lines: list[str] = []
    for part in cell.parts:
        own = [line for line in part.lines if not misleads(line)]
        if part.secret == "solution":
            lines += [part.indent + BEGIN, *own, part.indent + END]
        elif not part.secret:
            lines += own
    lines = python_of("\n".join(lines)).split("\n")
    body = parsed("\n".join(lines)) or []
    for node in reversed(body):
        if _imports_nose(node) or isinstance(node, ast.Pass):
            del lines[node.lineno - 1 : node.end_lineno]
    for text in ("\n".join(lines), _widened(lines)):
        try:
            # A cell magic takes the markers with it, and what is left must not pass for public.
            if regions(text, "") or not cell.secret_text:
                return text
        except (UserError, SyntaxError):
            continue
    bare = [line for line in lines if line.strip() not in (BEGIN, END)]
    return "\n".join([BEGIN, *bare, END]) if parsed("\n".join(bare)) else ""


def _widened(lines: list[str]) -> str:
    """Put one pair of markers around all the top-level statements that any marker touches."""
    marked = [number for number, line in enumerate(lines, 1) if line.strip() in (BEGIN, END)]
    first, last = min(marked, default=1), max(marked, default=len(lines))
    for node in parsed("\n".join(lines)) or ():
        if node.lineno <= last and (node.end_lineno or 0) >= first:
            starts = [each.lineno for each in (node, *getattr(node, "decorator_list", ()))]
            first, last = min(first, *starts), max(last, node.end_lineno or 0)
    inside = [line for line in lines[first - 1 : last] if line.strip() not in (BEGIN, END)]
    return "\n".join([*lines[: first - 1], BEGIN, *inside, END, *lines[last:]])


def misleads(line: str) -> bool:
    """Whether it is a comment that would be taken for a marker."""
    comment = re.match(r"\s*#(.*)", line)
    return bool(
        comment and (resembles_marker(line) or is_marker(comment[1], True) or MARKS.match(line))
    )


def _imports_nose(node: ast.stmt) -> bool:
    return isinstance(node, IMPORTS) and "nose" in packages_in(node)
