"""For checks of PyTorch code. Neither function imports it into the check's own process."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlgrade.calls.tensors import TensorArray, backpropagate
from rlgrade.judge.student import Student


def tensor(values: ArrayLike) -> TensorArray:
    """Return an array that reaches student code as a tensor. Floats become float32."""
    array = np.array(values)
    return (array.astype(np.float32) if array.dtype.kind == "f" else array).view(TensorArray)


def gradients(student: Student, function: Any, *arguments: Any) -> list[Any]:
    """Return the gradient of `function(*arguments).sum()` with respect to each argument.

    That is an array for a tensor of floats, a dict by parameter's name for a module, and None for
    anything else. It is zero where no gradient flows, as behind a `detach`.
    """
    __tracebackhide__ = True
    return student.hold(backpropagate)(function, *arguments)
