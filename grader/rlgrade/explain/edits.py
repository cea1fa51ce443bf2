"""Applies a mistake's edit to a solution."""

import ast
from collections.abc import Mapping

from rlgrade.errors import UserError


def apply_edit(
    files: Mapping[str, str], edit: Mapping[str, str], question: str, where: str
) -> dict[str, str]:
    """Return the files with each old text replaced. `where` names the edit in an error."""
    pieces = {name: _around(text, question) for name, text in files.items()}
    for old, new in edit.items():
        inside = [(each, 1) for each in pieces.values() if old in each[1]]
        places = inside or [(each, i) for each in pieces.values() for i in (0, 2) if old in each[i]]
        count = sum(each[i].count(old) for each, i in places)
        if count != 1:
            raise UserError(f"{where}: {old!r} occurs {count} times, and must occur once")
        each, i = places[0]
        each[i] = each[i].replace(old, new)
    return {name: "".join(each) for name, each in pieces.items()}


def _around(text: str, name: str) -> list[str]:
    """Return the text before, of and after the last top-level definition of `name`."""
    lines = text.splitlines(keepends=True)
    for node in reversed(ast.parse(text).body):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            first, last = node.lineno - 1, node.end_lineno
            return ["".join(part) for part in (lines[:first], lines[first:last], lines[last:])]
    return [text, "", ""]
