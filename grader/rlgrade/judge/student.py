"""The `student` fixture: student code as the checks see it."""

import contextlib
import inspect
import operator
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec
import numpy as np

from rlgrade.calls import callbacks, host, wire
from rlgrade.calls.runner import Runner
from rlgrade.calls.tensors import as_data
from rlgrade.errors import CallFailed, Failure
from rlgrade.judge import shipping
from rlgrade.results import Reason

__all__ = ["CallFailed", "Handle", "Student"]

_CONTAINERS = (np.ndarray, list, dict, set, tuple)
# The label of a check's own function, which the student has never heard of.
_ANY_CODE = "your code"
_REASONS = {
    "NotImplementedError": Reason.UNFINISHED,
    "MemoryError": Reason.MEMORY,
    host.Undefined.__name__: Reason.UNDEFINED,
}
_replies = msgspec.msgpack.Decoder(wire.Returned | wire.Raised)


class Student:
    """Student code for the length of one check. Use it in a `with` statement."""

    def __init__(
        self, runner: Runner, seconds: float, seed: int, callables: Iterable[str] = ()
    ) -> None:
        """`callables` name functions and classes, which need not be fetched before a call."""
        self._runner = runner
        self._seed: int | None = seed
        self._handles: dict[int, Handle] = {}
        self._names = {name: Handle(self, name, name) for name in callables}
        self._variables: list[callbacks.Variable] = []
        # Cases are shared by a whole class, so no student's change to one may last.
        self._undo = contextlib.ExitStack()
        runner.begin(seconds)

    def __enter__(self) -> "Student":
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def __repr__(self) -> str:
        return "student"

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        if name.startswith("__"):
            raise AttributeError(name)
        if name in self._names:
            return self._names[name]
        value = self._call(name, host.lookup, name)
        if isinstance(value, Handle):
            self._names[name] = value
        return value

    def hold(self, value: Any) -> Any:
        """Copy `value` to the student's side, and return a handle to that copy."""
        label = _ANY_CODE if inspect.isfunction(value) else type(value).__name__
        return self._request(label, host.identity, (value,), {}, keep=True)

    def fetch(self, handle: Any) -> Any:
        """Return the plain data behind a handle, as it is now."""
        return self._call("the held value", host.identity, handle)

    def _call(self, label: str, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return self._request(label, function, args, kwargs, keep=False)

    def _request(
        self, label: str, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], keep: bool
    ) -> Any:
        __tracebackhide__ = True
        given = wire.arguments(args, kwargs)
        data_of = {key: as_data(value) for key, value in given.items()}
        originals = {key: value for key, value in data_of.items() if isinstance(value, _CONTAINERS)}
        # cloudpickle is several times slower, and only the check's own code needs it.
        simple = isinstance(function, Handle) and all(map(_is_simple, given.values()))
        variables = {} if simple or keep else self._watch_callbacks(given.values())
        request = (function, args, kwargs, list(originals), keep, self._seed, variables)
        self._seed = None
        # Protocol 4 gives the student writeable arrays, even of read-only ones.
        packed = (pickle if simple else shipping).dumps(request, protocol=4)
        try:
            data = self._runner.exchange(packed)
        except CallFailed as error:
            raise CallFailed(f"{label} {error}", error.reason) from None

        def handle(number: int) -> Handle:
            return self._handles.setdefault(number, Handle(self, number, label))

        try:
            reply = _replies.decode(data)
            if isinstance(reply, wire.Returned):
                value = wire.restore(reply.value, handle)
                changes = [
                    (key, originals[key], wire.restore(flat, handle))
                    for key, flat in reply.changes.items()
                ]
                for number, flat in reply.variables.items():
                    self._update(self._variables[number], wire.restore(flat, handle))
        except (msgspec.DecodeError, ValueError, TypeError, LookupError, RecursionError):
            self._runner.discard()
            raise CallFailed(f"{label} wrote to the grader's own channel", Reason.CRASH) from None
        if isinstance(reply, wire.Raised):
            raise self._failure(label, reply)
        for key, original, changed in changes:
            if not self._write_back(original, changed):
                which = f"number {key + 1}" if isinstance(key, int) else key
                message = f"{label} changed its argument {which}. Work on a copy."
                raise Failure(message, Reason.CHANGED)
        return value

    def _watch_callbacks(self, arguments: Iterable[Any]) -> dict[int, callbacks.Variable]:
        """Number the variables of the callbacks among these, which stay watched for the check."""
        modules = shipping.shipped_modules()
        found = [each for value in arguments for each in callbacks.variables(value, modules)]
        numbered = dict(enumerate(found, start=len(self._variables)))
        self._variables += found
        return numbered

    def _update(self, variable: callbacks.Variable, changed: Any) -> None:
        original = variable.get()
        if isinstance(original, deque):
            self._undo.callback(_refill, original, original.copy())
            _refill(original, changed)
        elif not (isinstance(original, _CONTAINERS) and self._write_back(original, changed)):
            self._assign(variable, changed)

    def _assign(self, variable: callbacks.Variable, value: Any) -> None:
        if variable.assignable:
            self._undo.callback(variable.set, variable.get())
            variable.set(value)

    def _failure(self, label: str, raised: wire.Raised) -> CallFailed:
        reason = _REASONS.get(raised.error, Reason.RAISED)
        if label == _ANY_CODE:
            label = raised.inside or label
        if reason == Reason.MEMORY:
            self._runner.discard()
        if reason == Reason.UNDEFINED:
            message = f"{raised.message.partition(': ')[2]} is not defined in your file"
        elif reason == Reason.UNFINISHED:
            first, *where = raised.message.split("\n")
            unwritten = first.partition(": ")[2] or label
            message = f"{unwritten} is not written yet" + "".join(
                f" ({place.partition(', in ')[0]})" for place in where[:1]
            )
        else:
            message = f"{label} raised {raised.message}"
        return CallFailed(
            message[: 5 * host.MAX_MESSAGE], reason, raised.error, raised.obstacle or ""
        )

    def _write_back(self, original: Any, changed: Any) -> bool:
        """Give `original` the contents of `changed`. Return whether that was allowed."""
        original = as_data(original)
        if isinstance(original, np.ndarray):
            if not isinstance(changed, np.ndarray) or changed.shape != original.shape:
                return False
            if changed.tobytes() == original.tobytes():
                return True
            if not original.flags.writeable or changed.dtype != original.dtype:
                return False
            self._undo.callback(np.copyto, original, original.copy())
            np.copyto(original, changed)
            return True
        if not isinstance(original, _CONTAINERS):
            return True
        if not isinstance(original, type(changed)):
            return False
        # Arrays inside keep their identity, since the check may hold them by other names.
        keys = original.keys() if isinstance(original, dict) else range(len(original))
        if not isinstance(original, set) and len(original) == len(changed):
            for key in keys:
                if _has(changed, key) and _alike(original[key], changed[key]):
                    if not self._write_back(original[key], changed[key]):
                        return False
                    if not isinstance(changed, tuple):
                        changed[key] = original[key]
        if not isinstance(original, tuple):
            self._undo.callback(_refill, original, original.copy())
            _refill(original, changed)
        return True


def _is_simple(value: Any) -> bool:
    if type(value) is np.ndarray:
        return not value.dtype.hasobject
    return type(value) in (bool, int, float, str, np.float64, np.int64, Handle)


def _has(container: Any, key: Any) -> bool:
    return not isinstance(container, dict) or key in container


def _alike(original: Any, changed: Any) -> bool:
    """Whether `changed` can be written into `original`, rather than put in its place."""
    original = as_data(original)
    if isinstance(original, np.ndarray) and isinstance(changed, np.ndarray):
        return (original.shape, original.dtype) == (changed.shape, changed.dtype)
    return isinstance(original, list | dict | set) and isinstance(original, type(changed))


def _refill(container: Any, contents: Any) -> None:
    container.clear()
    (container.extend if isinstance(container, list | deque) else container.update)(contents)


def _forward(operation: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: "Handle", *args: Any) -> Any:
        __tracebackhide__ = True
        return self._student._call(self._label, operation, self, *args)

    return method


class Handle:
    """An object on the student's side. It equals only itself, whatever the object claims."""

    _student: Student
    # Its number on the other side, or its name in the student's file.
    _key: int | str
    _label: str

    def __init__(self, student: Student, key: int | str, label: str) -> None:
        vars(self).update(_student=student, _key=key, _label=label)

    def __repr__(self) -> str:
        return f"<an object from {self._label} that is not plain data>"

    def __reduce__(self) -> tuple[Any, ...]:
        return host.lookup if isinstance(self._key, str) else host.held, (self._key,)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return self._student._call(self._label, self, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        if name.startswith("__"):
            raise AttributeError(name)
        return self._student._call(f"{self._label}.{name}", getattr, self, name)

    def __iter__(self) -> Iterator[Any]:
        # One item at a time, so that a check can take the start of an endless generator.
        iterator = self._student._call(self._label, iter, self)
        while True:
            try:
                yield next(iterator)
            except StopIteration:
                return

    def __next__(self) -> Any:
        try:
            return self._student._call(self._label, next, self)
        except CallFailed as error:
            if error.error == "StopIteration":
                raise StopIteration from None
            raise

    def __bool__(self) -> bool:
        raise Failure(f"expected a truth value, and got {self!r}", Reason.FORM)

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        raise Failure(f"expected numbers, and got {self!r}", Reason.FORM)

    __len__ = _forward(len)
    __getitem__ = _forward(operator.getitem)
    __setitem__ = _forward(operator.setitem)
    __contains__ = _forward(operator.contains)
    __setattr__ = _forward(setattr)
