"""All that the grader knows about PyTorch.

Nothing here imports it until a tensor is asked for, so a course without it pays nothing.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray


class TensorArray(np.ndarray[Any, Any]):
    """An array in a check, and a tensor once it reaches student code."""

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return to_tensor, (np.array(self),)


def to_tensor(array: NDArray[Any], requires_grad: bool = False) -> Any:
    import torch

    return torch.tensor(array, requires_grad=requires_grad)


def loaded_torch() -> Any:
    """The module, if anything in this process has imported it."""
    torch = sys.modules.get("torch")
    # A student's own file may have that name.
    return torch if hasattr(torch, "default_generator") else None


def is_tensor(value: Any) -> bool:
    return (torch := loaded_torch()) is not None and isinstance(value, torch.Tensor)


def as_data(value: Any) -> Any:
    """Return a tensor as an array, on the same memory if it can, and anything else as it is."""
    if not is_tensor(value):
        return value
    dense = value.detach().to_dense()
    try:
        return dense.numpy(force=True)
    except TypeError:
        return dense.float().numpy(force=True)  # NumPy has no bfloat16.


def is_out_of_memory(error: BaseException) -> bool:
    """PyTorch says so with a RuntimeError."""
    return isinstance(error, RuntimeError) and "DefaultCPUAllocator" in str(error)


def warm_up() -> None:
    """Pay now for the second or so of imports that PyTorch puts off until an optimizer is used."""
    if torch := loaded_torch():
        _step_once(torch)


@functools.cache
def _step_once(torch: Any) -> None:
    # Without `backward`, which may start threads that a forked child would lack.
    weight = torch.zeros(1, requires_grad=True)
    weight.grad = torch.zeros(1)
    torch.optim.Adam([weight]).step()


def backpropagate(function: Callable[..., Any], *arguments: Any) -> list[Any]:
    """The student's side of `rlgrade.judge.gradients`."""
    import torch

    def gradient(leaf: Any) -> Any:
        return torch.zeros_like(leaf) if leaf.grad is None else leaf.grad

    def is_real(value: Any) -> bool:
        return is_tensor(value) and value.is_floating_point()

    leaves = [each.detach().requires_grad_() if is_real(each) else each for each in arguments]
    for module in (each for each in leaves if isinstance(each, torch.nn.Module)):
        module.zero_grad()
    # Copies, since a leaf may not be changed in place.
    result = function(*(each.clone() if is_real(each) else each for each in leaves))
    if is_tensor(result) and result.requires_grad:
        result.sum().backward()
    return [
        {name: gradient(weight) for name, weight in each.named_parameters()}
        if isinstance(each, torch.nn.Module)
        else (gradient(each) if is_real(each) else None)
        for each in leaves
    ]
