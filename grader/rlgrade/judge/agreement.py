"""Compare a student's function with the reference, and see that it changes no argument."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from rlgrade.calls.tensors import as_data, is_tensor
from rlgrade.errors import Failure
from rlgrade.judge.expect import expect_close, expect_that, frozen, parts, rounding
from rlgrade.judge.student import Handle, Student
from rlgrade.results import Reason


def expect_matches(
    value: Any, expected: Any, what: str = "the result", axes: Sequence[str] = ()
) -> None:
    """Fail unless `value` is `expected`, but for rounding.

    Tuples, dicts and lists of arrays are compared part by part, so the parts may differ in shape.
    """
    __tracebackhide__ = True
    if isinstance(expected, dict):
        if not isinstance(value, dict) or value.keys() != expected.keys():
            message = f"{what} should be a dict with the keys {list(expected)}, not {value!r:.200}"
            raise Failure(message, Reason.WRONG if isinstance(value, dict) else Reason.FORM)
        for key, right in expected.items():
            expect_matches(value[key], right, f"{what}[{key!r}]", axes)
    elif expected is None or isinstance(expected, str):
        expect_that(value == expected, f"{what} should be {expected!r}, not {value!r:.80}")
    elif isinstance(expected, tuple | list) and not _only_numbers(expected):
        names = getattr(expected, "_fields", [f"{what}[{i}]" for i in range(len(expected))])
        given = parts(list(value) if isinstance(value, np.ndarray) else value, *names)
        for name, part, right in zip(names, given, expected, strict=True):
            expect_matches(part, right, name, axes)
    else:
        expect_close(value, expected, rounding(expected), what, axes)


def _only_numbers(items: Sequence[Any]) -> bool:
    named = hasattr(items, "_fields")
    return not named and all(isinstance(item, int | float | np.number) for item in items)


def expect_agrees(
    student: Student, reference: Callable[..., Any], cases: Iterable[Sequence[Any]]
) -> None:
    """Fail unless the student's function of the same name gives what `reference` does.

    Each case is a sequence of arguments, and the function must leave them unchanged.
    """
    __tracebackhide__ = True
    for arguments in cases:
        given = call_unchanged(student, reference.__name__, *arguments)
        expect_matches(given, reference(*arguments))


def call_unchanged(student: Student, function: str, *arguments: Any) -> Any:
    """Return what the student's function gives, and fail if it changed an argument.

    Arrays, containers and the attributes of objects are watched. Generators and handles are not.
    """
    __tracebackhide__ = True
    passed = [_watchable(student, argument) for argument in arguments]
    result = getattr(student, function)(*passed)
    for number, (before, after) in enumerate(zip(arguments, passed, strict=True), start=1):
        if after is before:
            continue
        if isinstance(after, Handle):
            attributes = student.hold(vars)(after)
            same = all(_same(old, attributes.get(name)) for name, old in vars(before).items())
        else:
            same = _same(before, after)
        if not same:
            message = f"{function} changed its argument number {number}. Work on a copy."
            raise Failure(message, Reason.CHANGED)
    return result


def _watchable(student: Student, argument: Any) -> Any:
    """Return a copy in which a change will show, or the argument itself if none is needed."""
    if isinstance(argument, np.ndarray):
        return frozen(argument) if argument.flags.writeable else argument
    if is_tensor(argument):
        return argument.detach().clone().requires_grad_(argument.requires_grad)
    if isinstance(argument, tuple | list | dict | set):
        return copy.deepcopy(argument)
    if isinstance(argument, Handle) or not getattr(argument, "__dict__", None):
        return argument
    return student.hold(argument)


def _same(before: Any, after: Any) -> bool:
    """Whether plain data is as it was. Other objects inside it cannot be seen, and pass."""
    before, after = as_data(before), as_data(after)
    if isinstance(before, np.ndarray):
        return np.array_equal(before, after, equal_nan=before.dtype.kind == "f")
    if isinstance(before, dict):
        return isinstance(after, dict) and _same(list(before.items()), list(after.items()))
    if isinstance(before, tuple | list):
        alike = isinstance(after, tuple | list) and len(before) == len(after)
        return alike and all(map(_same, before, after))
    if before is None or isinstance(before, int | float | str | set | np.generic):
        # The second test is for NaN, which equals nothing.
        return before == after or repr(before) == repr(after)
    return True
