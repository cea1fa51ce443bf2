"""Describes the student's values to a test cell, more exactly than `calls.wire` does.

A test written for a notebook may ask for a dtype, a field or a default, and expects a list that it
has passed or been given to be the same list as the student's.
"""

import collections
import contextlib
import numbers
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from rlgrade.calls.tensors import is_tensor

SCALARS = (type(None), bool, int, float, complex, str, bytes)
MUTABLE: dict[str, type[Any]] = {
    kind.__name__: kind
    for kind in (
        *(list, set, dict, np.ndarray),
        *(collections.deque, collections.defaultdict, collections.OrderedDict, collections.Counter),
    )
}
_MUTABLE_TYPES = set(MUTABLE.values())
_AS_DATA: dict[type, Callable[[Any], Any]] = {
    numbers.Integral: int,
    numbers.Number: float,
    str: str.__str__,
    Mapping: dict,
    Set: set,
    tuple: tuple,
    Sequence: list,
}

# Keeps a value on the student's side, and returns its number.
Keep = Callable[[Any], int]


def is_container(value: Any) -> bool:
    """Whether it is data that can be changed in place."""
    if type(value) is np.ndarray:
        return value.dtype.kind in "biufcUSO"
    return type(value) in _MUTABLE_TYPES


def outline(value: Any, keep: Keep, share: Keep | None = None) -> Any:
    """Return scalars and tagged tuples. Outermost containers are numbered by `share`."""
    kind = type(value)
    if kind in SCALARS:
        return value
    if is_container(value):
        contents = _contents(value, keep)
        return ("shared", share(value), contents) if share else contents
    if isinstance(value, np.generic) and value.dtype.kind in "biufcUS":
        return ("scalar", _contents(np.asarray(value), keep))
    if kind in (tuple, frozenset):
        return (kind.__name__, [outline(item, keep, share) for item in value])
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        items = [outline(item, keep, share) for item in value]
        return ("record", keep(value), kind.__name__, list(kind._fields), items)
    if kind is range:
        return ("range", value.start, value.stop, value.step)
    if isinstance(value, np.dtype) and value.kind in "biufc":
        return ("dtype", value.str)
    if isinstance(value, type) and issubclass(value, Exception):
        bases = [outline(base, keep) for base in value.__bases__ if issubclass(base, Exception)]
        return ("error", keep(value), value.__module__, value.__name__, bases)
    return ("object", keep(value))


def plain_data(value: Any, keep: Keep) -> Any:
    """Describe the data that an object stands for, such as a tensor's or a fraction's, or None."""
    if is_tensor(value):
        return outline(value.detach().cpu().numpy(), keep)
    for kind, plain in _AS_DATA.items():
        if isinstance(value, kind):
            return outline(plain(value), keep)
    return outline(np.asarray(value), keep) if hasattr(value, "__array__") else None


def _contents(value: Any, keep: Keep) -> tuple[Any, ...]:
    name = type(value).__name__
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biufc":
            return ("numbers", value.dtype.str, value.shape, value.tobytes())
        items = [outline(item, keep) for item in value.ravel().tolist()]
        return (name, items, (value.dtype.kind, value.shape))
    if not isinstance(value, dict):
        return (name, [outline(item, keep) for item in value], getattr(value, "maxlen", None))
    pairs = [(outline(key, keep), outline(item, keep)) for key, item in value.items()]
    factory = getattr(value, "default_factory", None)
    return (name, pairs, outline(factory, keep))


def refill(target: Any, contents: Any) -> None:
    """Give a container other contents. Those within it stay the same objects, if they can."""
    if not _alike(target, contents):
        return
    if isinstance(target, np.ndarray):
        with contextlib.suppress(ValueError):  # It may be read-only.
            target[...] = contents
        return
    if isinstance(target, dict | list):
        keys = target.keys() & contents.keys() if isinstance(target, dict) else range(len(target))
        for key in keys if isinstance(target, dict) or len(target) == len(contents) else ():
            if _alike(target[key], contents[key]):
                refill(target[key], contents[key])
                contents[key] = target[key]
    target.clear()
    (target.update if isinstance(target, dict | set) else target.extend)(contents)


def _alike(target: Any, contents: Any) -> bool:
    if target is contents or not is_container(target) or type(target) is not type(contents):
        return False
    if isinstance(target, np.ndarray):
        return (target.shape, target.dtype) == (contents.shape, contents.dtype)
    return True
