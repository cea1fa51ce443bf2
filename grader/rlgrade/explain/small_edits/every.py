"""All the edits of one function."""

from collections.abc import Iterable, Iterator

from rlgrade.explain.small_edits.function import Edit, expressions
from rlgrade.explain.small_edits.of_expressions import rewrites
from rlgrade.explain.small_edits.of_statements import statement_edits
from rlgrade.explain.small_edits.scope import Scope


def all_edits(scope: Scope) -> Iterator[Edit]:
    function = scope.function
    yield from statement_edits(scope)
    for statement in function.statements():
        for node in expressions(statement):
            for cost, text in rewrites(node, scope):
                yield function.replacing(node, text, cost)


def distinct(edits: Iterable[Edit]) -> Iterator[Edit]:
    """Leave out those that are not Python, change nothing, or do what an earlier one did."""
    seen = set()
    for edit in edits:
        key = (edit.function, edit.source)
        if edit.source not in (None, edit.function.source) and key not in seen:
            seen.add(key)
            yield edit
