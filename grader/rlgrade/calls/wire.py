"""What passes between the checks and student code.

Requests are pickled, since they come from the trusted side. Replies never are: they hold plain
data in MessagePack, and anything else travels as the number of a handle.
"""

import operator
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
import numpy as np

from rlgrade.calls.tensors import as_data, is_tensor
from rlgrade.load.obstacles import Obstacle

MAX_REPLY_BYTES = 16 * 2**20
NUMERIC_KINDS = "biufc"

_SCALARS = (type(None), bool, float, str, bytes)
_SEQUENCES: dict[str, type[Any]] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
}


class Returned(msgspec.Struct, tag=True):
    value: Any
    # New contents of the arguments that the call changed, by position or keyword.
    changes: dict[int | str, Any] = {}
    # New values of the variables of the check's callbacks, by number.
    variables: dict[int, Any] = {}


class Raised(msgspec.Struct, tag=True):
    error: str
    message: str
    # The student's function or method that the call had gone into, if it got so far.
    inside: str = ""
    obstacle: Obstacle | None = None


def flatten(value: Any, hold: Callable[[Any], int]) -> Any:
    """Return `value` as scalars and tagged lists. Subclasses lose their own behaviour."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, np.ndarray):
        array = np.asarray(value)
        if array.dtype.kind not in NUMERIC_KINDS:
            return flatten(array.tolist(), hold)
        return ["array", array.dtype.str, array.shape, array.tobytes()]
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer):
        whole = int(operator.index(value))
        return whole if abs(whole) < 2**63 else ["int", hex(whole)]
    if isinstance(value, float | np.floating):
        return float(value)
    if isinstance(value, complex | np.complexfloating):
        return ["complex", float(value.real), float(value.imag)]
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, dict):
        return ["dict", [flatten(item, hold) for item in value.items()]]
    if isinstance(value, deque | range):
        value = list(value)
    for tag, kind in _SEQUENCES.items():
        if isinstance(value, kind):
            return [tag, [flatten(item, hold) for item in value]]
    if is_tensor(value):
        return flatten(as_data(value), hold)
    return ["handle", hold(value)]


def restore(flat: Any, handle: Callable[[int], Any]) -> Any:
    """Undo `flatten`. Raise ValueError or TypeError on anything that it does not make."""
    if type(flat) is int or type(flat) in _SCALARS:
        return flat
    match flat:
        case [str(tag), list(items)] if tag in _SEQUENCES:
            return _SEQUENCES[tag]([restore(item, handle) for item in items])
        case ["array", str(code), list(shape), bytes(data)] if len(code) < 5:
            if np.dtype(code).kind in NUMERIC_KINDS and all(size < 2**24 for size in shape):
                return np.frombuffer(data, code).reshape(shape).copy()
        case ["int", str(digits)]:
            return int(digits, 16)
        case ["complex", float(real), float(imaginary)]:
            return complex(real, imaginary)
        case ["dict", list(items)]:
            return dict(restore(item, handle) for item in items)
        case ["handle", int(number)]:
            return handle(number)
    raise ValueError("not plain data")


def arguments(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[int | str, Any]:
    return dict([*enumerate(args), *kwargs.items()])
