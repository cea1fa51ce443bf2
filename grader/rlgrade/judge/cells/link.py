"""The checks' side of a test cell, which makes the student's process seem to be this one.

Data is copied, and the two copies of a container are kept alike around each call. Any other object
lives on the student's side, and the test holds a `Remote`.
"""

import builtins
import collections
import contextlib
import functools
import itertools
import math
import pickle
import sys
from collections.abc import Iterable
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from rlgrade.errors import Failure
from rlgrade.judge import shipping
from rlgrade.judge.cells import inside, values
from rlgrade.judge.cells.remote import Remote
from rlgrade.judge.student import Student
from rlgrade.load.checkpoints import random_state, set_random_state
from rlgrade.results import Reason

# Containers that no variable of the test holds are kept alike only while they are this recent.
RECENT = 8
_COPIED = (
    *values.SCALARS,
    *(tuple, frozenset, range, slice, np.generic, np.dtype, np.ufunc),
    *(type, ModuleType, FunctionType, MethodType, BuiltinMethodType),
)


class Link:
    def __init__(self, student: Student, variables: dict[str, Any], shares_chance: bool) -> None:
        """`variables` are the test's. With `shares_chance` the global generators are kept alike."""
        # Set if the student's process has failed, which no `except` in a test may hide.
        self.failure: Failure | None = None
        self.is_packing = False
        self._student = student
        self._variables = variables
        self._shares_chance = shares_chance
        self._new_numbers = itertools.count(-1, -1)
        # By number: what stands for an object, and each container with its contents as last seen.
        self._objects: dict[int, Any] = {}
        self._containers: dict[int, tuple[Any, bytes]] = {}
        self._numbers: dict[int, int] = {}
        self._moved: list[Any] = []
        self._errors: dict[int, tuple[Exception, str, int]] = {}

    def request(self, label: str, function: Any, *args: Any) -> Any:
        if self.failure:
            raise self.failure
        try:
            return self._student._call(label, function, *args)
        except Failure as failure:
            self.failure = failure
            raise

    def call(self, label: str, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Call `function` on the student's side. What it raises is raised here."""
        self._forget_old()
        shared = [*args, *kwargs.values(), *self._variables.values()]
        self.is_packing = True
        try:
            updates = self._changes()
            call = self._dumps((function, args, kwargs), shared, updates)
        finally:
            self.is_packing = False
        state = random_state() if self._shares_chance else None
        live = tuple(self._containers)
        reply = self.request(label, inside.serve, tuple(updates), live, call, state and (*state,))
        try:
            (ending, value), changed, state = reply
            for number, contents in changed:
                self._restore(("shared", number, contents), label, touch=False)
            if self._shares_chance:
                set_random_state(state)
            if ending == "returned":
                return self._restore(value, label)
            kind, text, index = value
            raised = self._restore(kind, label)
            error: Exception = raised.__new__(raised)
            error.args = (str(text),)
        except (TypeError, ValueError, LookupError, RecursionError, OverflowError) as cause:
            self.failure = Failure(f"{label} gave a result that cannot be read", Reason.FORM)
            raise self.failure from cause
        self._errors[id(error)] = error, label, index
        raise error

    def data_of(self, remote: Remote) -> Any:
        """The data that an object stands for, or None."""
        data = self.request("your code", inside.data_of, self._numbers[id(remote)])
        return self._restore(data, "your code")

    def take_random_state(self) -> None:
        """Go on from where the notebook's global generators stand."""
        if self._shares_chance:
            set_random_state(self.request("your code", random_state))

    def raise_if_students(self, error: BaseException) -> None:
        """If the student's code raised this, raise the failure that says where."""
        if known := self._errors.get(id(error)):
            self.request(known[1], inside.raise_again, known[2])

    def _forget_old(self) -> None:
        named = {id(value) for value in _unpacked(self._variables.values())}
        for number in list(self._containers)[:-RECENT]:
            if id(self._containers[number][0]) not in named:
                del self._numbers[id(self._containers.pop(number)[0])]

    def _changes(self) -> list[tuple[int, bool, bytes]]:
        updates = []
        for number, (container, seen) in list(self._containers.items()):
            if (now := self._contents(container)) != seen:
                self._containers[number] = container, now
                updates.append((number, True, now))
        return updates

    def _contents(self, value: Any) -> bytes:
        def number_of(each: Any) -> int | None:
            number = None if each is value else self._numbers.get(id(each))
            return number if number in self._objects else None

        return shipping.dumps(value, pickle.DEFAULT_PROTOCOL, number_of)

    def _dumps(self, call: Any, shared: list[Any], updates: list[tuple[int, bool, bytes]]) -> bytes:
        """Pickle a call. Those of `shared` that it involves go to `updates`, if they are new."""
        known = {id(value) for value in _unpacked(shared)}

        def number_of(value: Any) -> int | None:
            if isinstance(value, FunctionType):
                with contextlib.suppress(ValueError):
                    known.update(id(cell.cell_contents) for cell in value.__closure__ or ())
            elif isinstance(value, MethodType | BuiltinMethodType):
                known.add(id(value.__self__))
            if id(value) not in self._numbers:
                if id(value) not in known or isinstance(value, _COPIED) or _is_named(value):
                    return None
                updates.append(self._send(value))
            number = self._numbers[id(value)]
            if number in self._containers:
                self._containers[number] = self._containers.pop(number)
            return number

        return shipping.dumps(call, pickle.DEFAULT_PROTOCOL, number_of)

    def _send(self, value: Any) -> tuple[int, bool, bytes]:
        data, number = self._contents(value), next(self._new_numbers)
        self._numbers[id(value)] = number
        if values.is_container(value):
            self._containers[number] = value, data
            return number, True, data
        self._moved.append(value)
        remote = self._stand_in(number, Remote(self, type(value).__name__))
        moved = {name: remote for name, each in self._variables.items() if each is value}
        dict.update(self._variables, moved)
        return number, False, data

    def _stand_in(self, number: int, value: Any) -> Any:
        value = self._objects.setdefault(number, value)
        self._numbers[id(value)] = number
        return value

    def _restore(self, described: Any, label: str, touch: bool = True) -> Any:
        """Undo `values.outline`. The student's process may have sent anything."""

        def each(items: Iterable[Any]) -> list[Any]:
            return [self._restore(item, label) for item in items]

        match described:
            case _ if type(described) in values.SCALARS:
                return described
            case ("shared", int(number), contents):
                return self._shared(number, self._restore(contents, label), touch)
            case ("numbers", str(code), tuple(shape), bytes(data)) if _is_numeric(code):
                return np.frombuffer(data, code).reshape(shape).copy()
            case ("ndarray", items, ("U" | "S" | "O" as code, tuple(shape))):
                array = np.fromiter(each(items), object, len(items))
                return array.astype(code).reshape(shape)
            case ("scalar", array):
                return self._restore(array, label)[()]
            case ("list" | "set" | "tuple" | "frozenset" as kind, items, *_):
                return getattr(builtins, kind)(each(items))
            case ("deque", items, longest):
                return collections.deque(each(items), longest)
            case ("defaultdict", pairs, factory):
                return collections.defaultdict(self._restore(factory, label), map(each, pairs))  # type: ignore[arg-type]
            case ("dict" | "OrderedDict" | "Counter" as kind, pairs, _):
                return values.MUTABLE[kind](dict(map(each, pairs)))
            case ("record", int(number), str(name), fields, items):
                return self._stand_in(number, _record_type(name, tuple(fields))(*each(items)))
            case ("range", int(start), int(stop), int(step)) if math.fabs(stop - start) < 2**24:
                return range(start, stop, step)
            case ("dtype", str(code)) if _is_numeric(code):
                return np.dtype(code)
            case ("error", int(number), str(module), str(name), bases):
                return self._stand_in(number, _error_type(module, name, each(bases)))
            case ("object", int(number)):
                return self._stand_in(number, Remote(self, label))
        raise ValueError("not a described value")

    def _shared(self, number: int, contents: Any, touch: bool) -> Any:
        if not values.is_container(contents):
            raise ValueError("not a container")
        container = self._containers.get(number, [contents])[0]
        values.refill(container, contents)
        if touch:
            self._containers.pop(number, None)
        self._numbers[id(container)] = number
        self._containers[number] = container, self._contents(container)
        return container


def _unpacked(held: Iterable[Any]) -> list[Any]:
    return [item for each in held for item in (_unpacked(each) if type(each) is tuple else [each])]


def _is_named(value: Any) -> bool:
    """Whether it is a library's function of some other type, as `np.mean` is."""
    return callable(value) and "__qualname__" in dir(value)


def _is_numeric(code: str) -> bool:
    return len(code) < 5 and np.dtype(code).kind in "biufc"


@functools.lru_cache(maxsize=64)
def _record_type(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name, fields, rename=True)


def _error_type(module: str, name: str, bases: list[Any]) -> type[Exception]:
    """The library's own exception, or else one that stands for the student's."""
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    if isinstance(found, type) and issubclass(found, Exception) and module != "__main__":
        return found
    return type(name, tuple(bases) or (Exception,), {})
