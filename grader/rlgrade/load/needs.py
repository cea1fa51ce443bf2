"""Works out, from names alone, which top-level statements the graded functions depend on.

This only decides what to run first. When a question fails, the other statements are run too.
"""

import ast
import symtable
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
# Through these a statement can affect anything.
FAR_REACHING = frozenset({"*", "sys", "globals", "exec", "setattr"})
# Each check seeds a student's own generators afresh, so what was drawn before does not matter.
_GENERATORS = {"default_rng", "RandomState", "Random"}
# What these return depends on nothing that another statement could have set up.
_STATELESS_MODULES = {
    *("numpy", "scipy", "math", "random", "copy", "collections", "itertools", "typing"),
    *("dataclasses", "gymnasium", "rlgrade_envs", "rlgrade_tools"),
}
_STATEFUL_BUILTINS = {"open", "eval", "vars", "getattr", "hasattr", "__import__", *FAR_REACHING}


@dataclass(frozen=True)
class Names:
    """The global names that one top-level statement involves."""

    binds: frozenset[str]
    # Read when the statement itself runs, and read by the bodies within it.
    mentions: frozenset[str]
    inner: frozenset[str]
    # Changed by `name.attribute = ...` or `name[key] = ...`, or through `global`.
    alters: frozenset[str]


def names_of(node: ast.stmt) -> Names:
    stored, spelt = set(), set()
    for child in ast.walk(node):
        match child:
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                stored.add(_root_name(child))
            case ast.Name(id=name) | ast.alias(name="*" as name):
                spelt.add(name)
    try:
        table = symtable.symtable(ast.unparse(node), "<statement>", "exec")
    except (RecursionError, MemoryError, ValueError, SyntaxError):
        # Too deep to write out, so take every name in it for a global.
        bound = {node.name} if isinstance(node, DEFINITIONS) else spelt
        return Names(frozenset(bound), frozenset(spelt), frozenset(spelt), frozenset(stored))
    symbols = table.get_symbols()
    binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    mentions = {s.get_name() for s in symbols if s.is_referenced()} | (spelt & {"*"})
    within = list(_inner_globals(table))
    inner = {s.get_name() for s in within}
    alters = {s.get_name() for s in within if s.is_assigned() or s.is_imported()}
    alters |= stored & (mentions | inner)
    return Names(frozenset(binds), frozenset(mentions), frozenset(inner), frozenset(alters))


class Needs:
    """`graded` names the questions, and `own` the student's modules."""

    def __init__(
        self, nodes: Sequence[ast.stmt], graded: Collection[str], own: Collection[str] = ()
    ) -> None:
        self.names = [names_of(node) for node in nodes]
        self._nodes = nodes
        self._own = own
        pairs = list(zip(nodes, self.names, strict=True))
        mutable = {name for node, each in pairs if _holds_state(node, own) for name in each.binds}
        # Calling a graded function is trying it out, not setting something up.
        callables = {
            node.name: each
            for node, each in pairs
            if isinstance(node, DEFINITIONS) and node.name not in graded
        }
        self._setters: dict[str, list[int]] = defaultdict(list)
        self._users: dict[str, list[int]] = defaultdict(list)
        for index, (node, each) in enumerate(pairs):
            sets, uses = _effects(node, each, callables)
            for name in sets:
                self._setters[name].append(index)
            for name in uses & mutable:
                self._users[name].append(index)

    def of(self, wanted: Collection[str], related: bool = False) -> set[int]:
        """Return the statements that set what the `wanted` names read, directly or not.

        With `related`, add those that use one of the same objects, and so may change it.
        """
        chosen: set[int] = set()
        seen = {*wanted, *FAR_REACHING}
        pending = list(seen)
        while pending:
            name = pending.pop()
            for index in {*self._setters[name], *(self._users[name] if related else ())} - chosen:
                chosen.add(index)
                fresh = (self.names[index].mentions | self.names[index].inner) - seen
                pending += fresh
                seen |= fresh
        return chosen

    def stateless(self, chosen: Collection[int], provided: Collection[str]) -> bool:
        """Whether no other statement could change what these functions return."""
        for index in chosen:
            node, names = self._nodes[index], self.names[index]
            if (
                _holds_state(node, self._own)
                or (names.mentions | names.inner) & _STATEFUL_BUILTINS
                or set(packages_in(node)).difference(_STATELESS_MODULES, provided)
            ):
                return False
        return True


def packages_in(node: ast.AST) -> Iterator[str]:
    """The top-level packages that a statement imports, in its functions too."""
    for child in ast.walk(node):
        match child:
            case ast.Import(names):
                yield from (alias.name.partition(".")[0] for alias in names)
            case ast.ImportFrom(module=str(module), level=0):
                yield module.partition(".")[0]


def _root_name(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _inner_globals(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    for child in table.get_children():
        # A class body may read a global and bind the same name: `gamma = gamma`.
        in_class = isinstance(child, symtable.Class)
        for symbol in child.get_symbols():
            if symbol.is_global() or (in_class and symbol.is_referenced()):
                yield symbol
        yield from _inner_globals(child)


def _holds_state(node: ast.stmt, own: Collection[str]) -> bool:
    """Whether what it binds is an object that a later statement could change."""
    match node:
        case ast.Assign(value=ast.Constant()) | ast.AnnAssign(value=ast.Constant() | None):
            return False
        case ast.Assign(value=ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name))):
            return name not in _GENERATORS
        case ast.Import() | ast.ImportFrom():
            return any(package in own for package in packages_in(node))
        case ast.FunctionDef(args=args) | ast.AsyncFunctionDef(args=args):
            defaults = [*args.defaults, *filter(None, args.kw_defaults)]
            plain = all(isinstance(each, ast.Constant | ast.UnaryOp) for each in defaults)
            return bool(node.decorator_list) or not plain
        case ast.ClassDef(body=body):
            return any(getattr(each, "value", None) for each in body if type(each) is not ast.Expr)
    return True


def _effects(
    node: ast.stmt, names: Names, callables: dict[str, Names]
) -> tuple[set[str], set[str]]:
    """The names that running the statement sets, and those that it uses, through its calls too."""
    sets = set(names.binds) | (names.mentions & FAR_REACHING)
    pending = set(names.mentions)
    if not isinstance(node, DEFINITIONS):
        sets |= names.alters
        pending |= names.inner
    uses: set[str] = set()
    while pending:
        name = pending.pop()
        uses.add(name)
        if called := callables.get(name):
            sets |= called.alters
            pending |= called.inner - uses
    return sets, uses
