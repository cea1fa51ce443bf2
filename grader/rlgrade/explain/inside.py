"""Runs in the student's process: gives their functions edited code, and counts its steps.

A step is one entry into a block, such as a turn of a loop. Unlike time, the count repeats.
"""

import ast
import gc
from functools import cache
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from rlgrade.calls.tensors import as_data
from rlgrade.load.lending import LENT_FILE

# A function's file, qualified name and first line. With no line, one that the reference lent.
Address = tuple[str, str, int | None]


class OutOfSteps(BaseException):
    """The code has taken far more steps than right code would."""


class _Meter:
    def __init__(self) -> None:
        self.steps = self.allowed = 0
        # By function's number: the first lines of the blocks entered, and the kinds of value seen.
        self.entered: set[tuple[int, int]] = set()
        self.kinds: dict[tuple[int, str], str] = {}

    def step(self, block: tuple[int, int]) -> None:
        self.entered.add(block)
        self.steps += 1
        if self.steps > self.allowed:
            raise OutOfSteps

    def note(self, expression: tuple[int, str], value: Any) -> Any:
        # A sum may start as the whole number 0.
        if self.kinds.get(expression, "int") == "int":
            self.kinds[expression] = _kind(value)
        return value


_meter = _Meter()


def prepare(sources: list[tuple[int, Address, str]], noting: bool, steps: int) -> int:
    """Install these numbered functions, and allow `steps`. Return the steps since the last call."""
    taken = _meter.steps
    _meter.steps, _meter.allowed = 0, steps
    _meter.entered.clear()
    for number, address, source in sources:
        code = _compile(number, address[1], source, noting)
        for function, filename in _functions(address):
            function.__globals__.update(_rlgrade_step=_meter.step, _rlgrade_note=_meter.note)
            function.__globals__.setdefault("np", np)
            function.__code__ = code.replace(co_filename=filename)
    return taken


def report() -> tuple[int, set[tuple[int, int]], dict[tuple[int, str], str]]:
    return _meter.steps, _meter.entered, _meter.kinds


@cache
def _functions(address: Address) -> list[tuple[FunctionType, str]]:
    """Found among all objects, since a decorator or a table may be all that holds one."""
    file, name, line = address
    return [
        (each, code.co_filename)
        for each in gc.get_objects()
        if type(each) is FunctionType
        and (code := each.__code__).co_qualname == name
        and _is_at(code, file, line)
    ]


def _is_at(code: CodeType, file: str, line: int | None) -> bool:
    if line is None:
        return code.co_filename == LENT_FILE
    return code.co_firstlineno == line and code.co_filename.replace("\\", "/").endswith(f"/{file}")


def _compile(number: int, name: str, source: str, noting: bool) -> CodeType:
    definition: Any = ast.parse(source).body[0]
    if noting:
        noter = _Noting(number)
        noter.generic_visit(definition)
        definition.body[:0] = noter.parameters(definition)
    _count_steps(number, definition)
    *classes, _ = name.split(".")
    # Within its class, so that `super()` and private names work.
    for owner in reversed(classes):
        outer: Any = ast.parse(f"class {owner}: pass").body[0]
        outer.body, definition = [definition], outer
    code = compile(ast.Module([definition], []), "", "exec")
    for part in name.split("."):
        code = next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == part)
    return code


def _count_steps(number: int, node: Any) -> None:
    for field in ("handlers", "cases", "body", "orelse", "finalbody"):
        block = getattr(node, field, [])
        for inner in block:
            _count_steps(number, inner)
        if block and isinstance(first := block[0], ast.stmt):
            call = _call("_rlgrade_step", (number, first.lineno), at=first)
            block.insert(0, ast.copy_location(ast.Expr(call), first))


def _call(name: str, key: Any, *values: ast.expr, at: ast.AST) -> ast.expr:
    function = ast.copy_location(ast.Name(name, ast.Load()), at)
    constant = ast.copy_location(ast.Constant(key), at)
    return ast.copy_location(ast.Call(function, [constant, *values], []), at)


class _Noting(ast.NodeTransformer):
    """Has each expression, and each variable as it is bound, note its kind of value."""

    def __init__(self, number: int) -> None:
        self._number = number

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.JoinedStr | ast.pattern | ast.arguments | ast.Constant):
            return node
        if isinstance(node, ast.Assign):
            bound = [n for target in node.targets for n in ast.walk(target) if _is_bound(n)]
            return [self.generic_visit(node), *(self._noted(ast.unparse(n), node) for n in bound)]
        if not isinstance(node, ast.expr) or not _is_value(node):
            return self.generic_visit(node)
        key = (self._number, ast.unparse(node))
        self.generic_visit(node)
        return _call("_rlgrade_note", key, node, at=node)

    def parameters(self, function: ast.FunctionDef) -> list[ast.stmt]:
        return [self._noted(each.arg, function.body[0]) for each in function.args.args]

    def _noted(self, name: str, at: ast.AST) -> ast.stmt:
        value = ast.parse(name, mode="eval").body
        return ast.copy_location(
            ast.Expr(_call("_rlgrade_note", (self._number, name), value, at=at)), at
        )


def _is_bound(node: ast.AST) -> bool:
    match node:
        case ast.Name(ctx=ast.Store()) | ast.Attribute(ast.Name("self"), ctx=ast.Store()):
            return True
    return False


def _is_value(node: ast.expr) -> bool:
    """Whether it could be an argument of a call."""
    parts = node.elts if isinstance(node, ast.Tuple) else []
    if any(isinstance(part, ast.Slice | ast.Starred) for part in (node, *parts)):
        return False
    return isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def _kind(value: Any) -> str:
    value = as_data(value)
    if isinstance(value, np.ndarray | np.generic):
        element = {"b": "bool", "i": "int", "u": "int"}.get(value.dtype.kind, "float")
        return f"{element} {value.ndim}" if value.ndim else element
    return "" if value is None else "function" if callable(value) else type(value).__name__
