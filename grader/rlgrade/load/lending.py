"""Puts the reference in place of a student's helpers, so that their callers are judged alone."""

import __future__

import copy
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Function = Callable[..., Any]
LENT_FILE = "<reference>"
_RAISED = object()


@dataclass(frozen=True)
class Loan:
    # Code that defines the helpers, and all that they call.
    code: str
    # The helpers to replace, each with the stub file that it belongs in.
    homes: Mapping[str, str]
    # Whether each takes and returns its values in the form that the student's own does.
    adapted: bool = False
    # Helpers that ran out of time, and so cannot be asked what form that is.
    endless: frozenset[str] = frozenset()


class Lender:
    def __init__(self, loan: Loan) -> None:
        self._loan = loan
        # A namespace of its own, so that no name of the student's changes what it does.
        self._reference: dict[str, Any] = {"__name__": __name__}
        flags = __future__.annotations.compiler_flag
        exec(compile(loan.code, LENT_FILE, "exec", flags), self._reference)
        self._stand_ins: list[object] = []

    def supply(self, stubs: Collection[str], space: dict[str, Any]) -> None:
        """Start a stub's module with its helpers, which the student may not define at all."""
        space |= {n: self._reference[n] for n, home in self._loan.homes.items() if home in stubs}

    def replace(self, space: dict[str, Any], is_stub: bool) -> None:
        """Replace each helper that the last statement has bound."""
        for name in self._loan.homes.keys() & space.keys():
            own, lent = space[name], self._reference[name]
            # In another module, the name may be a library's function that was imported there.
            theirs = is_stub or getattr(own, "__module__", None) == space["__name__"]
            if theirs and not any(own is each for each in (lent, *self._stand_ins)):
                if self._loan.adapted and inspect.isfunction(own):
                    lent = _adapted(lent, own, may_call=name not in self._loan.endless)
                    self._stand_ins.append(lent)
                space[name] = lent


def _adapted(reference: Function, own: Function, may_call: bool) -> Function:
    """Return a function with the values of `reference`, and the parameters and forms of `own`.

    Only a call that `own` accepts is adapted: a caller that fits neither has a bug itself.
    """
    samples: list[tuple[Any, list[Any]]] = []
    signature, names = inspect.signature(own), _matching_names(own, reference)

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError:
            return reference(*args, **kwargs)
        if not samples:
            samples.append(_sample(own, bound) if may_call else ([], []))
        model, model_arguments = samples[0]
        if model is _RAISED:
            return reference(*args, **kwargs)
        given = {names[name]: each for name, each in bound.arguments.items() if name in names}
        arrays = {name: _as_array(each) for name, each in given.items()}
        value = reference(**arrays)
        for name, each in given.items():
            if arrays[name] is not each and isinstance(each, list):
                _refill(each, arrays[name])
        if value is None:
            # It works in place. The student's may hand back what it was given as well.
            originals = dict(zip(map(id, model_arguments), bound.arguments.values(), strict=False))
            if isinstance(model, tuple):
                return tuple(originals.get(id(part)) for part in model)
            return originals.get(id(model))
        return _like(value, model)

    return stand_in


def _matching_names(own: Function, reference: Function) -> dict[str, str]:
    """The reference's name for each parameter of `own`: the same, or the one in its position."""
    theirs, ours = (list(inspect.signature(each).parameters) for each in (own, reference))
    renamed = {a: b for a, b in zip(theirs, ours, strict=False) if b not in theirs}
    return renamed | {name: name for name in theirs if name in ours}


def _sample(own: Function, bound: inspect.BoundArguments) -> tuple[Any, list[Any]]:
    """Call the student's helper on copies. Return its result, and those copies."""
    # A function cannot be copied, and the check may be counting its calls.
    if any(map(callable, bound.arguments.values())):
        return None, []
    try:
        copies = copy.deepcopy(bound.arguments)
        trial = inspect.BoundArguments(bound.signature, copies)
        return own(*trial.args, **trial.kwargs), list(copies.values())
    except Exception:
        return _RAISED, []


def _as_array(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    try:
        array = np.array(value)
    except ValueError:
        return value
    return array if array.dtype.kind in "biuf" else value


def _refill(items: list[Any], array: Any) -> None:
    for index, item in enumerate(items):
        if isinstance(item, list):
            _refill(item, array[index])
        elif np.any(item != array[index]):
            items[index] = array[index]


def _like(value: Any, model: Any) -> Any:
    """Return `value` in the kind of container that `model` is."""
    if isinstance(value, tuple):
        fits = isinstance(model, tuple | list) and len(model) == len(value)
        return tuple(map(_like, value, model)) if fits else value
    if isinstance(value, np.ndarray) and type(model) in (list, tuple) and value.ndim:
        return type(model)(value.tolist())
    if isinstance(value, list) and isinstance(model, np.ndarray):
        return np.array(value)
    return value
