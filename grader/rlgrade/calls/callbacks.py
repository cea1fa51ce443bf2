"""The variables in which a check's callback keeps what it has seen.

A callback runs on the student's side, on copies of them. Their changes are carried back after each
call, so that `seen.append` records as it would in plain pytest.
"""

import dis
from collections import deque
from collections.abc import Collection, Iterator
from functools import partial
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

MUTABLE = (list, dict, set, deque, np.ndarray)


class Variable(NamedTuple):
    """A name that a function uses from outside itself, or else an object's attribute."""

    owner: Any
    name: str

    def get(self) -> Any:
        if not isinstance(self.owner, FunctionType):
            return getattr(self.owner, self.name, None)
        if cell := self._cell():
            try:
                return cell.cell_contents
            except ValueError:
                return None  # It is not bound yet.
        return self.owner.__globals__.get(self.name)

    def set(self, value: Any) -> None:
        if not isinstance(self.owner, FunctionType):
            setattr(self.owner, self.name, value)
        elif cell := self._cell():
            cell.cell_contents = value
        else:
            self.owner.__globals__[self.name] = value

    @property
    def assignable(self) -> bool:
        """Whether the callback itself may give it another value, and not only change its value."""
        if not isinstance(self.owner, FunctionType):
            return self.name in getattr(self.owner, "__dict__", ())
        stores = ("STORE_DEREF", "STORE_GLOBAL")
        steps = dis.get_instructions(self.owner)
        return any(step.opname in stores and step.argval == self.name for step in steps)

    def _cell(self) -> Any:
        cells = zip(self.owner.__code__.co_freevars, self.owner.__closure__ or (), strict=True)
        return dict(cells).get(self.name)


def variables(argument: Any, modules: Collection[str], depth: int = 3) -> Iterator[Variable]:
    """Those of the callbacks in an argument. `modules` are the ones that hold the checks."""
    own: list[Variable] = []
    inner: list[Any] = []
    if isinstance(argument, list | tuple | dict):
        inner = [*(argument.values() if isinstance(argument, dict) else argument)]
    elif isinstance(argument, partial):
        inner = [argument.func]
        yield from (Variable(argument, "args"), Variable(argument, "keywords"))
    elif isinstance(argument, BuiltinMethodType):
        own = [Variable(argument, "__self__")]
    elif isinstance(argument, FunctionType):
        code = argument.__code__
        names = (*code.co_freevars, *code.co_names) if argument.__module__ in modules else ()
        own = [Variable(argument, name) for name in names]
    elif callable(argument):
        owner = argument.__self__ if isinstance(argument, MethodType) else argument
        if type(owner).__module__ in modules:
            own = [Variable(owner, name) for name in getattr(owner, "__dict__", ())]
    for variable in own:
        if callable(value := variable.get()):
            inner.append(value)
        elif isinstance(value, MUTABLE) or (_is_scalar(value) and variable.assignable):
            yield variable
    for each in filter(callable, inner) if depth else ():
        yield from variables(each, modules, depth - 1)


def _is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, int | float | str | np.generic)
