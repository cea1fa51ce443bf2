"""Turns an exception into what the page shows: a message, and the student's line."""

import linecache
import traceback
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import NamedTuple

CONTEXT_LINES = 3
MAX_PLACES = 4
MAX_MESSAGE = 600
# Python runs these as functions, but to their writer they are part of the function around them.
COMPREHENSIONS = ("<genexpr>", "<listcomp>")


class Place(NamedTuple):
    """A line that was running, in a function whose definition starts at `first_line`."""

    file: str
    line: int
    function: str = "<module>"
    first_line: int = 1

    @classmethod
    def of(cls, frame: FrameType, line: int | None = None) -> "Place":
        code = frame.f_code
        line = line or frame.f_lineno or code.co_firstlineno
        return cls(code.co_filename, line, code.co_name, code.co_firstlineno)


class Refusal(Exception):
    """The lab cannot go on with this file or this result. The message says why.

    `places` lead to the cause, innermost first, through calls that have already returned.
    """

    def __init__(
        self, message: str, title: str = "That did not work", places: Sequence[Place] = ()
    ) -> None:
        super().__init__(message)
        self.title, self.places = title, places


@dataclass(frozen=True)
class Problem:
    """`places` runs outwards from where it happened. `lines` is the code around `line`."""

    title: str
    message: str
    places: list[str] = field(default_factory=list)
    line: int = 0
    lines: list[tuple[int, str]] = field(default_factory=list)
    numbered: bool = True


@dataclass(frozen=True)
class StudentFiles:
    """The paths of the student's code. `notebook` says that it was taken from their notebook."""

    paths: Collection[str] = ()
    notebook: bool = False

    def explain(self, error: BaseException) -> Problem:
        """Describe `error`, at the innermost line of these files that led to it."""
        places = [Place.of(*step) for step in traceback.walk_tb(error.__traceback__)][::-1]
        if isinstance(error, Refusal):
            return self.problem(error.title, str(error), [*error.places, *places])
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            places.insert(0, Place(error.filename, error.lineno))
        own = self._own(places)
        return self.problem(*_wording(error, own), own)

    def problem(self, title: str, message: str, places: Iterable[Place]) -> Problem:
        """Return a problem at the first of `places` that is in these files."""
        if len(message) > MAX_MESSAGE:
            message = f"{message[:MAX_MESSAGE]}…"
        own = self._own(places)
        if not own:
            return Problem(title, message)
        line = own[0].line
        near = [
            (at, text.rstrip())
            for at, text in enumerate(linecache.getlines(own[0].file), start=1)
            if abs(at - line) <= CONTEXT_LINES
        ]
        named = [self._name(place) for place in own[:MAX_PLACES]]
        return Problem(title, message, named, line, near, numbered=not self.notebook)

    def _own(self, places: Iterable[Place]) -> list[Place]:
        return [at for at in places if at.file in self.paths and at.function not in COMPREHENSIONS]

    def _name(self, place: Place) -> str:
        in_function = place.function != "<module>"
        if self.notebook:
            # Its cells were joined into one file, whose line numbers the student never sees.
            line = f", line {place.line - place.first_line + 1} of {place.function}"
            return f"your notebook{line if in_function else ''}"
        function = f", in {place.function}" if in_function else ""
        return f"{Path(place.file).name}, line {place.line}{function}"


def _wording(error: BaseException, own: Sequence[Place]) -> tuple[str, str]:
    """Return a title and a message for an error that arose at these places of the student's."""
    message = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    if isinstance(error, MemoryError):
        return "Python ran out of memory", (
            "The lab has 2 GB. Does a list grow in a loop that never ends, or is an array far "
            f"larger than you meant? If not, play fewer games. {error}"
        )
    if not own:
        return "That did not work", message
    if isinstance(error, NotImplementedError):
        advice = "Write it, save your work, and press the button again."
        return f"{own[0].function} is not written yet", advice
    if isinstance(error, SyntaxError):
        return "Python cannot read your file", message
    if isinstance(error, ModuleNotFoundError):
        advice = "It has NumPy, Gymnasium, the course's network and Python's standard library."
        return f"The lab has no module {error.name}", advice
    return "Your code raised an error", message
