"""A function of a submission, rewritten with one statement a line so that it is easy to edit."""

import ast
import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from rlgrade.load.reach import Reach
from rlgrade.load.split import source_lines, split

# A longer function is not edited.
MAX_NODES = 3000


class Function:
    """A top-level function or a method. Its nested functions are part of it."""

    def __init__(self, file: str, name: str, node: ast.FunctionDef) -> None:
        self.file = file
        self.name = name
        # As its code object gives it.
        self.first_line = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        self.decorated = bool(node.decorator_list)
        bare = _Bare().visit(copy.deepcopy(node))
        bare.decorator_list = []
        self.source = ast.unparse(bare)
        self.lines = self.source.split("\n")
        tree = ast.parse(self.source).body[0]
        assert isinstance(tree, ast.FunctionDef)
        self.tree = tree
        pairs = zip(ast.walk(tree), ast.walk(bare), strict=False)
        self._file_lines = {ours: getattr(theirs, "lineno", node.lineno) for ours, theirs in pairs}

    @property
    def owner(self) -> str:
        """The top-level name that it is, or lies in."""
        return self.name.partition(".")[0]

    @cached_property
    def parameters(self) -> list[str]:
        arguments = self.tree.args
        return [each.arg for each in arguments.posonlyargs + arguments.args + arguments.kwonlyargs]

    @cached_property
    def variables(self) -> list[str]:
        """Its parameters, and every other name that it binds."""
        return names_bound(self.tree)

    def line_in_file(self, node: ast.AST) -> int:
        return self._file_lines[node]

    def text(self, node: ast.expr) -> str:
        return self.lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()

    def statements(self) -> Iterator[ast.stmt]:
        return (n for n in ast.walk(self.tree) if isinstance(n, ast.stmt) and n is not self.tree)

    def replacing(self, node: ast.expr, new: str, cost: float) -> "Edit":
        line = self.lines[node.lineno - 1].encode()
        if not _has_slice(node):
            new = f"({new})"
        edited = line[: node.col_offset].decode() + new + line[node.end_col_offset :].decode()
        return Edit(self, node, node.lineno - 1, node.lineno, (edited,), cost)


@dataclass(frozen=True, eq=False)
class Edit:
    """Puts `new` in place of `function.lines[start:stop]`."""

    function: Function
    # The statement or expression that it changes.
    node: ast.stmt | ast.expr
    start: int
    stop: int
    new: Sequence[str]
    # From about 1 for the commonest slips to 5 for rare ones.
    cost: float
    # What it does to the line, where that is not to rewrite it.
    words: str = ""

    @property
    def line(self) -> int:
        return self.function.line_in_file(self.node)

    @property
    def adds(self) -> bool:
        """Whether it only puts something around an expression."""
        if not isinstance(self.node, ast.expr) or isinstance(self.node, ast.Constant):
            return False
        old = self.function.text(self.node)
        line = self.function.lines[self.start]
        return self.new[0].count(old) >= line.count(old) and len(self.new[0]) > len(line) + 2

    @cached_property
    def source(self) -> str | None:
        """The edited function in standard form, or None if it is not Python."""
        lines = self.function.lines
        try:
            tree = ast.parse("\n".join([*lines[: self.start], *self.new, *lines[self.stop :]]))
        except SyntaxError:
            return None
        return ast.unparse(tree)

    def __str__(self) -> str:
        old = self.function.lines[self.node.lineno - 1].strip()
        if self.words or self.source is None:
            return f"`{old}`: {self.words}"
        new = self.source.split("\n")[self.node.lineno - 1].strip()
        return f"`{old}` → `{new}`"


def functions_for(question: str, files: Mapping[str, bytes]) -> list[Function]:
    """The functions and methods that the question's code could call, itself included."""
    reach, definitions = _parsed(tuple(files.items()))
    reached = reach.names_from(question)
    return [
        Function(file, name, node)
        for file, name, node in definitions
        if name.partition(".")[0] in reached and len(list(ast.walk(node))) <= MAX_NODES
    ]


@lru_cache(maxsize=16)
def _parsed(
    files: tuple[tuple[str, bytes], ...],
) -> tuple[Reach, list[tuple[str, str, ast.FunctionDef]]]:
    modules = {file: split(source_lines(data))[0] for file, data in files if file.endswith(".py")}
    found = [(file, *each) for file, nodes in modules.items() for each in _definitions(nodes)]
    return Reach(dict(files)), found


def _has_slice(node: ast.expr) -> bool:
    """Whether it is an index that cannot stand in brackets."""
    parts = node.elts if isinstance(node, ast.Tuple) else [node]
    return any(isinstance(part, ast.Slice) for part in parts)


def _definitions(
    nodes: Sequence[ast.AST], prefix: str = ""
) -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{prefix}{node.name}.")
        elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _definitions(list(ast.iter_child_nodes(node)), prefix)


class _Bare(ast.NodeTransformer):
    """Takes out docstrings and annotations."""

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        return ast.copy_location(ast.Pass(), node) if isinstance(node.value, ast.Constant) else node

    def visit_arg(self, node: ast.arg) -> ast.arg:
        node.annotation = None
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return ast.copy_location(plain, node)


def expressions(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions of a statement's own line, outer ones first."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Raise | ast.JoinedStr):
        return
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            yield child
        if not isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
            yield from expressions(child)


def names_read(tree: ast.AST) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def names_bound(tree: ast.AST) -> list[str]:
    bound = []
    for node in ast.walk(tree):
        match node:
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                bound.append(name)
    return list(dict.fromkeys(bound))
