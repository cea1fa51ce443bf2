"""Reads from a student's source what it wants that grading will not have or allow."""

import ast
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from rlgrade.load.module import MAX_NOTES, note_at
from rlgrade.load.needs import DEFINITIONS, Needs, packages_in
from rlgrade.load.obstacles import Obstacle, is_installed
from rlgrade.load.places import locate
from rlgrade.load.split import source_lines, split
from rlgrade.load.statements import is_inert
from rlgrade.results import Note

MAX_NAMED = 5
# Every grader has these, since they are installed with it.
ALWAYS_THERE = {
    *("numpy", "scipy", "gymnasium", "matplotlib", "mpl_toolkits", "pylab", "PIL", "tqdm", "yaml"),
    *("click", "dateutil", "jinja2", "psutil", "pytest", "typing_extensions"),
    *("rlgrade", "rlgrade_envs", "rlgrade_tools", *sys.stdlib_module_names),
}
_FORBIDDEN = {
    Obstacle.PROCESS: r"multiprocessing\.(?!dummy|cpu_count)|subprocess\.|joblib\.Parallel"
    r"|concurrent\.futures\.ProcessPool|os\.(system|popen|fork|spawn|exec|kill)",
    Obstacle.NETWORK: r"socket\.(socket|create_)|urllib\.request\.url|http\.client\.|requests\."
    r"|asyncio\.run",
    Obstacle.FORBIDDEN: r"os\.(symlink|link|chmod|chown)$|resource\.(setrlimit|prlimit)",
}
_OUTSIDE = re.compile(r"(/|~/|\.\./|[A-Za-z]:[\\/])(?!dev/null)[\w.]")


def missing_modules(files: Mapping[str, bytes]) -> list[str]:
    """The modules that these files import, and that are neither among them nor installed."""
    imported = {name for _, node in _statements(files) for name in packages_in(node)}
    missing = (name for name in sorted(imported - _stems(files)) if not is_installed(name))
    return [name[:40] for name in missing][:MAX_NAMED]


def grading_warnings(
    files: Mapping[str, bytes], questions: Collection[str], present: Collection[str] = ()
) -> list[Note]:
    """Warn of each library, operation or path that a question needs and grading may not offer.

    `present` names the modules that the assignment brings.
    """
    statements = list(_statements(files))
    # A notebook's history holds every version of a function, and the last one counts.
    last = {node.name: node for _, node in statements if isinstance(node, DEFINITIONS)}
    statements = [
        (file, node)
        for file, node in statements
        if not isinstance(node, DEFINITIONS) or last[node.name] is node
    ]
    nodes = [node for _, node in statements]
    needs = Needs(nodes, questions)
    # `helpers.solve()` needs `solve`, of the student's own module.
    own = _stems(files)
    wanted = {*questions, *(name for node in nodes for name in _attributes_of(own, node))}
    known = {*ALWAYS_THERE, *present, *own}
    chosen = [statements[index] for index in sorted(needs.of(wanted))]
    aliases = dict(pair for _, node in chosen for pair in _aliases(node))
    found = {
        note_at(locate(file, files[file], line), text): None
        for file, node in chosen
        for line, text in _trouble(node, known, aliases)
    }
    return list(found)[:MAX_NOTES]


def _statements(files: Mapping[str, bytes]) -> Iterator[tuple[str, ast.stmt]]:
    for file, data in files.items():
        if file.endswith(".py") or not PurePosixPath(file).suffix:
            yield from ((file, n) for n in split(source_lines(data))[0] if not is_inert(n))


def _stems(files: Collection[str]) -> set[str]:
    return {PurePosixPath(file).parts[0].removesuffix(".py") for file in files}


def _attributes_of(modules: Collection[str], node: ast.stmt) -> Iterator[str]:
    for child in ast.walk(node) if isinstance(node, DEFINITIONS) else ():
        match child:
            case ast.Attribute(value=ast.Name(id=module), attr=name) if module in modules:
                yield name


def _aliases(node: ast.stmt) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with the full name of what it stands for."""
    for child in ast.walk(node):
        match child:
            case ast.Import(names):
                for each in names:
                    package = each.name.partition(".")[0]
                    yield (each.asname, each.name) if each.asname else (package, package)
            case ast.ImportFrom(str(module), names):
                yield from ((each.asname or each.name, f"{module}.{each.name}") for each in names)


def _trouble(
    node: ast.stmt, known: set[str], aliases: Mapping[str, str]
) -> Iterator[tuple[int, str]]:
    ending = "If a check fails for that, your score has to wait for a person."
    for child in ast.walk(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            for package in sorted(set(packages_in(child)) - known):
                yield child.lineno, f"Warning: the grader may not have {package}. {ending}"
        elif isinstance(child, ast.Call):
            called = _full_name(child.func, aliases)
            for obstacle, pattern in _FORBIDDEN.items():
                if re.match(pattern, called):
                    yield child.lineno, f"Warning: this {obstacle}. {ending}"
            match child.args:
                case [ast.Constant(str(path)), *_] if _OUTSIDE.match(path) and called != "print":
                    text = "Warning: grading has no files but those that you hand in."
                    yield child.lineno, f"{text} {ending}"


def _full_name(node: ast.expr, aliases: Mapping[str, str]) -> str:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    name = node.id if isinstance(node, ast.Name) else ""
    return ".".join([aliases[name], *attributes]) if name in aliases else name
