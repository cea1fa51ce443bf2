"""The student's side of a test cell: the notebook's variables, and what the test has of them."""

import ast
import contextlib
import copy
import io
import numbers
import pickle
import sys
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from rlgrade.calls import host
from rlgrade.judge.cells import values
from rlgrade.load.checkpoints import CHECKPOINTS, Checkpoint, copied, random_state, set_random_state
from rlgrade.load.nose import provide_nose

CELL_FILE = "<test cell>"
RECORDER = "__record__"
MAX_RECORDED = 200


class _Side:
    """All that lasts from one request of a test to the next."""

    def __init__(self) -> None:
        self.space: dict[str, Any] = {}
        # The variables as they were before the test.
        self.saved: dict[str, Any] | None = None
        self.objects: dict[int, Any] = {}
        self.containers: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}
        self.errors: list[Exception] = []

    def keep(self, value: Any) -> int:
        return self.add(self.objects, self.numbers.get(id(value), id(value)), value)

    def share(self, value: Any) -> int:
        return self.add(self.containers, self.numbers.get(id(value), id(value)), value)

    def add(self, table: dict[int, Any], number: int, value: Any) -> int:
        table[number], self.numbers[id(value)] = value, number
        return number


_side = _Side()


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, number: int) -> Any:
        return _side.objects[number] if number in _side.objects else _side.containers[number]


def enter(grade_id: str, names: Sequence[str]) -> list[str]:
    """Go back to where the test stood. Return those of `names` that the student's code may read."""
    leave()
    space = _side.space = host.current_names()
    _side.saved = dict(space)
    point = space.get(CHECKPOINTS, {}).get(grade_id) or Checkpoint(space, random_state())
    variables = copied(point.variables)
    space.clear()
    space.update(variables)
    set_random_state(point.random_state)
    read = {name for value in variables.values() for name in _globals_read(value, space)}
    return [name for name in names if name in read or name in space]


def leave() -> None:
    global _side
    if _side.saved is not None:
        _side.space.clear()
        _side.space.update(_side.saved)
    _side = _Side()


def serve(updates: list[tuple[int, bool, bytes]], live: list[int], call: bytes, state: Any) -> Any:
    """Take in the test's new objects and changed containers, and make a call.

    Return what came of it, the `live` containers that it changed, and the generators' state.
    """
    for number in _side.containers.keys() - set(live):
        _side.numbers.pop(id(_side.containers.pop(number)), None)
    for number, is_container, data in updates:
        value = _Unpickler(io.BytesIO(data)).load()
        if number in _side.containers:
            values.refill(_side.containers[number], value)
        else:
            _side.add(_side.containers if is_container else _side.objects, number, value)
    if state:
        set_random_state(state)
    before = _described(live)
    function, args, kwargs = _Unpickler(io.BytesIO(call)).load()
    try:
        outcome = ("returned", values.outline(function(*args, **kwargs), _side.keep, _side.share))
    except MemoryError:
        raise
    except Exception as error:
        _side.errors.append(error)
        kind = values.outline(type(error), _side.keep)
        outcome = ("raised", (kind, str(error), len(_side.errors) - 1))
    changed = [(n, now) for n, now in _described(live).items() if now != before[n]]
    return outcome, changed, state and random_state()


def data_of(number: int) -> Any:
    with contextlib.suppress(Exception):
        return values.plain_data(_side.objects[number], _side.keep)
    return None


def defined_names() -> list[str]:
    return list(_side.space)


def raise_again(index: int) -> None:
    """Let the host report an error that the test did not catch, with its place."""
    raise _side.errors[index]


def assign(name: str, value: Any) -> None:
    _side.space[name] = value


def delete(name: str) -> None:
    host.lookup(name)
    del _side.space[name]


def run_here(before: Sequence[str], source: str) -> tuple[Any, list[Any]]:
    """Run a whole test in the notebook's own namespace.

    Return its last expression, and the calls to RECORDER that held.
    """
    provide_nose()
    space, calls = _side.space, list[Any]()

    def record(number: int, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        outcome = function(*args, **kwargs)
        with contextlib.suppress(Exception):
            if len(calls) < MAX_RECORDED and (outcome is None or np.all(outcome)):
                calls.append(copy.deepcopy((number, args, kwargs)))
        return outcome

    space[RECORDER] = record
    # The test may read what is printed, and the grader's own `print` drops it.
    space.pop("print", None)
    main = sys.modules["__main__"]
    sys.modules["__main__"] = sys.modules.get(space.get("__name__", ""), main)
    try:
        for code in before:
            with contextlib.suppress(Exception):
                exec(code, space)
        value = run_code(ast.parse(source), space)
    finally:
        sys.modules["__main__"] = main
    return value if isinstance(value, numbers.Real) else None, calls


def run_code(tree: ast.Module, space: dict[str, Any]) -> Any:
    """Run a cell as Jupyter does, and return the value that it would show."""
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, CELL_FILE, "exec"), space)
    if isinstance(last, ast.Expr):
        return eval(compile(ast.Expression(last.value), CELL_FILE, "eval"), space)
    return None


def _described(live: Sequence[int]) -> dict[int, Any]:
    return {number: values.outline(_side.containers[number], _side.keep) for number in live}


def _globals_read(value: Any, space: dict[str, Any]) -> Iterator[str]:
    for member in vars(value).values() if isinstance(value, type) else [value]:
        if isinstance(member, FunctionType) and member.__globals__ is space:
            yield from _names_in(member.__code__)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
