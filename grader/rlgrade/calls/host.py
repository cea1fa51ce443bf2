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
from rlgrade.calls.callbacks import Variable
from rlgrade.calls.generators import find_generators, seed_generators
from rlgrade.calls.tensors import is_out_of_memory, loaded_torch
from rlgrade.errors import describe
from rlgrade.load.obstacles import Obstacle, obstacle_behind
from rlgrade.load.program import Program
from rlgrade.results import Where

MAX_MESSAGE = 1000
MAX_FRAMES = 3

_current: ContextVar["Host"] = ContextVar("host")


class Undefined(NameError):
    """The student's files do not define a name that a check asked for."""


class Host:
    """Answers requests about `names`. Frames for which `is_own(file name)` holds are reported."""

    def __init__(self, names: Callable[[], Mapping[str, Any]], is_own: Callable[[str], bool]):
        self.names = names
        self.held: dict[int, Any] = {}
        self._is_own = is_own
        # Of the callbacks that this check has passed, each with its value as last sent.
        self._variables: dict[int, tuple[Variable, bytes]] = {}

    def answer(self, request: bytes) -> bytes:
        _current.set(self)
        try:
            function, args, kwargs, watched, keep, seed, variables = pickle.loads(request)
            if seed is not None:
                self.held.clear()
                self._variables.clear()
                self._seed(seed)
            self._variables |= {n: (each, self._pack(each.get())) for n, each in variables.items()}
            given = wire.arguments(args, kwargs)
            before = {key: self._pack(given[key]) for key in watched}
            result = function(*args, **kwargs)
            changes = {
                key: wire.flatten(given[key], self._hold)
                for key in watched
                if self._pack(given[key]) != before[key]
            }
            value = ["handle", self._hold(result)] if keep else wire.flatten(result, self._hold)
            reply = msgspec.msgpack.encode(wire.Returned(value, changes, self._changed_variables()))
            if len(reply) > wire.MAX_REPLY_BYTES:
                raise ValueError(f"the result is larger than {wire.MAX_REPLY_BYTES >> 20} MB")
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            reply = msgspec.msgpack.encode(self.explain(error))
        return reply

    def explain(self, error: BaseException) -> wire.Raised:
        # NumPy's MemoryError is a subclass with a private name.
        exhausted = isinstance(error, MemoryError) or is_out_of_memory(error)
        name = "MemoryError" if exhausted else type(error).__name__
        lines = [describe(error)[:MAX_MESSAGE]]
        frames = [
            (frame.f_code, line or 0)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if self._is_own(frame.f_code.co_filename)
        ]
        for code, line in list(dict.fromkeys(reversed(frames)))[:MAX_FRAMES]:
            where = self._locate(code.co_filename, line)
            lines.append(f"{where.place}, in {code.co_name}: {where.source[:MAX_MESSAGE]}")
        message = "\n".join(lines).encode(errors="replace").decode()
        inside = frames[0][0].co_qualname if frames else ""
        return wire.Raised(name, message, inside, self._obstacle(error))

    def _changed_variables(self) -> dict[int, Any]:
        changed = {}
        for number, (variable, before) in self._variables.items():
            if (now := self._pack(variable.get())) != before:
                self._variables[number] = variable, now
                changed[number] = msgspec.Raw(now)
        return changed

    def _seed(self, seed: int) -> None:
        seed_everything(seed)

    def _locate(self, filename: str, line: int) -> Where:
        file = filename.replace("\\", "/").rpartition("/")[2]
        return Where(file, line, linecache.getline(filename, line).strip())

    def _obstacle(self, error: BaseException) -> Obstacle | None:
        return None

    def _hold(self, value: Any) -> int:
        self.held[id(value)] = value
        return id(value)

    def _pack(self, value: Any) -> bytes:
        return msgspec.msgpack.encode(wire.flatten(value, self._hold))


class ProgramHost(Host):
    """A host for code that has been loaded from files."""

    def __init__(self, program: Program) -> None:
        super().__init__(program.names, program.owns)
        self._program = program
        self._generators = find_generators(program.modules)

    def _seed(self, seed: int) -> None:
        seed_generators(self._generators, seed)
        super()._seed(seed)

    def _locate(self, filename: str, line: int) -> Where:
        return self._program.locate(filename, line)

    def _obstacle(self, error: BaseException) -> Obstacle | None:
        return obstacle_behind(error, self._program.lost)


def held(number: int) -> Any:
    """What a handle unpickles to."""
    return _current.get().held[number]


def lookup(name: str) -> Any:
    names = _current.get().names()
    if name not in names:
        raise Undefined(name, name=name)
    return names[name]


def current_names() -> Any:
    """The namespace itself, if the student's code is one module."""
    return _current.get().names()


def identity(value: Any) -> Any:
    return value


def seed_everything(seed: int) -> None:
    """Make every common source of chance repeat, so that a regrade gives the same score."""
    entropy = random.Random(seed)
    random.seed(entropy.getrandbits(64))
    np.random.seed(entropy.getrandbits(32))
    if torch := loaded_torch():
        torch.default_generator.manual_seed(random.Random(f"{seed}/torch").getrandbits(63))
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
