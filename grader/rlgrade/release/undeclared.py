"""Finds the libraries that are installed here, and that a release would not bring along."""

import ast
import functools
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rlgrade.course import SETTINGS, Assignment
from rlgrade.load.needs import packages_in
from rlgrade.load.split import source_lines, split
from rlgrade.release.wheels import kit_requirements, requirements

# Whatever runs a notebook has it.
NOTEBOOKS = "ipython"

_libraries_by_module = functools.cache(metadata.packages_distributions)


def undeclared_imports(assignment: Assignment) -> list[str]:
    """Describe each import that would fail for students, or on another grader."""
    folders = {
        assignment.public: [*kit_requirements(), NOTEBOOKS],
        assignment.secret: [*requirements().values()],
    }
    own = {path.stem for folder in folders for path in folder.iterdir()}
    found = []
    for folder, brought in folders.items():
        absent = absent_modules([*brought, *assignment.settings.requires]) - own
        for path in sorted(folder.glob("*.py")):
            statements = split(source_lines(path.read_bytes()))[0]
            for module in sorted(absent & {name for s in statements for name in _imports(s)}):
                library = _libraries_by_module()[module][0]
                found.append(
                    f'{path} imports {module}: add "{library}" to `requires` in {SETTINGS}'
                )
    return found


def absent_modules(lines: Iterable[str]) -> set[str]:
    """The top-level modules that are here, and that installing these lines would not give."""
    installed: set[tuple[str, str]] = {("rlgrade", "")}
    waiting = [(line, "") for line in lines]
    while waiting:
        line, of_extra = waiting.pop()
        need = Requirement(line)
        if need.marker and not need.marker.evaluate({"extra": of_extra}):
            continue
        try:
            needs = metadata.requires(need.name) or []
        except metadata.PackageNotFoundError:
            continue
        new = {(canonicalize_name(need.name), each) for each in ("", *need.extras)} - installed
        installed |= new
        waiting += [(each, its_extra) for _, its_extra in new for each in needs]
    names = {name for name, _ in installed}
    return {
        module
        for module, libraries in _libraries_by_module().items()
        if module.isidentifier() and names.isdisjoint(map(canonicalize_name, libraries))
    } - sys.stdlib_module_names


def _imports(node: ast.AST) -> Iterator[str]:
    """The packages imported here, but not in a `try`, which may do without them."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield from packages_in(node)
    elif not (isinstance(node, ast.Try) and node.handlers):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child)
