"""Runs a check, and keeps every call that it made with the reply."""

import contextlib
import io
import pickle
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from rlgrade.calls import host, wire
from rlgrade.calls.runner import Relay, Runner
from rlgrade.calls.tensors import TensorArray, to_tensor
from rlgrade.check.suite import Suite
from rlgrade.errors import Failure
from rlgrade.judge.checks import Check
from rlgrade.judge.student import Student
from rlgrade.results import QuestionResult
from rlgrade.sandbox.remote import RunnerFault

# The relative error that a right solution in float32 may have.
SINGLE_PRECISION = 1e-5

Reply = wire.Returned | wire.Raised

_replies = msgspec.msgpack.Decoder(Reply)


@dataclass(frozen=True)
class Held:
    """Stands for any object that stayed on the student's side."""

    def __repr__(self) -> str:
        return "an object"


@dataclass(frozen=True)
class Named:
    """Stands for a function or class of the student's."""

    name: str


@dataclass(frozen=True)
class Request:
    """A call of the student's top-level `function`."""

    function: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def repeatable(self) -> bool:
        """Whether it needs no object from an earlier call."""
        return not any(isinstance(value, Held) for value in (*self.args, *self.kwargs.values()))

    @property
    def random(self) -> bool:
        values = (*self.args, *self.kwargs.values())
        return any(isinstance(value, np.random.Generator) for value in values)


class _RequestReader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("cloudpickle"):
            # Loading a check's own class here would rebuild the one that the checks use.
            raise pickle.UnpicklingError(name)
        found = super().find_class(module, name)
        if found is to_tensor:
            return lambda array, *_: array.view(TensorArray)
        return (
            Named if found is host.lookup else (lambda _: Held()) if found is host.held else found
        )


@dataclass(frozen=True)
class Call:
    request: bytes
    reply: bytes

    @cached_property
    def asked(self) -> Request | None:
        """The request, if it calls a top-level function and holds no code of the check's own."""
        try:
            function, args, kwargs, *_ = _RequestReader(io.BytesIO(self.request)).load()
        except pickle.UnpicklingError:
            return None
        return Request(function.name, args, kwargs) if isinstance(function, Named) else None

    @cached_property
    def outcome(self) -> Reply:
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


class _Recorder(Relay):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.calls: list[Call] = []

    def exchange(self, request: bytes) -> bytes:
        reply = super().exchange(request)
        self.calls.append(Call(request, reply))
        return reply


def failures(suite: Suite, question: QuestionResult) -> dict[Check, bool]:
    """Each check of the question, and whether it failed."""
    failed = {check.id: not check.passed for check in question.checks}
    return {check: failed[check.id] for check in suite.checks if check.id in failed}


def record(suite: Suite, check: Check, runner: Runner) -> Transcript:
    recorder = _Recorder(runner)
    error = suite.run(check, recorder)
    if isinstance(error, RunnerFault):
        raise error
    return Transcript(recorder.calls, error)


def repeat(request: Request, runner: Runner, seconds: float) -> Reply | None:
    """Make one call, outside any check. Return None if no reply comes."""
    recorder = _Recorder(runner)
    with Student(recorder, seconds, 0, [request.function]) as student, contextlib.suppress(Failure):
        getattr(student, request.function)(*request.args, **request.kwargs)
    return recorder.calls[0].outcome if recorder.calls else None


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
