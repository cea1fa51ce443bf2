"""A student's code, coloured and numbered, with the lines that the explainer points at."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from rlgrade.errors import Ungradable
from rlgrade.load.notebooks import is_notebook, read_cells
from rlgrade.load.split import source_lines
from rlgrade.results import QuestionResult, Result

# Of all of a student's code. The rest is a download away.
MAX_CHARACTERS = 100_000
_LEXER = PythonLexer(stripnl=False)
_FORMATTER = HtmlFormatter(nowrap=True)


@dataclass(frozen=True)
class Listing:
    title: str
    # Each line, with "suspect" if an edit of it mends a question, or "start" if one starts there.
    lines: list[tuple[Markup, str]]
    cut: bool


def listings(
    files: Mapping[str, bytes], result: Result | None, failed: Sequence[QuestionResult]
) -> Iterator[Listing]:
    """Of the files that were graded, or else of all the code."""
    graded = [path for path in result.graded if path in files] if result else []
    places = [each.where for each in failed if each.where]
    starts = tuple(
        f"{word} {each.name}{end}" for each in failed for word in ("def", "class") for end in "(:"
    )
    room = MAX_CHARACTERS
    for path in graded or [path for path in files if path.lower().endswith((".py", ".ipynb"))]:
        for cell, code in _parts(path, files[path]):
            numbered = enumerate(code[:room].split("\n"), 1)
            kinds = {n: "start" for n, text in numbered if text.startswith(starts)}
            for place in places:
                if place.cell == cell and path.endswith(place.file.rpartition("/")[2]):
                    kinds[place.line] = "suspect"
            coloured = highlight(code[:room], _LEXER, _FORMATTER).removesuffix("\n").split("\n")
            lines = [(Markup(text), kinds.get(n, "")) for n, text in enumerate(coloured, 1)]
            yield Listing(path if cell is None else f"{path}, cell {cell}", lines, len(code) > room)
            if (room := room - len(code)) <= 0:
                return


def _parts(path: str, data: bytes) -> list[tuple[int | None, str]]:
    if not is_notebook(path, data):
        return [(None, "\n".join(source_lines(data)))]
    try:
        cells = enumerate(read_cells(path, data), 1)
    except Ungradable:
        return []  # The result says why.
    return [(n, cell.text) for n, cell in cells if cell.cell_type == "code" and cell.text.strip()]
