"""Makes a handout from a notebook's prose, with a heading for each question."""

import base64
import re
from collections.abc import Mapping, Sequence

from rlgrade.author.importing.source import SourceCell
from rlgrade.intake.markdown import headings


def handout_text(
    title: str, cells: Sequence[SourceCell], starts: Mapping[SourceCell, list[str]]
) -> str:
    """`starts` has the headings of the questions that are answered in each cell."""
    done: list[str] = []
    # The prose since the last answer or test, which asks the next question.
    waiting: list[str] = []
    for cell in cells:
        if not cell.is_code and (text := _prose(cell)):
            waiting.append(text)
        for heading in starts.get(cell, ()):
            done.append(_under_last_heading("\n\n".join(waiting), heading))
            waiting = []
        if cell.kind == "test":
            done, waiting = done + waiting, []
    text = "\n\n".join([*done, *waiting]).strip() + "\n"
    return text if text.startswith("# ") else f"# {title}\n\n{text}"


def attached_files(cells: Sequence[SourceCell]) -> dict[str, bytes]:
    """The pictures that are pasted into the handout's cells."""
    return {
        _file_name(cell, name): base64.b64decode("".join(next(iter(bundle.values()))))
        for cell in cells
        for name, bundle in (cell.attachments or {}).items()
        if bundle and f"attachment:{name}" in cell.text()
    }


def _prose(cell: SourceCell) -> str:
    return re.sub(r"attachment:([^)\"'\n]+)", lambda m: _file_name(cell, m[1]), cell.text().strip())


def _file_name(cell: SourceCell, name: str) -> str:
    return f"cell{cell.number}-" + re.sub(r"[^\w.]", "_", name)


def _under_last_heading(text: str, heading: str) -> str:
    lines = text.split("\n")
    at = max((index + 1 for index in headings(text) if lines[index].startswith("#")), default=0)
    pieces = ("\n".join(lines[:at]), heading, "\n".join(lines[at:]))
    return "\n\n".join(piece.strip("\n") for piece in pieces if piece.strip())
