"""Works out, from the words in a submission, what one of its functions could call."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping

from rlgrade.load.needs import DEFINITIONS
from rlgrade.load.split import source_lines, split
from rlgrade.load.statements import is_inert


class Reach:
    """It errs toward yes: any name, attribute or string that spells a function counts."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._links: dict[str, list[set[str]]] = defaultdict(list)
        # The names that each class inherits from.
        self.bases: dict[str, set[str]] = defaultdict(set)
        for name, data in files.items():
            nodes, _ = split(source_lines(data)) if name.endswith(".py") else ([], [])
            for node in nodes:
                if isinstance(node, ast.ClassDef):
                    self.bases[node.name] = {word for base in node.bases for word in _words(base)}
                if not is_inert(node):
                    words = set(_words(node))
                    # Other statements may put any of their names into any other.
                    for owner in [node.name] if isinstance(node, DEFINITIONS) else words:
                        self._links[owner].append(words)

    def names_from(self, start: str) -> set[str]:
        reached, pending, followed = {start}, [start], set()
        while pending:
            for words in self._links[pending.pop()]:
                if id(words) not in followed:
                    followed.add(id(words))
                    pending += words - reached
                    reached |= words
        return reached


def _words(node: ast.AST) -> Iterator[str]:
    for child in ast.walk(node):
        match child:
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.Constant(value=str(word)):
                yield word
            case ast.FunctionDef(name=word) | ast.ClassDef(name=word):
                yield word
            case ast.alias(name, other):
                yield from (name, other or name)
