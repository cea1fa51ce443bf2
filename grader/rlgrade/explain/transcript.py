"""Runs a check, and keeps every call that it made with the reply."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from rlgrade.calls import wire
from rlgrade.calls.runner import Runner
from rlgrade.check.suite import Suite
from rlgrade.judge.checks import Check
from rlgrade.sandbox.remote import RunnerFault

_replies = msgspec.msgpack.Decoder(wire.Returned | wire.Raised)


@dataclass(frozen=True)
class Held:
    """Stands for any object that stayed on the student's side."""

    def __repr__(self) -> str:
        return "an object"


@dataclass(frozen=True)
class Call:
    request: bytes
    reply: bytes

    @cached_property
    def outcome(self) -> wire.Returned | wire.Raised:
        """The reply, with its values restored. Of an exception, only the first line is kept."""
        try:
            reply = _replies.decode(self.reply)
            if isinstance(reply, wire.Raised):
                return wire.Raised(reply.error, reply.message.partition("\n")[0])
            changes = {key: _restore(flat) for key, flat in reply.changes.items()}
            return wire.Returned(_restore(reply.value), changes)
        except (msgspec.DecodeError, ValueError, TypeError, RecursionError):
            return wire.Raised("", "")


@dataclass(frozen=True)
class Transcript:
    # The calls that were answered, and what the check raised if it failed.
    calls: list[Call]
    error: BaseException | None


class _Recorder:
    def __init__(self, runner: Runner) -> None:
        self.calls: list[Call] = []
        self.notes = runner.notes
        self._runner = runner

    @property
    def scratch(self) -> Path | None:
        return self._runner.scratch

    def begin(self, seconds: float) -> None:
        self._runner.begin(seconds)

    def exchange(self, request: bytes) -> bytes:
        reply = self._runner.exchange(request)
        self.calls.append(Call(request, reply))
        return reply

    def discard(self) -> None:
        self._runner.discard()


def record(suite: Suite, check: Check, runner: Runner) -> Transcript:
    recorder = _Recorder(runner)
    error = suite.run(check, recorder)
    if isinstance(error, RunnerFault):
        raise error
    return Transcript(recorder.calls, error)


def alike(a: Any, b: Any, within: float, relative: float = 0) -> bool:
    """Whether two values agree: numbers within the tolerances, whatever holds them."""
    sequences = (list, tuple, np.ndarray)
    if isinstance(a, wire.Returned) and isinstance(b, wire.Returned):
        a, b = (a.value, a.changes), (b.value, b.changes)
    if all(isinstance(x, np.ndarray) and x.dtype.kind in "biuf" for x in (a, b)):
        return a.shape == b.shape and np.allclose(a, b, relative, within, equal_nan=True)
    a, b = (x.tolist() if isinstance(x, np.ndarray | np.generic) else x for x in (a, b))
    if isinstance(a, sequences) and isinstance(b, sequences):
        pairs = zip(a, b, strict=False)
        return len(a) == len(b) and all(alike(x, y, within, relative) for x, y in pairs)
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(alike(a[key], b[key], within, relative) for key in a)
    if all(isinstance(x, float) or (isinstance(x, int) and abs(x) < 2**63) for x in (a, b)):
        return bool(np.isclose(float(a), float(b), relative, within, equal_nan=True))
    return type(a) is type(b) and bool(a == b)


def _restore(flat: Any) -> Any:
    return wire.restore(flat, lambda number: Held())
