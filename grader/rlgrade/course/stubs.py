"""Makes a stub from a reference by cutting out what lies between the solution markers."""

import ast
import difflib
import re
from collections.abc import Collection
from dataclasses import dataclass

from rlgrade.errors import UserError

BEGIN = "### BEGIN SOLUTION"
END = "### END SOLUTION"


@dataclass(frozen=True)
class Region:
    """A solution, as indexes of the lines of its two markers."""

    begin: int
    end: int
    # The definitions that it lies in, outermost first.
    owners: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """The top-level names that it is the solution of."""
        return self.owners[:1]


def regions(text: str, file: str) -> list[Region]:
    """Return the solutions in a reference. A doubtful marker would leak one, so it is an error."""
    found = []
    begin = None
    tree = ast.parse(text)
    for index, line in enumerate(text.split("\n")):
        where = f"{file}, line {index + 1}"
        if line.strip() == BEGIN:
            if begin is not None:
                raise UserError(f"{where}: the {BEGIN} of line {begin + 1} is still open")
            begin = index
        elif line.strip() == END:
            if begin is None:
                raise UserError(f"{where}: {END} has no {BEGIN} before it")
            found.append(Region(begin, index, _owners(tree, begin + 1, index + 1, where)))
            begin = None
        elif _resembles_marker(line):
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


def _resembles_marker(line: str) -> bool:
    _, hash_sign, comment = line.partition("#")
    words = " ".join(re.findall(r"[A-Z]+", comment.upper()))
    markers = ["BEGIN SOLUTION", "END SOLUTION", "START SOLUTION", "SOLUTION BEGIN", "SOLUTION END"]
    return bool(hash_sign) and (
        words.startswith(tuple(markers)) or bool(difflib.get_close_matches(words, markers, 1, 0.86))
    )


def _owners(tree: ast.Module, first: int, last: int, where: str) -> tuple[str, ...]:
    around = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        and node.lineno < first < (node.end_lineno or 0)
    ]
    if not around or not isinstance(around[-1], ast.FunctionDef):
        raise UserError(f"{where}: a solution must be code inside a function or a method")
    if any(first < node.lineno < last for node in tree.body):
        raise UserError(f"{where}: the solution of line {first} runs past the end of its function")
    return tuple(node.name for node in around)
