"""Applies a mistake's edit to a solution."""

import ast
from collections.abc import Mapping

from rlgrade.errors import UserError


def apply_edit(
    files: Mapping[str, str], edit: Mapping[str, str], question: str, where: str
) -> dict[str, str]:
    """Return the files with each old text replaced. `where` names the edit in an error."""
    edited = dict(files)
    for old, new in edit.items():
        spans = [(name, *span) for name in edited if (span := _span(edited[name], question))]
        places = [(name, a, b) for name, a, b in spans if old in edited[name][a:b]]
        places = places or [(name, 0, len(text)) for name, text in edited.items() if old in text]
        count = sum(edited[name][a:b].count(old) for name, a, b in places)
        if count != 1:
            raise UserError(f"{where}: {old!r} occurs {count} times, and must occur once")
        name, a, _ = places[0]
        edited[name] = edited[name][:a] + edited[name][a:].replace(old, new, 1)
    return edited


def _span(text: str, name: str) -> tuple[int, int] | None:
    """Where the last top-level definition of `name` starts and ends."""
    try:
        body = ast.parse(text).body
    except SyntaxError:
        return None  # Halfway through an edit of several parts.
    lines = text.split("\n")
    for node in reversed(body):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            before, through = lines[: node.lineno - 1], lines[: node.end_lineno]
            return len("\n".join(before)), len("\n".join(through)) + 1
    return None
