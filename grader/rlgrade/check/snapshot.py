"""Records the contents of Python objects, to tell later whether they have changed."""

import functools
import io
import pickle
from types import FunctionType, ModuleType
from typing import Any

import numpy as np


def snapshot(value: Any) -> object:
    """Return something that equals a later snapshot only if `value` still has the same contents."""
    file = io.BytesIO()
    try:
        _Writer(file).dump(value)
    except Exception:
        # What cannot be read, such as a generator or an open file, may have changed.
        return object()
    return file.getvalue()


class _Writer(pickle.Pickler):
    """Its pickles are only compared, so anything may be written as a `tuple` of what matters."""

    def reducer_override(self, value: Any) -> Any:
        kind: Any = type(value)
        if value is tuple:
            return NotImplemented
        if kind is np.ndarray and not value.dtype.hasobject:
            return tuple, (value.shape, value.tobytes())
        if kind is FunctionType:
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return tuple, (id(value),), (cells, value.__defaults__, value.__kwdefaults__)
        if _holds_no_data(kind):
            return tuple, (id(value),)
        if cached := _cached_properties(kind):
            # Filling one in is no change.
            return tuple, (), {name: v for name, v in vars(value).items() if name not in cached}
        return NotImplemented


@functools.lru_cache
def _holds_no_data(kind: type) -> bool:
    """Whether it is a type of classes, modules, methods and properties, or marks and fixtures."""
    of_pytest = kind.__module__.startswith("_pytest.")
    return issubclass(kind, type | ModuleType) or hasattr(kind, "__get__") or of_pytest


@functools.lru_cache
def _cached_properties(kind: type) -> set[str]:
    members = (member for base in kind.__mro__ for member in vars(base).items())
    return {name for name, member in members if isinstance(member, functools.cached_property)}
