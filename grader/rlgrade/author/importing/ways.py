"""The ways in which a test cell can be run as a check, the best first."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rlgrade.author.importing.reference import code_cells, misleads, visible_statements
from rlgrade.author.importing.source import SourceCell, binds, mentions
from rlgrade.load.cells import parsed, python_of
from rlgrade.load.needs import IMPORTS, Needs, names_of

# What a test can do only in the process that holds the student's code.
_NEEDS_INSIDE = re.compile(
    r"\b(patch|globals|locals|exec|eval|inspect|__main__|__builtins__|builtins|stdout|stderr"
    r"|redirect_stdout|capture_output|getrecursionlimit|setrecursionlimit|settrace|tracemalloc)\b"
    r"|^\s*(global|nonlocal) |\bopen\([^)]*['\"][wax]b?['\"]",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Way:
    """The arguments of `run_cell`."""

    source: str
    given: str = ""
    before: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    out_of: float | None = None
    inside: bool = False


def ways_to_run(test: SourceCell, cells: Sequence[SourceCell], hidden: bool) -> list[Way]:
    """Without `hidden`, nothing secret is in them."""

    def code_of(cell: SourceCell) -> str:
        lines = (cell.code if hidden else python_of(cell.text())).split("\n")
        return "\n".join(line for line in lines if not misleads(line)).strip("\n")

    source = code_of(test)
    own = parsed(source) or []
    earlier = [cell for cell in cells[: test.number - 1] if cell.kind == "test"]
    left = _left_for(own, [(cell, parsed(code_of(cell)) or []) for cell in earlier], test, cells)
    ways = []
    for before in dict.fromkeys([tuple(map(ast.unparse, left)), tuple(map(code_of, earlier))]):
        run = [node for code in before for node in parsed(code) or ()] + own
        given = _given(run, test, cells)
        way = Way(source, "\n".join(map(ast.unparse, given)), before)
        if not _needs_inside(run, given):
            ways.append(replace(way, shared=_shared(run, given, test, cells)))
        # There a star import would replace the student's own names.
        named = [ast.unparse(node) for node in given if binds([node])]
        ways.append(replace(way, given="\n".join(named), inside=True))
    ways.sort(key=lambda way: way.inside)
    if may_give_score(own, source) and test.points:
        return [each for way in ways for each in (replace(way, out_of=test.points), way)]
    return ways


def may_give_score(statements: Sequence[ast.stmt], source: str) -> bool:
    match statements:
        case [*_, ast.Expr(value=last)] if not source.rstrip().endswith(";"):
            called = ast.unparse(last.func) if isinstance(last, ast.Call) else ""
            is_text = isinstance(last, ast.Constant) and isinstance(last.value, str)
            return not is_text and not re.search(r"assert|^print$|^(ok|eq)_$", called)
    return False


def _left_for(
    own: list[ast.stmt],
    earlier: Sequence[tuple[SourceCell, list[ast.stmt]]],
    test: SourceCell,
    cells: Sequence[SourceCell],
) -> list[ast.stmt]:
    """The statements of earlier tests that make what this one uses."""
    code = [cell for cell in code_cells(cells) if cell.number < test.number]
    answers = binds([node for cell in code if cell.secret_text for node in cell.statements])
    nodes = []
    for cell, statements in earlier:
        since = binds([n for each in code if each.number > cell.number for n in each.statements])
        nodes += [n for n in statements if not _judges(n) and not binds([n]) & (answers | since)]
    free: set[str] = set()
    for index, node in enumerate(own):
        free |= mentions([node]) - binds(own[:index])
    wanted = free & binds(nodes)
    return [nodes[index] for index in sorted(Needs(nodes, ()).of(wanted, related=True))]


def _judges(node: ast.stmt) -> bool:
    is_call = isinstance(node, ast.Expr) and "assert" in ast.unparse(node)
    return is_call or isinstance(node, ast.Assert | ast.Delete | ast.Try)


def _given(run: list[ast.stmt], test: SourceCell, cells: Sequence[SourceCell]) -> list[ast.stmt]:
    """The imports, helpers and locked constants that the test uses, to have for itself."""
    above = [cell for cell in code_cells(cells) if cell.number < test.number]
    pairs = [(cell, node) for cell in above for node in cell.statements]
    last = {name: node for _, node in pairs for name in binds([node])}
    trusted = [
        node
        for cell, node in pairs
        if _is_trusted(node, cell) and all(last[name] is node for name in binds([node]))
    ]
    # One name of an import may have been set again, and its others are still wanted.
    trusted[:0] = [n for _, n in pairs if isinstance(n, IMPORTS) and n not in trusted]
    wanted = mentions(run) | {"*"}
    while True:
        chosen = [n for n in trusted if (binds([n]) | (names_of(n).mentions & {"*"})) & wanted]
        chosen = [n for n in chosen if not binds([n]) or any(last[x] is n for x in binds([n]))]
        if mentions(chosen) <= wanted:
            return chosen
        wanted |= mentions(chosen)


def _is_trusted(node: ast.stmt, cell: SourceCell) -> bool:
    match node:
        case ast.Import() | ast.ImportFrom():
            return True
        case ast.FunctionDef() if not cell.secret_text:
            # One that plays episodes would cross to the student's process at each step.
            return not names_of(node).alters and ".step(" not in ast.unparse(node)
        case ast.Assign(
            targets=[ast.Name()], value=ast.Constant() | ast.UnaryOp(operand=ast.Constant())
        ):
            return cell.kind == "locked"
    return False


def _needs_inside(run: list[ast.stmt], given: list[ast.stmt]) -> bool:
    """Outside, some of these would pass whatever the student wrote, so trying would not tell."""
    code = [node for node in (*given, *run) if not isinstance(node, IMPORTS)]
    modules = binds([node for node in (*given, *run) if isinstance(node, IMPORTS)])
    patched = {name for node in code for name in names_of(node).alters} & modules
    return bool(patched) or any(_NEEDS_INSIDE.search(text) for text in _without_prose(code))


def _without_prose(nodes: list[ast.stmt]) -> Iterator[str]:
    for node in nodes:
        yield re.sub(r"""(['"])[^'"\n]* [^'"\n]*\1""", "''", ast.unparse(node))


def _shared(
    run: list[ast.stmt], given: list[ast.stmt], test: SourceCell, cells: Sequence[SourceCell]
) -> tuple[str, ...]:
    """The names that the test has in common with the student's code. No hidden answer is one."""
    above = [cell for cell in code_cells(cells) if cell.number < test.number]
    nodes = [node for cell in above for node in cell.statements]
    imported = binds([node for node in (*nodes, *run) if isinstance(node, IMPORTS)])
    answers = binds([node for cell in above if cell.secret_text for node in cell.statements])
    read = {name for node in nodes for name in names_of(node).inner} - set(vars(builtins))
    tests = [cell for cell in cells[: test.number] if cell.kind == "test"]
    shown = [node for cell in tests for node in visible_statements(cell)]
    visible = set(map(ast.dump, shown))
    secret = binds([node for node in run if ast.dump(node) not in visible])
    functions = {node.name for node in nodes if hasattr(node, "name")}
    changed = binds(run) & (read | functions | (binds(shown) - secret))
    # A builtin or a star import would hide these.
    hidden = (
        answers & mentions(run) if "*" in mentions(given + run) else answers & set(vars(builtins))
    )
    return tuple(sorted((changed | hidden) - imported))
