"""Compiles each top-level statement of a file by itself, so that a bad one costs only itself."""

import __future__

import ast
import sys
import warnings
from types import CodeType
from typing import NamedTuple

from rlgrade.load.needs import DEFINITIONS
from rlgrade.load.split import TOO_DEEP, split

# Python compiles text three times as deep as the recursion limit, and a tree only as deep as it.
_DEPTH_FACTOR = 4


class Statement(NamedTuple):
    node: ast.stmt
    code: CodeType


def compile_statements(
    lines: list[str], filename: str, as_main: bool
) -> tuple[list[Statement], list[tuple[int, str]]]:
    """Return the statements that do anything, and the line and message of each syntax error."""
    statements = []
    # Annotations stay unevaluated, so that an import which only they use may fail.
    flags = __future__.annotations.compiler_flag
    limit = sys.getrecursionlimit()
    with warnings.catch_warnings(action="ignore"):
        nodes, errors = split(lines)
        sys.setrecursionlimit(_DEPTH_FACTOR * min(limit, 1000))
        try:
            for node in _without_leftover_stubs(nodes):
                if as_main and isinstance(node, ast.If) and _is_main_test(node.test):
                    node.test = ast.copy_location(ast.Constant(True), node.test)
                if is_inert(node):
                    continue
                try:
                    code = compile(ast.Module([node], []), filename, "exec", flags)
                except SyntaxError as error:
                    errors.append((error.lineno or node.lineno, error.msg))
                except (RecursionError, MemoryError):
                    errors.append((node.lineno, TOO_DEEP))
                else:
                    statements.append(Statement(node, code))
        finally:
            sys.setrecursionlimit(limit)
    return statements, errors


def is_inert(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.ImportFrom(module="__future__"):
            return True
        case ast.If(test=test, orelse=[]):
            return _is_main_test(test)
    return False


def _is_main_test(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
    return False


def is_stub(node: ast.stmt) -> bool:
    """Whether this is a function, or a class with a method, that only raises its TODO."""
    match node:
        case ast.ClassDef(body=body):
            return any(map(is_stub, body))
        case ast.FunctionDef(body=[*before, ast.Raise(exc=ast.Call(func=ast.Name(id=error)))]):
            return error == "NotImplementedError" and all(map(is_inert, before))
    return False


def _without_leftover_stubs(nodes: list[ast.stmt]) -> list[ast.stmt]:
    """A second, untouched copy of a stub does not replace the finished function above it."""
    kept, written = [], set()
    for node in nodes:
        if isinstance(node, DEFINITIONS):
            if not is_stub(node):
                written.add(node.name)
            elif node.name in written:
                continue
        kept.append(node)
    return kept
