"""Imports a student's modules one statement at a time, so that a bad one costs only itself."""

import __future__

import ast
import importlib
import importlib.util
import re
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from rlgrade.load.needs import DEFINITIONS, names_of, needed
from rlgrade.load.split import source_lines, split
from rlgrade.results import Note

MAX_NOTES = 30
MAX_TEXT = 300


@dataclass(frozen=True)
class Plan:
    """What to load from a folder."""

    # Each stub file, and the names that the checks will ask it for.
    wanted: Mapping[str, Sequence[str]]
    # The course's own modules, which are imported whole.
    provided: Sequence[str] = ()
    # Statements that killed an earlier attempt: what they did, by file and line.
    avoid: Mapping[tuple[str, int], str] = field(default_factory=dict)
    # Questions to replace, and for each stub file that holds one, code that defines them.
    borrowed: frozenset[str] = frozenset()
    lent: Mapping[str, str] = field(default_factory=dict)


class Program(MetaPathFinder, Loader):
    """The modules of one submission. It finds and loads the student's helper modules too."""

    def __init__(
        self,
        folder: Path,
        plan: Plan,
        overrides: Mapping[str, Any] | None = None,
        announce: Callable[[str, int], None] = lambda file, line: None,
    ) -> None:
        """`overrides` stand in for builtins; `announce` hears of each statement before it runs."""
        self.folder = folder
        self.notes: list[Note] = []
        self._plan = plan
        self._overrides = overrides or {}
        self._announce = announce
        self._modules: dict[str, ModuleType] = {}

    def load(self) -> None:
        sys.path.insert(0, str(self.folder))
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        for file in self._plan.wanted:
            sys.modules.pop(Path(file).stem, None)
        for file in self._plan.wanted:
            if (self.folder / file).is_file():
                importlib.import_module(Path(file).stem)
        # What a function imports later is part of that call.
        self._announce = lambda file, line: None

    def names(self) -> dict[str, Any]:
        """Everything at the top level of the stubs. A name's own file has the last word."""
        spaces = {
            file: vars(module)
            for file in self._plan.wanted
            if (module := self._modules.get(Path(file).stem))
        }
        merged = {name: value for space in spaces.values() for name, value in space.items()}
        for file, space in spaces.items():
            merged |= {name: space[name] for name in self._plan.wanted[file] if name in space}
        return merged

    def owns(self, filename: str) -> bool:
        return any(module.__file__ == filename for module in self._modules.values())

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is not None and fullname.rpartition(".")[0] not in self._modules:
            return None
        spec = PathFinder.find_spec(fullname, path or [str(self.folder)])
        if spec is None or spec.origin is None or not spec.origin.endswith(".py"):
            return None
        if Path(spec.origin) not in [self.folder / file for file in self._plan.provided]:
            spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        self._modules[module.__name__] = module
        vars(module).update(self._overrides)
        path = Path(module.__file__ or "")
        file = path.relative_to(self.folder).as_posix()
        lines = source_lines(path.read_bytes())

        def note(line: int, text: str) -> None:
            if len(self.notes) < MAX_NOTES:
                source = "".join(lines[line - 1 : line]).strip()
                self.notes.append(Note(file, line, source[:MAX_TEXT], text[:MAX_TEXT]))

        statements = self._compile(file, lines, note)
        nodes = [node for node, _ in statements]
        waiting = []
        provided = {Path(name).stem for name in self._plan.provided}
        free = all(_is_free(node, provided) for node in nodes)
        needs = [True] * len(nodes) if free else needed(nodes, self._wanted(path))
        for (node, code), need in zip(statements, needs, strict=True):
            if trouble := self._plan.avoid.get((file, node.lineno)):
                note(node.lineno, f"This statement {trouble}, and was left out.")
            elif need or isinstance(node, DEFINITIONS):
                error = self._run(file, node, code, module)
                if isinstance(error, NameError) and need:
                    waiting.append((node, code))
                elif error is not None and need:
                    note(_line_of(error, code, node), f"This raised {describe(error)}")
            elif remark := _remark_on_skipped(node):
                note(node.lineno, remark)
        # A notebook's cells may be saved in another order than they were run in.
        for node, code in waiting:
            if (error := self._run(file, node, code, module)) is not None:
                note(_line_of(error, code, node), f"This raised {describe(error)}")

    def _compile(
        self, file: str, lines: list[str], note: Callable[[int, str], None]
    ) -> list[tuple[ast.stmt, CodeType]]:
        statements = []
        with warnings.catch_warnings(action="ignore"):
            nodes, errors = split(lines)
            for node in self._borrow(file, _without_leftover_stubs(nodes)):
                if is_inert(node):
                    continue
                # Annotations stay unevaluated, so that an import which only they use may fail.
                flags = __future__.annotations.compiler_flag
                try:
                    code = compile(ast.Module([node], []), self.folder / file, "exec", flags)
                except SyntaxError as error:
                    errors.append((error.lineno or node.lineno, error.msg))
                else:
                    statements.append((node, code))
        for line, message in errors:
            note(line, f"Syntax error: {message}. The statement or function here was left out.")
        return statements

    def _run(
        self, file: str, node: ast.stmt, code: CodeType, module: ModuleType
    ) -> BaseException | None:
        self._announce(file, node.lineno)
        try:
            exec(code, vars(module))
        except BaseException as error:
            return error
        return None

    def _wanted(self, path: Path) -> set[str]:
        """The names that the checks want, and every word of the files that import this one."""
        wanted = set(self._plan.wanted.get(path.name, ()))
        module = path.parent.name if path.stem == "__init__" else path.stem
        imports = re.compile(rf"^[ \t]*(from|import)\s.*\b{re.escape(module)}\b", re.MULTILINE)
        others = {self.folder / file for file in self._plan.wanted}
        others |= {Path(each.__file__ or "") for each in self._modules.values()}
        for other in others - {path}:
            text = "\n".join(source_lines(other.read_bytes())) if other.is_file() else ""
            if imports.search(text) or (path.name not in self._plan.wanted and text):
                wanted |= set(re.findall(r"[^\W\d]\w*", text))
        return wanted

    def _borrow(self, file: str, nodes: list[ast.stmt]) -> list[ast.stmt]:
        """Put the lent definitions in place of the student's, after the imports that they need."""
        for home, text in self._plan.lent.items():
            lent = ast.parse(text).body
            by_name = {n.name: n for n in lent if isinstance(n, DEFINITIONS)}
            swaps = {name: by_name[name] for name in self._plan.borrowed & by_name.keys()}
            if file == home or any(getattr(node, "name", None) in swaps for node in nodes):
                swapped = []
                for node in nodes:
                    rebinds = swaps.keys() & names_of(node).binds
                    swapped += [node, *(swaps[name] for name in rebinds)]
                nodes = lent + swapped
        return nodes


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _line_of(error: BaseException, code: CodeType, node: ast.stmt) -> int:
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code is not code:
        trace = trace.tb_next
    return trace.tb_lineno if trace else node.lineno


def is_inert(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.ImportFrom(module="__future__"):
            return True
        case ast.If(test=ast.Compare(ops=[ast.Eq()]) as test, orelse=[]):
            return ast.unparse(test) in ("__name__ == '__main__'", "'__main__' == __name__")
    return False


def _is_free(node: ast.stmt, provided: set[str]) -> bool:
    """Whether running it takes less time than working out if it is needed."""
    match node:
        case ast.Import(names=[ast.alias(name=name)]) | ast.ImportFrom(module=str(name), level=0):
            return name in sys.modules or name in provided
    return isinstance(node, DEFINITIONS)


def is_stub(node: ast.stmt) -> bool:
    """Whether this is a function, or a class with a method, that only raises its TODO."""
    match node:
        case ast.ClassDef(body=body):
            return any(map(is_stub, body))
        case ast.FunctionDef(body=[*before, ast.Raise(exc=ast.Call(func=ast.Name(id=error)))]):
            return error == "NotImplementedError" and all(map(is_inert, before))
    return False


def _without_leftover_stubs(nodes: list[ast.stmt]) -> list[ast.stmt]:
    """A second, untouched copy of a stub does not replace the finished function above it."""
    kept, written = [], set()
    for node in nodes:
        if isinstance(node, DEFINITIONS):
            if not is_stub(node):
                written.add(node.name)
            elif node.name in written:
                continue
        kept.append(node)
    return kept


def _remark_on_skipped(node: ast.stmt) -> str:
    match node:
        case ast.Import(names=[ast.alias(name=name)]) | ast.ImportFrom(module=str(name), level=0):
            package = name.partition(".")[0]
            if package in sys.modules or importlib.util.find_spec(package):
                return ""
            return f"There is no module called {package} here, but no question needs it."
    active = (ast.Call, ast.Raise, ast.Assert, ast.While, ast.For, ast.BinOp, ast.Subscript)
    if isinstance(node, ast.Expr) or any(isinstance(child, active) for child in ast.walk(node)):
        return "No question needs this top-level code, so it was not run."
    return ""
