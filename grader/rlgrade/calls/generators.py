"""Seeds the random generators that a student's modules keep, such as a top-level `rng`.

A check then meets the same draws whatever ran before it, so running it again is no second chance.
"""

import itertools
import random
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from rlgrade.calls.tensors import loaded_torch

MAX_DEPTH = 4
MAX_ITEMS = 100

# Python's, NumPy's or PyTorch's.
Generator = Any


def find_generators(modules: Mapping[str, ModuleType]) -> dict[str, Generator]:
    """Return the generators in these modules, each by a label that is the same in every load."""
    found: dict[str, Generator] = {}
    seen: set[int] = set()
    for module_name, module in modules.items():
        for name, value in list(vars(module).items()):
            inside = () if name.startswith("__") else _within(value, MAX_DEPTH, seen)
            found |= {f"{module_name}.{name}.{n}": each for n, each in enumerate(inside)}
    return found


def seed_generators(generators: Mapping[str, Generator], seed: int) -> None:
    for label, generator in generators.items():
        own_seed = random.Random(f"{seed}/{label}").getrandbits(32)
        if isinstance(generator, np.random.Generator):
            bits = generator.bit_generator
            bits.state = type(bits)(own_seed).state
        elif isinstance(generator, np.random.RandomState):
            generator.set_state(np.random.RandomState(own_seed).get_state())
        elif isinstance(generator, random.Random):
            random.Random.seed(generator, own_seed)
        else:
            generator.manual_seed(own_seed)


def _within(value: Any, depth: int, seen: set[int]) -> Iterator[Generator]:
    if id(value) in seen:
        return
    seen.add(id(value))
    kinds = [random.Random, np.random.Generator, np.random.RandomState]
    if type(value) in kinds or ((torch := loaded_torch()) and type(value) is torch.Generator):
        yield value
    elif depth:
        for part in list(itertools.islice(_parts(value), MAX_ITEMS)):
            yield from _within(part, depth - 1, seen)


def _parts(value: Any) -> Iterable[Any]:
    kind = type(value)
    if kind is FunctionType:
        return [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    if kind is MethodType:
        return [value.__self__]
    if kind in (list, tuple, dict):
        return value.values() if kind is dict else value
    try:
        return () if issubclass(kind, ModuleType) else vars(value).values()
    except Exception:
        return ()
