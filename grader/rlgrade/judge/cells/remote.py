"""A student's object as a test cell sees it. It is never asked whether it equals the answer."""

import copy
import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from rlgrade.judge.cells.link import Link

_FORWARDED: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("getitem", "setitem", "delitem", "neg", "index")},
    **{kind.__name__: kind for kind in (len, iter, next, reversed, abs, round, hash, dir)},
    **{kind.__name__: kind for kind in (bool, int, float, str, repr, format, setattr, delattr)},
    "copy": copy.copy,
    "call": operator.call,
}
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or")


class Remote:
    # The student's own attributes may have any other name.
    _Remote__link: "Link"
    _Remote__label: str

    def __init__(self, link: "Link", label: str) -> None:
        vars(self).update(_Remote__link=link, _Remote__label=label)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__array"):
            raise AttributeError(name)
        return self.__link.call(f"{self.__label}.{name}", getattr, self, name)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.asarray(_data(self), dtype)

    def __deepcopy__(self, memo: object) -> Any:
        return self.__link.call(self.__label, copy.deepcopy, self)

    def __contains__(self, item: Any) -> bool:
        data = self.__link.data_of(self)
        if data is not None:
            return item in data
        return self.__link.call(self.__label, operator.contains, self, item)

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        def tensors(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return [tensors(item) for item in value]
            is_remote = isinstance(value, Remote)
            return sys.modules["torch"].as_tensor(_data(value)) if is_remote else value

        return function(*tensors(args), **(kwargs or {}))


def inspecting(builtin: Callable[..., Any], link: "Link") -> Callable[..., Any]:
    """Return `isinstance` or the like, for the student's objects too."""

    def inspect(*args: Any) -> Any:
        every = [part for each in args for part in (each if type(each) is tuple else [each])]
        if any(isinstance(each, Remote) for each in every):
            return link.call("your code", builtin, *args)
        return builtin(*args)

    return inspect


def _data(value: Remote) -> Any:
    data = value._Remote__link.data_of(value)
    if data is None:
        raise TypeError(f"{value._Remote__label} gave an object, where the test needs plain data")
    return data


def _forwarded(operation: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Remote, /, *args: Any, **kwargs: Any) -> Any:
        return self._Remote__link.call(self._Remote__label, operation, self, *args, **kwargs)

    return method


def _judged(name: str, reflected: bool = False) -> Callable[..., Any]:
    """An operator works on data here. Only two objects of the student's meet on that side."""
    operation = getattr(operator, f"__{name}__")

    def method(self: Remote, other: Any) -> Any:
        link = self._Remote__link
        ours = link.data_of(self)
        theirs = link.data_of(other) if isinstance(other, Remote) else other
        if ours is None and theirs is None and isinstance(other, Remote):
            return link.call(self._Remote__label, operation, self, other)
        if ours is None and name in ("eq", "ne"):
            return name == "ne"
        ours = _data(self) if ours is None else ours
        return operation(theirs, ours) if reflected else operation(ours, theirs)

    return method


for _name, _operation in _FORWARDED.items():
    setattr(Remote, f"__{_name}__", _forwarded(_operation))
for _name in (*_COMPARISONS, *_ARITHMETIC):
    setattr(Remote, f"__{_name}__", _judged(_name))
for _name in _ARITHMETIC:
    setattr(Remote, f"__r{_name}__", _judged(_name, reflected=True))
