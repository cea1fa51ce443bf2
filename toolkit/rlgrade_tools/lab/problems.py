"""Turns an exception into what the page shows: a message, and the student's line."""

import linecache
import traceback
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

CONTEXT_LINES = 3
MAX_PLACES = 4


class Refusal(Exception):
    """The lab cannot go on with this file or this result. The message says why."""


@dataclass(frozen=True)
class Problem:
    """`places` runs outwards from where it happened. `lines` are numbered, around `line`."""

    title: str
    message: str
    places: list[str] = field(default_factory=list)
    line: int = 0
    lines: list[tuple[int, str]] = field(default_factory=list)


def explain(error: BaseException, files: Collection[Path]) -> Problem:
    """Describe `error`, at the innermost line of the student's `files` that led to it."""
    if isinstance(error, Refusal):
        return Problem("That did not work", str(error))
    frames = traceback.extract_tb(error.__traceback__)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames.append(traceback.FrameSummary(error.filename, error.lineno, "<module>"))
    own = [frame for frame in reversed(frames) if Path(frame.filename) in files]
    message = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    if not own:
        return Problem("That did not work", message)

    title = "Your code raised an error"
    if isinstance(error, NotImplementedError):
        title = f"{own[0].name} is not written yet"
        message = "Write it, save the file, and press the button again."
    elif isinstance(error, SyntaxError):
        title = "Python cannot read your file"
    elif isinstance(error, ModuleNotFoundError):
        title = f"The lab has no module {error.name}"
        message = "It has NumPy, Gymnasium, the course's network and Python's standard library."

    line = own[0].lineno or 1
    source = list(enumerate(linecache.getlines(own[0].filename), start=1))
    near = [(at, text.rstrip()) for at, text in source if abs(at - line) <= CONTEXT_LINES]
    return Problem(title, message, [_place(frame) for frame in own[:MAX_PLACES]], line, near)


def _place(frame: traceback.FrameSummary) -> str:
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return place if frame.name == "<module>" else f"{place}, in {frame.name}"
