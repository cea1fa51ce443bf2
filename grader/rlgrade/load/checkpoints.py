"""Keeps a notebook's variables as they were at each of its tests, which later cells may change."""

import contextlib
import copy
import random
import sys
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

# The global that holds a module's checkpoints, by the grade_id of the test.
CHECKPOINTS = "__checkpoints__"
# A larger array is taken for data that nothing changes.
MAX_COPIED_BYTES = 4 * 2**20

RandomState = list[Any]


@dataclass(frozen=True)
class Checkpoint:
    variables: dict[str, Any]
    random_state: RandomState

    @classmethod
    def of(cls, space: dict[str, Any]) -> "Checkpoint":
        return cls(copied(space), random_state())


def copied(space: dict[str, Any]) -> dict[str, Any]:
    """Return the variables, each with a copy of its value if one can be made."""
    shared = {id(value): value for value in space.values() if _is_shared(value)}
    copies = dict(space)
    for name, value in space.items():
        if not name.startswith("_") and name not in ("In", "Out", "print", "input"):
            # A copy that fails would leave half-made objects in the memo.
            memo = dict(shared)
            with contextlib.suppress(Exception):
                copies[name] = copy.deepcopy(value, memo)
                shared = memo
    return copies


def _is_shared(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.nbytes > MAX_COPIED_BYTES
    library = str(type(value).__module__).partition(".")[0]
    drawing = library in ("matplotlib", "IPython", "ipykernel", "rlgrade")
    return drawing or type(value) is object or isinstance(value, ModuleType)


def random_state() -> RandomState:
    """The state of Python's, NumPy's and PyTorch's global generators, as plain data."""
    version, words, gauss = random.getstate()
    torch = sys.modules.get("torch")
    name, keys, *position = np.random.get_state()
    return [
        (version, np.array(words).tobytes(), gauss),
        (name, np.asarray(keys).tobytes(), *position),
        torch.get_rng_state().numpy().tobytes() if torch else None,
    ]


def set_random_state(state: RandomState) -> None:
    (version, words, gauss), (name, keys, place, has_gauss, cached), tensor = state
    random.setstate((version, tuple(np.frombuffer(words, int).tolist()), gauss))
    np.random.set_state((name, np.frombuffer(keys, np.uint32), place, has_gauss, cached))
    if tensor and (torch := sys.modules.get("torch")):
        torch.set_rng_state(torch.frombuffer(bytearray(tensor), dtype=torch.uint8))
