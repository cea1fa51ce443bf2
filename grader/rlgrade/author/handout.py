"""An assignment's handout, and the files that it links to."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from rlgrade.course import HANDOUT, Assignment, read_text
from rlgrade.course.changes import DROPPED, GIVEN, HEADING
from rlgrade.errors import UserError
from rlgrade.intake.markdown import MAX_CHARACTERS, headings, readdressed, too_long

_LOCAL_FILE = re.compile(r"([\w./% -]+\.[A-Za-z]\w*)(#.*)?")


class QuestionHeading(NamedTuple):
    # "Written: ", or nothing for a question in code.
    prefix: str
    name: str
    points: float


def question_headings(text: str) -> list[QuestionHeading]:
    """Those of the questions that are set."""
    found = (HEADING.match(heading.content) for heading in headings(text).values())
    return [
        QuestionHeading(each["written"] or "", each["name"], float(each["points"]))
        for each in found
        if each and each["points"]
    ]


def updated(assignment: Assignment) -> str:
    """Return the handout with the points of assignment.toml in its headings, and no text lost."""
    path = assignment.public / HANDOUT
    text = read_text(path)
    if too_long(text):
        raise UserError(f"{path} has over {MAX_CHARACTERS:,} characters. Link to a part of it.")
    lines = text.split("\n")
    for index, heading in headings(text).items():
        if found := HEADING.match(heading.content):
            new = found[0].removesuffix(f"{found['worth']})") + f"{_worth(assignment, found)})"
            lines[index] = lines[index].replace(found[0], new)
    return "\n".join(lines)


def _worth(assignment: Assignment, heading: re.Match[str]) -> str:
    name = heading["name"]
    if heading["written"]:
        points = assignment.settings.written.get(name, 0)
    elif name in assignment.questions:
        points = assignment.questions[name].points
    elif name in assignment.dropped:
        return GIVEN if name in assignment.given else DROPPED
    else:
        return heading["worth"]
    if not points:
        return DROPPED
    same = points == float(heading["points"] or 0)
    return heading["worth"] if same else f"{points:.15g} point{'s' * (points != 1)}"


def _without_dropped(text: str) -> str:
    """Leave out each dropped question's section, down to the next heading that is as high."""
    kept, cut_level = [], None
    for section in sections(text):
        title = section.partition("\n")[0]
        level = len(title) - len(title.lstrip("#"))
        found = HEADING.match(title.lstrip("# "))
        if found or (cut_level is not None and level <= cut_level):
            cut_level = level if found and found["worth"] == DROPPED else None
        if cut_level is None:
            kept.append(section)
    return "\n".join(kept) if f"({DROPPED})" in text else text


def relinked(assignment: Assignment, address: Callable[[Path], str]) -> str:
    """Return the handout as students get it, with `address(file)` in each link to a local file."""
    handout = assignment.public / HANDOUT
    shareable = (assignment.public, assignment.course.root / "docs")

    def new(link: str) -> str:
        if not (local := _LOCAL_FILE.fullmatch(link)):
            return link
        path = (assignment.public / unquote(local[1])).resolve()
        if not any(map(path.is_relative_to, shareable)):
            raise UserError(f"{handout} links to {path}, outside its own folder and docs/")
        return address(path) + (local[2] or "")

    return readdressed(_without_dropped(updated(assignment)), new)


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
