"""What an edit of a function has to work with: its variables, and the kinds of value they held."""

import ast
import re
from collections.abc import Collection, Mapping

from rlgrade.explain.small_edits.function import Function

SCALARS = ("int", "float")


class Scope:
    def __init__(self, function: Function, kinds: Mapping[str, str], usual: Collection[str] = ()):
        """`kinds` are by an expression's text. `usual` are right code's fields, as `env.size`."""
        self.function = function
        self.words = sorted({text.rpartition(".")[2] for text in usual})
        self.unseen = [
            text
            for text in usual
            if text not in kinds and text.partition(".")[0] in function.variables
        ]
        sizes = [text for text in kinds if re.fullmatch(r"len\([\w.]+\)|[\w.]+\.shape\[\d\]", text)]
        fields = [
            text
            for text in kinds
            if re.fullmatch(r"\w+\.\w+", text) and text.partition(".")[0] in function.parameters
        ]
        named = [name for name in function.variables if name != "self"]
        lengths = [
            f"len({text})"
            for text in (*function.parameters, *fields)
            if _has_length(kinds.get(text, ""))
        ]
        self._kinds = {**dict.fromkeys(lengths, "int"), **kinds}
        self.values = list(dict.fromkeys([*named, *fields, *sizes, *lengths]))
        self._bound_at: dict[str, int] = {}
        for node in ast.walk(function.tree):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._bound_at[node.id] = min(node.lineno, self._bound_at.get(node.id, node.lineno))

    def text(self, node: ast.expr) -> str:
        return self.function.text(node)

    def operand(self, node: ast.expr) -> str:
        """Its text, in brackets if an operator beside it could split it."""
        whole = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.List
        return self.text(node) if isinstance(node, whole) else f"({self.text(node)})"

    def kind(self, value: ast.expr | str) -> str:
        """Such as "int", "list" or "float 2" for a matrix. It is empty if none was seen."""
        if isinstance(value, ast.Constant):
            return type(value.value).__name__
        return self._kinds.get(value if isinstance(value, str) else self.text(value), "")

    def at(self, node: ast.expr | ast.stmt, *kinds: str) -> list[str]:
        """The values that are bound by this line, and may be of one of these kinds."""
        return [
            value
            for value in self.values
            if self._bound_at.get(value, 0) <= node.lineno or value in self.function.parameters
            if not kinds or "" in kinds or self.kind(value) in ("", *kinds)
        ]

    def like(self, node: ast.expr) -> list[str]:
        """The other values that could stand where this one does."""
        kind = self.kind(node)
        kinds = SCALARS if kind in SCALARS else (kind,)
        return [value for value in self.at(node, *kinds) if value != self.text(node)]

    def items_like(self, node: ast.expr) -> list[str]:
        """The likes of `counts[i]`, anywhere in the function, that are of this one's kind."""
        same = (text for text, kind in self._kinds.items() if kind == self.kind(node))
        return [text for text in same if re.fullmatch(r"[\w.]+(\[[^()]*\])+", text)]

    def flags(self, node: ast.expr | ast.stmt) -> list[str]:
        return [value for value in self.at(node) if self.kind(value).startswith("bool")]


def is_array(kind: str) -> bool:
    return " " in kind


def _has_length(kind: str) -> bool:
    return is_array(kind) or kind in ("list", "deque")


def is_numeric(kind: str) -> bool:
    return kind.startswith(SCALARS)
