"""An assignment's handout, and the files that it links to."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from rlgrade.course import Assignment, read_text
from rlgrade.errors import UserError

HANDOUT = "README.md"
HEADING = re.compile(r"^#+ (Written: )?`(\w+)` \(([\d.]+) points?\)", re.MULTILINE)
# Code comes first, so that `table[key](x.y)` is not taken for a link.
_LINK = re.compile(
    r"(?s:```.*?```)|`[^`\n]*`|"
    r"""(?P<opening>\]\(|<img\s[^>]*?src=["'])(?P<path>[\w./%-]+\.[A-Za-z]\w*)(?=[)#"']| ")"""
)


def relinked(assignment: Assignment, address: Callable[[Path], str]) -> str:
    """Return the handout with `address(file)` in each link to a local file."""
    handout = assignment.public / HANDOUT
    shareable = (assignment.public, assignment.course.root / "docs")

    def replace(link: re.Match[str]) -> str:
        if not link["path"]:
            return link[0]
        path = (assignment.public / unquote(link["path"])).resolve()
        if not any(map(path.is_relative_to, shareable)):
            raise UserError(f"{handout} links to {path}, outside its own folder and docs/")
        return link["opening"] + address(path)

    return _LINK.sub(replace, read_text(handout))


def place_in_release(assignment: Assignment, path: Path) -> str:
    """Where a linked file lies in a student's folder."""
    inside = path.is_relative_to(assignment.public)
    return path.relative_to(assignment.public if inside else assignment.course.root).as_posix()


def sections(handout: str) -> list[str]:
    """Cut the handout before each heading. A `#` in a block of code is a comment."""
    marks = re.finditer(r"^(?s:```.*?^```)|^#+ ", handout, re.MULTILINE)
    starts = sorted({0, *(mark.start() for mark in marks if mark[0].startswith("#"))})
    parts = [handout[a:b] for a, b in zip(starts, [*starts[1:], len(handout)], strict=True)]
    return [part for part in parts if part.strip()]
