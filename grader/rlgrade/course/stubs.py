"""Makes a stub from a reference by cutting out what lies between the solution markers."""

import ast
import difflib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from rlgrade.errors import UserError

BEGIN = "### BEGIN SOLUTION"
END = "### END SOLUTION"


@dataclass(frozen=True)
class Region:
    """A solution, as indexes of the lines of its two markers."""

    begin: int
    end: int
    # The definitions that it lies in, outermost first. At the top level, the last name it sets.
    owners: tuple[str, ...]
    # The top-level names that it is the solution of.
    names: tuple[str, ...]


def regions(text: str, file: str) -> list[Region]:
    """Return the solutions in a reference. A doubtful marker would leak one, so it is an error."""
    found = []
    begin = None
    tree = ast.parse(text)
    lines = text.split("\n")
    for index, line in enumerate(lines):
        where = f"{file}, line {index + 1}"
        if line.strip() == BEGIN:
            if begin is not None:
                raise UserError(f"{where}: the {BEGIN} of line {begin + 1} is still open")
            begin = index
        elif line.strip() == END:
            if begin is None:
                raise UserError(f"{where}: {END} has no {BEGIN} before it")
            if names := _set_at_top_level(tree, begin + 1, index + 1, lines[begin]):
                found.append(Region(begin, index, names[-1:], names))
            else:
                owners = _owners(tree, begin + 1, index + 1, where)
                found.append(Region(begin, index, owners, owners[:1]))
            begin = None
        elif resembles_marker(line):
            raise UserError(f"{where}: write exactly `{BEGIN}` or `{END}`, alone on its line")
    if begin is not None:
        raise UserError(f"{file}, line {begin + 1}: {BEGIN} has no {END} after it")
    return found


def make_stub(text: str, file: str, solved: Collection[str] = ()) -> str:
    """Return the reference with a TODO for each solution, except those in `solved` definitions."""
    lines = text.split("\n")
    for region in reversed(regions(text, file)):
        if region.owners[0] in solved:
            continue
        indent = lines[region.begin].removesuffix(lines[region.begin].lstrip())
        inside = [line.strip() for line in lines[region.begin + 1 : region.end]]
        count = sum(1 for line in inside if line and not line.startswith("#"))
        lines[region.begin : region.end + 1] = [
            f"{indent}# TODO: about {count} line{'' if count == 1 else 's'}.",
            f'{indent}raise NotImplementedError("{".".join(region.owners)}")',
        ]
    return "\n".join(lines)


def solution_lines(text: str, file: str) -> list[str]:
    lines = text.split("\n")
    return [line for each in regions(text, file) for line in lines[each.begin + 1 : each.end]]


def resembles_marker(line: str) -> bool:
    _, hash_sign, comment = line.partition("#")
    words = " ".join(re.findall(r"[A-Z]+", comment.upper()))
    markers = ["BEGIN SOLUTION", "END SOLUTION", "START SOLUTION", "SOLUTION BEGIN", "SOLUTION END"]
    return bool(hash_sign) and (
        words.startswith(tuple(markers)) or bool(difflib.get_close_matches(words, markers, 1, 0.86))
    )


def bound_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The names that these top-level statements set or assign into, in order."""
    for node in nodes:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                yield name
            case ast.Name(id=name, ctx=ast.Store()):
                yield name
            case ast.Subscript(ast.Name(id=name), ctx=ast.Store()):
                yield name
            case ast.Attribute(ast.Name(id=name), ctx=ast.Store()):
                yield name
            case ast.comprehension() | ast.Lambda():
                pass
            case _:
                yield from bound_names(ast.iter_child_nodes(node))


def _set_at_top_level(tree: ast.Module, first: int, last: int, marker: str) -> tuple[str, ...]:
    """The names that a solution sets, if it is whole top-level statements."""
    touched = [n for n in tree.body if n.lineno < last and first < (n.end_lineno or 0)]
    whole = all(first < n.lineno and (n.end_lineno or 0) < last for n in touched)
    if not (whole and touched and marker == BEGIN):
        return ()
    # A call such as `agent.train()` sets nothing, and is known by the first name in it.
    used = (each.id for each in ast.walk(touched[-1]) if isinstance(each, ast.Name))
    return tuple(bound_names(touched)) or (next(used, "this cell"),)


def _owners(tree: ast.Module, first: int, last: int, where: str) -> tuple[str, ...]:
    around = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        and node.lineno < first < (node.end_lineno or 0)
    ]
    if not around or not isinstance(around[-1], ast.FunctionDef):
        raise UserError(
            f"{where}: a solution must be code inside a function or a method, or whole "
            "top-level statements"
        )
    if any(first < node.lineno < last for node in tree.body):
        raise UserError(f"{where}: the solution of line {first} runs past the end of its function")
    return tuple(node.name for node in around)
