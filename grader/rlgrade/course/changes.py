"""What follows when assignment.toml drops a question, or gives it other points than its checks."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal

import msgspec

from rlgrade.course.original import MARKS
from rlgrade.course.stubs import regions

CHANGES = "changes.json"
# What a question's heading says in place of its points, once it has been dropped.
GIVEN, DROPPED = "given", "dropped"
HEADING = re.compile(
    rf"(?P<written>Written: )?`(?P<name>\w+)` "
    rf"\((?P<worth>(?P<points>\d*\.?\d+)\.? points?|{GIVEN}|{DROPPED})\)"
)


class Changes(msgspec.Struct, frozen=True):
    """The contents of CHANGES: what a student's kit cannot work out without the solutions."""

    format: Literal[1]
    # What the markers of a question's checks add up to, where that is not its points.
    totals: dict[str, float] = {}
    # Each dropped question, and the questions that it uses.
    dropped: dict[str, tuple[str, ...]] = {}
    # The points that a written question's rubric was made for, where they have changed.
    written: dict[str, float] = {}


def stated_points(handout: str, written: bool = False) -> dict[str, float]:
    """The points that the handout's headings give each question in code, or each written one."""
    found = re.finditer(rf"^ *(?:#+ +)?{HEADING.pattern}", handout, re.MULTILINE)
    found = (each for each in found if bool(each["written"]) == written)
    return {each["name"]: float(each["points"] or 0) for each in found}


def solved_names(reference: Mapping[str, str]) -> set[str]:
    """The top-level names that hold a solution."""
    found = (each for file, text in reference.items() for each in regions(text, file))
    return {name for region in found for name in region.names}


def used_by(names: Iterable[str], reference: Mapping[str, str]) -> set[str]:
    """All that these definitions mention, directly or not."""
    nodes = [node for text in reference.values() for node in ast.parse(text).body]
    definitions = {node.name: node for node in nodes if hasattr(node, "name")}
    reached, pending = set(names), list(names)
    while pending:
        if node := definitions.get(pending.pop()):
            fresh = set(_mentions(node)) - reached
            reached |= fresh
            pending += fresh
    return reached


def still_used(
    dropped: Collection[str],
    reference: Mapping[str, str],
    public: Iterable[str],
    checks: Iterable[str],
    uses: Iterable[str],
) -> set[str]:
    """The dropped questions that the remaining code, the `public` modules or other checks need."""
    nodes = [node for text in reference.values() for node in ast.parse(text).body]
    remaining = [node for node in nodes if getattr(node, "name", "") not in dropped]
    # A file's own docstring may list every question.
    remaining = [node for node in remaining if not _is_text(node)]
    names = {*uses, *(name for node in remaining for name in _mentions(node))}
    names.update(name for text in public for name in _asked_for(ast.parse(text)))
    for text in checks:
        for node in ast.parse(text).body:
            if (question := _stated_question(node)) and question not in dropped:
                names.update(re.findall(r"\bstudent\.(\w+)", ast.unparse(node)))
    # Only a function or a class can be removed, and an imported notebook's tests may use any.
    removable = {node.name for node in nodes if hasattr(node, "name")}
    if any(MARKS.search(text) for text in reference.values()):
        removable = set()
    return (set(dropped) - removable) | (used_by(names, reference) & set(dropped))


def without(
    text: str, file: str, given: Collection[str], removed: Collection[str], kept: Collection[str]
) -> str:
    """Return a reference with no markers in what is `given`, and nothing of what is `removed`.

    A solution that also answers a `kept` question stays one.
    """
    lines = text.split("\n")
    cut: set[int] = set()
    for region in regions(text, file):
        names = set(region.names)
        if names & {*given, *removed} and names.isdisjoint(kept):
            cut |= {region.begin, region.end}
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in removed:
            start = min(each.lineno for each in (node, *node.decorator_list)) - 1
            end = node.end_lineno or 0
            while end < len(lines) and re.match(r"[ \t]+#|\s*$", lines[end]):
                end += 1
            cut.update(range(start, end))
    left = "\n".join(line for index, line in enumerate(lines) if index not in cut)
    return left.rstrip("\n") + "\n" if cut else text


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _mentions(node: ast.AST) -> Iterator[str]:
    """Also what a docstring quotes, since it may define one function by another."""
    for child in ast.walk(node):
        match child:
            case ast.Name(id=name) | ast.alias(name=name):
                yield name
            case ast.Constant(value=str(text)):
                yield from re.findall(r"`(\w+)", text)


def _asked_for(tree: ast.AST) -> Iterator[str]:
    for child in ast.walk(tree):
        match child:
            case ast.Attribute(attr=name) | ast.alias(name=name) | ast.Constant(value=str(name)):
                yield name


def _stated_question(node: ast.stmt) -> str | None:
    for child in ast.walk(node):
        match child:
            case ast.keyword(arg="question", value=ast.Constant(value=str(question))):
                return question
    return None
