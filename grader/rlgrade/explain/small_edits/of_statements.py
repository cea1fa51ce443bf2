"""Edits of whole statements: one is dropped, moved, added, or changed in form."""

import ast
from collections.abc import Iterator, Sequence

from rlgrade.explain.small_edits.function import Edit
from rlgrade.explain.small_edits.of_expressions import CONFUSED, OPERATORS, Rewrites
from rlgrade.explain.small_edits.scope import Scope, is_array, is_numeric

INDENT = "    "
LOOPS = (ast.For, ast.While)
# How many of its neighbours a statement may move past.
FARTHEST = 4


def statement_edits(scope: Scope) -> Iterator[Edit]:
    function = scope.function
    for parent in ast.walk(function.tree):
        for field in ("body", "orelse") if isinstance(parent, ast.stmt) else ():
            block = getattr(parent, field, [])
            for index, node in enumerate(block):
                if isinstance(node, ast.Pass):
                    continue
                margin = " " * node.col_offset
                for cost, line in _restated(node, scope):
                    yield Edit(function, node, node.lineno - 1, node.lineno, [margin + line], cost)
                yield Edit(function, node, *_span(node), [margin + "pass"], 2.5, "remove it")
                yield from _guards(node, scope)
                yield from _moves(parent, block, index, scope)
        if isinstance(parent, LOOPS):
            yield from _forgotten_updates(parent, scope)


def _restated(node: ast.stmt, scope: Scope) -> Rewrites:
    match node:
        case ast.AugAssign(target=target, op=op, value=value):
            name, symbol, operand = (
                scope.text(target),
                OPERATORS.get(type(op), ""),
                scope.operand(value),
            )
            yield 2, f"{name} = {operand}"
            yield 2.5, f"{name} = {name} {symbol} {operand}"
            for other in CONFUSED.get(symbol, "").split()[:2]:
                yield 2, f"{name} {other}= {operand}"
            yield 4, f"{name} {symbol}= {operand} - {name}"
        case ast.Assign(targets=[ast.Name() | ast.Attribute() | ast.Subscript() as target]):
            name, operand = scope.text(target), scope.operand(node.value)
            if is_numeric(scope.kind(node.value)):
                yield 2, f"{name} += {operand}"
                yield 3, f"{name} *= {operand}"
                yield 3, f"{name} = max({name}, {operand})"
            if is_array(scope.kind(node.value)) and isinstance(target, ast.Name | ast.Attribute):
                yield 3.5, f"{name}[:] = {operand}"
            if scope.kind(node.value).startswith("bool"):
                yield 2.5, f"{name} = {name} | {operand}"
                yield 3, f"{name} = {name} & {operand}"
            if scope.kind(node.value) == "tuple":
                yield 3, f"{name}, _ = {operand}"
        case ast.Expr(value=value):
            yield 3, f"return {scope.text(value)}"
            yield from ((4, f"{name} = {scope.text(value)}") for name in scope.like(value))
            for name in scope.function.variables if scope.kind(value) == "tuple" else ():
                yield 4, f"{name} = {scope.text(value)}[0]"
        case ast.If(test=test) | ast.While(test=test):
            word = scope.function.lines[node.lineno - 1].split()[0]
            yield 3.5, f"{word} True:"
            if isinstance(test, ast.Name):
                yield 3, f"{word} {test.id} is not None:"
            if word == "elif":
                yield 3, f"if {scope.text(test)}:"
        case ast.Break() | ast.Continue():
            yield 3, "continue" if isinstance(node, ast.Break) else "break"


def _guards(node: ast.stmt, scope: Scope) -> Iterator[Edit]:
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr):
        line = scope.function.lines[node.lineno - 1]
        for flag in scope.flags(node):
            if not is_array(scope.kind(flag)):
                new = [f"{' ' * node.col_offset}if not {flag}:", INDENT + line]
                yield Edit(scope.function, node, *_span(node), new, 4, f"only if not {flag}")


def _moves(parent: ast.AST, block: Sequence[ast.stmt], index: int, scope: Scope) -> Iterator[Edit]:
    function, node = scope.function, block[index]

    def move(to: int, column: int, cost: float, words: str, last: ast.stmt = node) -> Edit:
        """Put the statements from this one to `last` before the line with index `to`."""
        start, stop = _span(node)[0], _span(last)[1]
        lines = function.lines
        moved = [" " * column + line[node.col_offset :] for line in lines[start:stop]]
        left = [" " * node.col_offset + "pass"] if (node, last) == (block[0], block[-1]) else []
        if to <= start:
            return Edit(function, node, to, stop, [*moved, *lines[to:start], *left], cost, words)
        return Edit(function, node, start, to, [*left, *lines[stop:to], *moved], cost, words)

    for other in block[max(index - FARTHEST, 0) : index]:
        words = f"move it above line {function.line_in_file(other)}"
        yield move(_span(other)[0], node.col_offset, 3.2, words)
    for other in block[index + 1 : index + 1 + FARTHEST]:
        words = f"move it below the statement at line {function.line_in_file(other)}"
        yield move(_span(other)[1], node.col_offset, 3, words)
    if isinstance(parent, (*LOOPS, ast.If)):
        words = f"move it out of the block at line {function.line_in_file(parent)}"
        yield move(_span(parent)[1], parent.col_offset, 2, f"{words}, with what follows", block[-1])
        yield move(_span(parent)[1], parent.col_offset, 3.5, f"{words}, below")
        yield move(_span(parent)[0], parent.col_offset, 2.5, f"{words}, above")
    for place, other in enumerate(block):
        if isinstance(other, (*LOOPS, ast.If)) and 0 < abs(place - index) <= FARTHEST:
            words = f"move it into the block at line {function.line_in_file(other)}"
            to = other.lineno if place > index else _span(other.body[-1])[1]
            yield move(to, other.body[0].col_offset, 2.5, words)
            for last in block[index + 1 : index + FARTHEST] if place == index - 1 else ():
                more = f"{words}, with what follows to line {function.line_in_file(last)}"
                yield move(to, other.body[0].col_offset, 3, more, last)


def _forgotten_updates(loop: ast.For | ast.While, scope: Scope) -> Iterator[Edit]:
    """Change, at the end of a loop's body, a variable that the loop reads and never changes."""
    names = [node for node in ast.walk(loop) if isinstance(node, ast.Name)]
    changed = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    stale = {n.id: n for n in names if n.id not in changed and n.id in scope.function.variables}
    last = loop.body[-1]
    end = _span(last)[1]
    for name, node in stale.items():
        kind = scope.kind(node)
        lines = [f"{name} = {other}" for other in sorted(changed) if scope.kind(other) == kind]
        if is_numeric(kind) and name not in scope.function.parameters:
            lines += [f"{name} += 1", *(f"{name} *= {other}" for other in scope.at(last, "float"))]
        for line in lines:
            new = [" " * last.col_offset + line]
            yield Edit(scope.function, last, end, end, new, 3, f"add `{line}` below it")


def _span(node: ast.stmt) -> tuple[int, int]:
    return node.lineno - 1, node.end_lineno or node.lineno
