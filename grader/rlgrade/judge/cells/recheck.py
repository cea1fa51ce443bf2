"""For a test that has to run in the student's process: repeats its comparisons in this one."""

import ast
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlgrade.errors import Failure
from rlgrade.judge.cells.inside import RECORDER
from rlgrade.judge.student import Handle
from rlgrade.load.needs import IMPORTS, names_of
from rlgrade.load.nose import provide_nose

_COMPARES = re.compile(r"[\w.]*\b(allclose|isclose|array_equal|assert\w*(equals?|close|less))")


class Recheck(ast.NodeTransformer):
    """`source` is the test with each call of a library's comparison recorded."""

    def __init__(self, source: str, earlier: Sequence[str]) -> None:
        body = [node for code in (*earlier, source) for node in ast.parse(code).body]
        self._imports = [node for node in body if isinstance(node, IMPORTS)]
        self._imported = {name for node in self._imports for name in names_of(node).binds}
        self._functions: list[str] = []
        self.source = ast.unparse(self.visit(ast.parse(source)))

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        name = ast.unparse(node.func)
        if _COMPARES.fullmatch(name) and name.partition(".")[0] in self._imported:
            node.args[:0] = [ast.Constant(len(self._functions)), node.func]
            node.func = ast.Name(RECORDER, ast.Load())
            self._functions.append(name)
        return node

    def confirm(self, calls: Sequence[Any]) -> None:
        """Fail if one of the recorded calls, which all held there, does not hold here."""
        provide_nose()
        for number, args, kwargs in calls:
            name = self._functions[number]
            if name.startswith("torch") or not _is_plain([args, kwargs]):
                continue
            space: dict[str, Any] = {}
            root = name.partition(".")[0]
            for node in (each for each in self._imports if root in names_of(each).binds):
                exec(ast.unparse(node), space)
            try:
                outcome = eval(name, space)(*args, **kwargs)
            except (AssertionError, TypeError, ValueError):
                outcome = False
            if outcome is not None and not np.all(outcome):
                raise Failure(f"`{name}` does not hold for your result")


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict):
        return _is_plain(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(_is_plain, value))
    return not isinstance(value, Handle)
