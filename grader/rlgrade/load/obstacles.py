"""Tells a failure that the grader's surroundings caused from one that a bug caused."""

import ast
import importlib.util
import sys
import traceback
from collections.abc import Iterator, Mapping
from enum import StrEnum

from rlgrade.load.needs import DEFINITIONS, IMPORTS, packages_in
from rlgrade.results import Reason


class Obstacle(StrEnum):
    """Each ends a sentence that starts with a function or a line. No student's text is in it."""

    LIBRARY = "needs a module that the grader does not have"
    PROCESS = "starts another process, which grading does not allow"
    NETWORK = "uses the network or a socket, which grading does not allow"
    FILE = "uses a file or folder that grading does not have"
    FORBIDDEN = (
        "does what grading does not allow, such as using a file outside its own folder, "
        "making a link, starting a process or changing a limit"
    )
    TIME = "ran out of time, and may be right but slow"
    MEMORY = "went past the grader's limit on memory"
    RESOURCES = "went past the grader's limit on disk or threads"
    SOURCE = "may need code that we could not read, for its encoding, its length or its depth"


BY_REASON = {
    Reason.TIME: Obstacle.TIME,
    Reason.MEMORY: Obstacle.MEMORY,
    Reason.RESOURCES: Obstacle.RESOURCES,
}
# These fail in many ways when confined, so any exception from within them counts.
BY_MODULE = {
    **dict.fromkeys(("multiprocessing", "subprocess", "joblib"), Obstacle.PROCESS),
    "concurrent.futures.process": Obstacle.PROCESS,
    **dict.fromkeys(("socket", "urllib.request", "http", "requests"), Obstacle.NETWORK),
}
# Python words these refusals of the system's as other exceptions than OSError.
_REFUSALS = (
    "not allowed to raise maximum limit",
    "current limit exceeds",
    "can't start new thread",
)
# In place of a name: any name at all may be lost.
ANY_NAME = "*"


def obstacle_behind(error: BaseException, lost: Mapping[str, Obstacle]) -> Obstacle | None:
    """`lost` holds the global names whose statements met an obstacle."""
    return next(filter(None, (_obstacle(each, lost) for each in chain(error))), None)


def silent_obstacles(node: ast.stmt) -> Iterator[Obstacle]:
    """Those in a statement that would raise no exception for a check to see."""
    substitutes = (*IMPORTS, *DEFINITIONS, ast.Lambda)
    for child in ast.walk(node):
        match child:
            case ast.Try(handlers=handlers) if not all(map(is_installed, packages_in(child))):
                handling = (each for handler in handlers for each in ast.walk(handler))
                if not any(isinstance(each, substitutes) for each in handling):
                    yield Obstacle.LIBRARY
            case ast.Attribute(value=ast.Name("os"), attr="system"):
                yield Obstacle.PROCESS


def chain(error: BaseException | None) -> Iterator[BaseException]:
    """The exception, and those that were being handled when it was raised."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def is_installed(package: str) -> bool:
    return package in sys.modules or importlib.util.find_spec(package) is not None


def _obstacle(error: BaseException, lost: Mapping[str, Obstacle]) -> Obstacle | None:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    modules = [str(frame.f_globals.get("__name__")) for frame in frames]
    if isinstance(error, NameError):
        return lost.get(error.name or "") or lost.get(ANY_NAME)
    for name, obstacle in BY_MODULE.items():
        # A thread pool passes through multiprocessing too, with its task's own exception.
        if modules and f"{modules[-1]}.".startswith(f"{name}."):
            return obstacle
    if isinstance(error, ImportError):
        # Not a misspelt part of a library that is here. A library's own complaint has no name.
        package = (error.name or "").partition(".")[0]
        return None if package and is_installed(package) else Obstacle.LIBRARY
    if isinstance(error, FileNotFoundError):
        return Obstacle.FILE
    if isinstance(error, MemoryError):
        return Obstacle.MEMORY
    refused = isinstance(error, ValueError | RuntimeError) and str(error).startswith(_REFUSALS)
    return Obstacle.FORBIDDEN if refused or isinstance(error, OSError) else None
