"""Cuts a stub, or a reference, into the parts that become a notebook's cells."""

import ast
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from rlgrade.course.stubs import BEGIN, END, bound_names
from rlgrade.errors import UserError


def stub_parts(
    text: str, questions: Collection[str], files: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield each definition that has a TODO by its name, and under "" the code between them."""
    lines = text.splitlines(keepends=True)
    body = ast.parse(text).body
    given, start = "", 0
    for node in body:
        # An END marker comes after a function's last statement.
        end = node.end_lineno or 0
        while end < len(lines) and re.match(rf"[ \t]+#|\s*$|{END}", lines[end]):
            end += 1
        source, start = "".join(lines[start:end]), end
        name = getattr(node, "name", "") or _value_of(node, source, questions)
        if name and (name in questions or BEGIN in source or "# TODO" in source):
            yield from [("", given)] if given else []
            yield name, source
            given = ""
        elif _belongs_in_notebook(node, files):
            given += source
    yield from [("", given)] if given else []


def _value_of(node: ast.stmt, source: str, questions: Collection[str]) -> str:
    """The question that a top-level TODO asks for, or that a statement of the reference sets."""
    names = [
        *re.findall(r'^raise NotImplementedError\("(\w+)"', source, re.M),
        *bound_names([node]),
    ]
    return next((name for name in names if name in questions), "")


def _belongs_in_notebook(node: ast.stmt, files: Collection[str]) -> bool:
    """A `__main__` block would run there, and the other stubs' names are there already."""
    stubs = {Path(file).stem for file in files}
    match node:
        case ast.If(test=test):
            return "__main__" not in ast.unparse(test)
        case ast.ImportFrom(module=module):
            return module not in stubs
        case ast.Import(names=names) if whole := stubs & {alias.name for alias in names}:
            raise UserError(f"write `from {min(whole)} import NAME`: a notebook has no such module")
    return True
