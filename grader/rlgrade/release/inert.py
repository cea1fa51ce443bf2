"""A student's text and outputs, in forms that formgrader shows without running anything."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import nbformat
from nbformat import NotebookNode

from rlgrade.intake.markdown import safe_html
from rlgrade.load.notebooks import Cell

MAX_PRINT_CHARACTERS = 2**20
PICTURES = ("image/png", "image/jpeg")


class _Output(msgspec.Struct):
    text: str | list[str] = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""


def inert_markdown(text: str) -> str:
    """One line of safe HTML, which formgrader's own Markdown reader passes on as it is."""
    html = safe_html(text).replace("<table>", '<table class="table">')
    return "<div>" + html.replace("\n", "&#10;") + "</div>"


def inert_outputs(outputs: Any) -> Iterator[NotebookNode]:
    """Yield each saved print, result, error and picture. HTML and SVG could hold a script."""
    try:
        saved = msgspec.convert(outputs or [], list[_Output])
    except msgspec.ValidationError:
        return
    for output in saved:
        pictures = {kind: _joined(output.data.get(kind)) for kind in PICTURES}
        pictures = {k: data for k, data in pictures.items() if re.fullmatch(r"[\w+/=\n]+", data)}
        error = output.ename and f"{output.ename}: {output.evalue}"
        if pictures:
            yield _output("display_data", data=pictures, metadata={})
        elif text := _joined(output.text or output.data.get("text/plain") or error):
            yield printed(text[:MAX_PRINT_CHARACTERS])


def printed(text: str) -> NotebookNode:
    return _output("stream", name="stdout", text=text)


def _joined(lines: Any) -> str:
    """A notebook stores a text whole, or as a list of lines."""
    return Cell(source=list(map(str, lines)) if isinstance(lines, list) else str(lines or "")).text


def _output(kind: str, **fields: Any) -> NotebookNode:
    return nbformat.from_dict({"output_type": kind, **fields})  # type: ignore[no-untyped-call]
