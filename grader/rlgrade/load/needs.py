"""Works out which top-level statements the graded functions can depend on.

The rest are a student's own experiments, plots and prompts, and are never run. Doubt counts as
need: running a statement too many costs some time, while leaving one out would cost points.
"""

import ast
import symtable
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# Through these a statement can affect anything.
FAR_REACHING = frozenset({"*", "sys", "globals", "exec", "setattr"})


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
    table = symtable.symtable(ast.unparse(node), "<statement>", "exec")
    symbols = table.get_symbols()
    binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    mentions = {s.get_name() for s in symbols if s.is_referenced()}
    inner = list(_inner_globals(table))
    alters = {s.get_name() for s in inner if s.is_assigned() or s.is_imported()}
    if not isinstance(node, DEFINITIONS):
        for child in ast.walk(node):
            match child:
                case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                    alters |= {n.id for n in ast.walk(child.value) if isinstance(n, ast.Name)}
                case ast.alias(name="*"):
                    mentions.add("*")
    inner_names = frozenset(s.get_name() for s in inner)
    return Names(frozenset(binds), frozenset(mentions), inner_names, frozenset(alters))


def needed(nodes: Sequence[ast.stmt], wanted: Collection[str]) -> list[bool]:
    """Say of each statement whether the `wanted` names can depend on it."""
    names = [names_of(node) for node in nodes]
    pairs = list(zip(nodes, names, strict=True))
    mutable = {name for node, each in pairs if _makes_objects(node) for name in each.binds}
    # Calling a graded function is trying it out, not setting something up.
    callables = {
        node.name: each
        for node, each in pairs
        if isinstance(node, DEFINITIONS) and node.name not in wanted
    }
    effects = [_effects(node, each, mutable, callables) for node, each in pairs]

    chosen = [False] * len(nodes)
    fresh = set(wanted) | FAR_REACHING
    seen = set(fresh)
    while fresh:
        reads: set[str] = set()
        for index, each in enumerate(names):
            if not chosen[index] and not fresh.isdisjoint(effects[index]):
                chosen[index] = True
                reads |= each.mentions | each.inner
        fresh = reads - seen
        seen |= reads
    return chosen


def _inner_globals(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    for child in table.get_children():
        # A class body may read a global and bind the same name: `gamma = gamma`.
        in_class = isinstance(child, symtable.Class)
        for symbol in child.get_symbols():
            if symbol.is_global() or (in_class and symbol.is_referenced()):
                yield symbol
        yield from _inner_globals(child)


def _makes_objects(node: ast.stmt) -> bool:
    match node:
        case ast.Assign(value=ast.Constant()) | ast.AnnAssign(value=ast.Constant()):
            return False
    return not isinstance(node, (*DEFINITIONS, ast.Import, ast.ImportFrom))


def _effects(
    node: ast.stmt, names: Names, mutable: set[str], callables: dict[str, Names]
) -> set[str]:
    """The names whose values running the statement may change, through its calls too."""
    effects = set(names.binds) | (names.mentions & FAR_REACHING)
    pending = set(names.mentions)
    if not isinstance(node, DEFINITIONS):
        effects |= names.alters
        pending |= names.inner
    reached: set[str] = set()
    while pending:
        name = pending.pop()
        reached.add(name)
        if called := callables.get(name):
            effects |= called.alters
            pending |= called.inner - reached
    return effects | (reached & mutable)
