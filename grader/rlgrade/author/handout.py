"""An assignment's handout, and the files that it links to."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from rlgrade.course import Assignment, read_text
from rlgrade.errors import UserError
from rlgrade.intake.markdown import MAX_CHARACTERS, headings, readdressed, too_long

HANDOUT = "README.md"
_QUESTION = re.compile(r"(Written: )?`(\w+)` \((\d*\.?\d+)\.? points?\)")
_LOCAL_FILE = re.compile(r"([\w./% -]+\.[A-Za-z]\w*)(#.*)?")


class QuestionHeading(NamedTuple):
    # "Written: ", or nothing for a question in code.
    prefix: str
    name: str
    points: float


def question_headings(text: str) -> list[QuestionHeading]:
    found = (_QUESTION.match(heading.content) for heading in headings(text).values())
    return [QuestionHeading(each[1] or "", each[2], float(each[3])) for each in found if each]


def relinked(assignment: Assignment, address: Callable[[Path], str]) -> str:
    """Return the handout with `address(file)` in each link to a local file."""
    handout = assignment.public / HANDOUT
    shareable = (assignment.public, assignment.course.root / "docs")

    def new(link: str) -> str:
        if not (local := _LOCAL_FILE.fullmatch(link)):
            return link
        path = (assignment.public / unquote(local[1])).resolve()
        if not any(map(path.is_relative_to, shareable)):
            raise UserError(f"{handout} links to {path}, outside its own folder and docs/")
        return address(path) + (local[2] or "")

    text = read_text(handout)
    if too_long(text):
        raise UserError(f"{handout} has over {MAX_CHARACTERS:,} characters. Link to a part of it.")
    return readdressed(text, new)


def place_in_release(assignment: Assignment, path: Path) -> str:
    """Where a linked file lies in a student's folder."""
    inside = path.is_relative_to(assignment.public)
    return path.relative_to(assignment.public if inside else assignment.course.root).as_posix()


def sections(handout: str) -> list[str]:
    """Cut the handout before each heading that starts with `#`."""
    lines = handout.split("\n")
    starts = sorted({0, *(index for index in headings(handout) if lines[index].startswith("#"))})
    parts = ("\n".join(lines[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True))
    return [part for part in parts if part.strip()]
