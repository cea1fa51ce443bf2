"""Comparisons for checks. They judge numbers and not their container, and never broadcast."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlgrade.calls.tensors import TensorArray, as_data, is_tensor
from rlgrade.errors import Failure
from rlgrade.results import Comparison, Reason

MAX_PICTURED = 100
# Single precision keeps 7 digits, and a short computation may lose three of them.
ROUNDING = 1e-4

Shape = Sequence[int | None]
Array = TypeVar("Array", bound=NDArray[Any])


def expect_that(condition: object, message: str) -> None:
    __tracebackhide__ = True
    if not condition:
        raise Failure(message)


# Its name in this module. In `rlgrade.judge` that name is the module's own.
expect = expect_that


def rounding(size: ArrayLike) -> NDArray[np.float64]:
    """How far right code, in single precision, may be from numbers of this size.

    It is relative to the size, and absolute where that is smaller than 1.
    """
    return ROUNDING * np.maximum(np.abs(np.asarray(as_data(size), dtype=float)), 1)


def frozen(array: Array) -> Array:
    """Return a read-only copy. A function that changes such an argument fails the check."""
    copy = np.array(as_data(array))
    if is_tensor(array) or isinstance(array, TensorArray):
        copy = copy.view(TensorArray)
    copy.flags.writeable = False
    return copy  # type: ignore[return-value]


def parts(value: Any, *names: str) -> Sequence[Any]:
    """Return `value` if it is a tuple or list with one item per name."""
    __tracebackhide__ = True
    if not isinstance(value, tuple | list) or len(value) != len(names):
        raise Failure(f"expected ({', '.join(names)}), and got {_sketch(value)}", Reason.FORM)
    return value


def numbers(value: Any, shape: Shape, what: str = "the result") -> NDArray[np.float64]:
    """Return `value` as a finite float array of this shape, in which None is any length."""
    __tracebackhide__ = True
    try:
        array = np.asarray(as_data(value))
    except (ValueError, Failure):
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise Failure(f"{what} should be {_form(shape)}, and is {_sketch(value)}", Reason.FORM)
    sizes = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(wanted not in (None, size) for wanted, size in sizes):
        raise Failure(f"{what} should be {_form(shape)}, and is {_form(array.shape)}", Reason.FORM)
    if not np.isfinite(array).all():
        raise Failure(f"{what} holds {array[~np.isfinite(array)].flat[0]}")
    return array.astype(np.float64)


def indices(value: Any, shape: Shape, count: int, what: str = "the result") -> NDArray[np.int64]:
    """Return `value` as an int array of this shape, with entries from 0 to `count - 1`."""
    __tracebackhide__ = True
    array = numbers(value, shape, what)
    illegal = (array != np.round(array)) | (array < 0) | (array >= count)
    if illegal.any():
        found = array[illegal].flat[0]
        raise Failure(f"{what} should hold whole numbers from 0 to {count - 1}, and has {found:g}")
    return array.astype(np.int64)


def expect_close(
    value: Any,
    expected: ArrayLike,
    within: ArrayLike = 1e-9,
    what: str = "the result",
    axes: Sequence[str] = (),
) -> None:
    """Fail unless `value` has the shape of `expected`, and each entry is within `within` of it."""
    __tracebackhide__ = True
    right = np.asarray(as_data(expected), dtype=float)
    given = numbers(value, right.shape, what)
    allowed = np.broadcast_to(within, right.shape)
    excess = np.abs(given - right) - allowed
    wrong = ~(excess <= 0)
    if not wrong.any():
        return
    worst = np.unravel_index(np.argmax(excess), right.shape)
    named = len(axes) == right.ndim
    steps = [f"{axes[i]} {index}" if named else str(index) for i, index in enumerate(worst)]
    place = "" if not steps else f", {', '.join(steps)}" if named else f"[{', '.join(steps)}]"
    # Enough digits that the two numbers differ as printed.
    digits = next(
        (n for n in range(6, 17) if f"{given[worst]:.{n}g}" != f"{right[worst]:.{n}g}"), 6
    )
    message = (
        f"{what}{place}: you gave {given[worst]:.{digits}g}, "
        f"expected {right[worst]:.{digits}g} (allowed: ±{allowed[worst]:.2g})"
    )
    raise Failure(message, comparison=compare(what, axes, given, right, wrong))


def compare(
    what: str, axes: Sequence[str], given: NDArray[Any], right: NDArray[Any], wrong: NDArray[Any]
) -> Comparison | None:
    """Return what a failure needs for a picture, if the arrays are small enough to draw."""
    if given.ndim not in (1, 2) or given.size > MAX_PICTURED:
        return None
    flat = [tuple(array.ravel().tolist()) for array in (given, right, wrong)]
    return Comparison(what, tuple(axes), given.shape, *flat)


def _form(shape: Shape) -> str:
    if not shape:
        return "a single number"
    sizes = ", ".join("any" if size is None else str(size) for size in shape)
    return f"an array of shape ({sizes}{',' if len(shape) == 1 else ''})"


def _sketch(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape} and type {value.dtype}"
    if isinstance(value, tuple | list | dict | set):
        return f"a {type(value).__name__} of {len(value)}"
    if value is None:
        return "None. Is a `return` missing?"
    return "a whole number" if isinstance(value, int) else repr(value)[:80]
