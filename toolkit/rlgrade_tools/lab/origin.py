"""Finds the line that made a bad result, by making the call again under a tracer."""

import io
import linecache
import re
import sys
import time
from collections.abc import Callable, Collection
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from rlgrade_tools.lab.problems import Place

TRACE_SECONDS = 2.0


def is_finite(value: object) -> bool:
    """Say whether a number, an array, or a list or tuple of them is free of NaN and infinity."""
    if isinstance(value, list | tuple):
        return all(map(is_finite, value))
    if isinstance(value, np.ndarray):
        return value.dtype.kind != "f" or bool(np.isfinite(value).all())
    return not isinstance(value, float | np.floating) or bool(np.isfinite(value))


def find_origin(call: Callable[[], object], paths: Collection[str]) -> list[Place]:
    """Return where the NaN or infinity that `call` ends with first arose, innermost first.

    With none, that is the line at which it ended. The list is empty if tracing takes too long.
    """
    tracer, before = _Tracer(paths), sys.gettrace()
    # The student has already seen what the call prints.
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), suppress(Exception):
        sys.settrace(tracer.enter)
        try:
            call()
        finally:
            sys.settrace(before)
    return tracer.origin


@dataclass
class _Call:
    """What is known of one call that has not yet returned."""

    line: int
    # Each variable that is not finite now, oldest first, and where its value came from.
    spoiled: dict[str, list[Place]] = field(default_factory=dict)
    # Where such a value came from that a function has returned to the present line.
    received: list[Place] = field(default_factory=list)
    raising: bool = False


class _Tracer:
    def __init__(self, paths: Collection[str]) -> None:
        self.origin: list[Place] = []
        self._paths = paths
        self._deadline = time.monotonic() + TRACE_SECONDS
        self._calls: dict[FrameType, _Call] = {}

    def enter(self, frame: FrameType, event: str, value: Any) -> Any:
        if frame.f_code.co_filename not in self._paths:
            return None
        self._calls[frame] = _Call(frame.f_lineno)
        return self._follow

    def _follow(self, frame: FrameType, event: str, value: Any) -> Any:
        if time.monotonic() > self._deadline:
            raise TimeoutError
        call = self._calls[frame]
        # The line that has just run can only have changed the variables that it names.
        for name in re.findall(r"\w+", linecache.getline(frame.f_code.co_filename, call.line)):
            if is_finite(frame.f_locals.get(name)):
                call.spoiled.pop(name, None)
            else:
                call.spoiled.setdefault(name, call.received or self._here())
        if event == "return":
            self._leave(call, value)
        elif event == "exception":
            call.raising = True
        else:
            call.line, call.received, call.raising = frame.f_lineno, [], False
        return self._follow

    def _leave(self, call: _Call, result: object) -> None:
        origin = next(iter(call.spoiled.values()), call.received or self._here())
        self._calls.popitem()
        if not self._calls:
            self.origin = origin
        elif call.raising or not is_finite(result):
            caller = next(reversed(self._calls.values()))
            caller.received = caller.received or origin

    def _here(self) -> list[Place]:
        return [Place.of(frame, call.line) for frame, call in reversed(self._calls.items())]
