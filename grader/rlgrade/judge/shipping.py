"""Sends a check's own functions to the student's process, but never the reference."""

import io
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from rlgrade.calls.tensors import as_data, loaded_torch, to_tensor
from rlgrade.course import Assignment
from rlgrade.course.modules import modules_from
from rlgrade.course.stubs import regions
from rlgrade.errors import UserError

# By the path of a reference file: the functions and methods in it that hold a solution.
_solutions: dict[str, set[str]] = {}


def ship_by_value(*places: Path) -> None:
    """Have functions from these places travel whole, since student code cannot import them."""
    for module in modules_from(*places):
        cloudpickle.register_pickle_by_value(module)


def shipped_modules() -> set[str]:
    return cloudpickle.list_registry_pickle_by_value()


def keep_back(assignment: Assignment) -> None:
    """Refuse from now on to send the reference's module, or a function with a solution in it."""
    for file, text in assignment.reference.items():
        # A function holds the code of those that are defined within it.
        _solutions[str(assignment.secret / file)] = {
            ".".join(region.owners[:depth])
            for region in regions(text, file)
            for depth in range(1, len(region.owners) + 1)
        }


def dumps(value: Any, protocol: int, number_of: Callable[[Any], int | None] | None = None) -> bytes:
    """`number_of` gives the number of each object that the other side has already."""
    stream = io.BytesIO()
    pickler = _NumberingPickler(stream, protocol) if number_of else _Pickler(stream, protocol)
    pickler.number_of = number_of
    pickler.dump(value)
    return stream.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and vars(value).get("__file__") in _solutions:
            raise _refusal(f"the whole of the reference, {value.__name__}.py,")
        if isinstance(value, FunctionType):
            outermost = value.__code__.co_qualname.partition(".<locals>")[0]
            if outermost in _solutions.get(value.__code__.co_filename, ()):
                raise _refusal(f"the solution of {outermost}")
        if (torch := loaded_torch()) and type(value) is torch.Tensor and _is_ordinary(value, torch):
            # PyTorch would send all of the tensor that this one is a slice of.
            return to_tensor, (as_data(value), value.requires_grad)
        return super().reducer_override(value)


class _NumberingPickler(_Pickler):
    def persistent_id(self, value: Any) -> int | None:
        return self.number_of(value)


def _is_ordinary(tensor: Any, torch: Any) -> bool:
    return tensor.layout == torch.strided and tensor.dtype != torch.bfloat16


def _refusal(what: str) -> UserError:
    return UserError(
        f"a check would send {what} to the student's process, where their code could read it. "
        "A function that is passed to student code takes along all that it names. Call the "
        "reference in the check and pass its results, or pass a function that the check defines "
        "without the reference. For code that the stub gives, use `from MODULE import NAME`."
    )
