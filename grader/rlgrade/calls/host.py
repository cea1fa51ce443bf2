"""The student's side of a call: unpacks a request, makes the call, and packs the reply."""

import builtins
import linecache
import pickle
import random
import sys
import traceback
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

import msgspec
import numpy as np

from rlgrade.calls import wire
from rlgrade.load.program import describe

MAX_MESSAGE = 1000
MAX_FRAMES = 3

_current: ContextVar["Host"] = ContextVar("host")


class Undefined(Exception):
    """The student's files do not define a name that a check asked for."""


class Host:
    """Answers requests about `names`. Frames for which `is_own(file name)` holds are reported."""

    def __init__(self, names: Callable[[], Mapping[str, Any]], is_own: Callable[[str], bool]):
        self.names = names
        self.held: dict[int, Any] = {}
        self._is_own = is_own

    def answer(self, request: bytes) -> bytes:
        _current.set(self)
        try:
            function, args, kwargs, watched, keep, seed = pickle.loads(request)
            if seed is not None:
                self.held.clear()
                seed_everything(seed)
            given = wire.arguments(args, kwargs)
            before = {key: self._pack(given[key]) for key in watched}
            result = function(*args, **kwargs)
            changes = {
                key: wire.flatten(given[key], self._hold)
                for key in watched
                if self._pack(given[key]) != before[key]
            }
            value = ["handle", self._hold(result)] if keep else wire.flatten(result, self._hold)
            reply = msgspec.msgpack.encode(wire.Returned(value, changes))
            if len(reply) > wire.MAX_REPLY_BYTES:
                raise ValueError(f"the result is larger than {wire.MAX_REPLY_BYTES >> 20} MB")
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            reply = msgspec.msgpack.encode(self.explain(error))
        return reply

    def explain(self, error: BaseException) -> wire.Raised:
        # NumPy's MemoryError is a subclass with a private name.
        name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
        lines = [describe(error)[:MAX_MESSAGE]]
        frames = [
            (frame.f_code, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if self._is_own(frame.f_code.co_filename)
        ]
        for code, line in list(dict.fromkeys(reversed(frames)))[:MAX_FRAMES]:
            file = code.co_filename.replace("\\", "/").rpartition("/")[2]
            source = linecache.getline(code.co_filename, line).strip()[:MAX_MESSAGE]
            lines.append(f"{file}, line {line}, in {code.co_name}: {source}")
        return wire.Raised(name, "\n".join(lines).encode(errors="replace").decode())

    def _hold(self, value: Any) -> int:
        self.held[id(value)] = value
        return id(value)

    def _pack(self, value: Any) -> bytes:
        return msgspec.msgpack.encode(wire.flatten(value, self._hold))


def held(number: int) -> Any:
    """What a handle unpickles to."""
    return _current.get().held[number]


def lookup(name: str) -> Any:
    names = _current.get().names()
    if name not in names:
        raise Undefined(name)
    return names[name]


def identity(value: Any) -> Any:
    return value


def returning_lists(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function return lists where it returned arrays."""

    def listed(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(listed, value))
        return value.tolist() if isinstance(value, np.ndarray) else value

    return lambda *args, **kwargs: listed(function(*args, **kwargs))


def seed_everything(seed: int) -> None:
    """Make every common source of chance repeat, so that a regrade gives the same score."""
    entropy = random.Random(seed)
    random.seed(entropy.getrandbits(64))
    np.random.seed(entropy.getrandbits(32))
    # Where `default_rng()` and `random.Random()` turn when they are given no seed.
    np.random.bit_generator.randbits = entropy.getrandbits  # type: ignore[attr-defined]

    def seed_generator(self: random.Random, a: Any = None, version: int = 2) -> None:
        _seed_generator(self, entropy.getrandbits(64) if a is None else a, version)

    random.Random.seed = seed_generator  # type: ignore[method-assign]
    random.seed = random.random.__self__.seed  # type: ignore[attr-defined]


_seed_generator = random.Random.seed


class Console:
    """Stands in for `print` and `input`. Printing arrays in a loop can cost more than the loop."""

    def __init__(self, allowance: int) -> None:
        self._allowance = self._left = allowance
        self.overrides = {"print": self.print, "input": self.input}

    def refill(self) -> None:
        self._left = self._allowance

    def print(self, *values: object, file: Any = None, **options: Any) -> None:
        if file not in (None, sys.stdout, sys.stderr):
            builtins.print(*values, file=file, **options)
        elif self._left > 0:
            self._left -= 1
            builtins.print(*values, file=file, **options)
            if self._left == 0:
                builtins.print(f"[only the first {self._allowance} prints are shown]")

    def input(self, prompt: object = "") -> str:
        raise EOFError("input() was called, but nobody can type while rlgrade runs your code")
