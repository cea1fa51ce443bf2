"""Tells a stub from a file that someone has worked on."""

import ast
from collections.abc import Iterator, Sequence


def has_work(nodes: Sequence[ast.stmt], stub: Sequence[ast.stmt]) -> bool:
    """Whether the code of any function with a TODO in `stub` is different in `nodes`."""
    blank = dict(_bodies(stub))
    todo = {name for name, body in blank.items() if "NotImplementedError" in body}
    return any(name in todo and body != blank[name] for name, body in _bodies(nodes))


def _bodies(nodes: Sequence[ast.stmt], prefix: str = "") -> Iterator[tuple[str, str]]:
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            yield from _bodies(node.body, f"{prefix}{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            code = node.body[1:] if ast.get_docstring(node) else node.body
            yield prefix + node.name, "\n".join(map(ast.dump, code))
