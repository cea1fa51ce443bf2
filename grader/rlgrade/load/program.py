"""Imports a student's modules one statement at a time, so that a bad one costs only itself."""

import importlib
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from rlgrade.load.jupyter import JUPYTER_NAMES
from rlgrade.load.module import Loading, ModuleRun, SourceFile
from rlgrade.load.nose import provide_nose
from rlgrade.load.plan import Plan, StatementId
from rlgrade.load.uninitialised import fill_empty_arrays
from rlgrade.results import Where


class Program(MetaPathFinder, Loader):
    """The modules of one submission. It finds and loads the student's helper modules too."""

    def __init__(
        self,
        folder: Path,
        plan: Plan,
        overrides: Mapping[str, Any] | None = None,
        announce: Callable[[StatementId, float], None] = lambda statement, seconds: None,
    ) -> None:
        """`overrides` stand in for builtins.

        `announce` hears of each statement before it runs, and of the CPU seconds after which it
        should be stopped with a KeyboardInterrupt. When it has ended, those are infinite.
        """
        self.folder = folder
        # The files that have been loaded, by their full paths.
        self.sources: dict[str, SourceFile] = {}
        self.modules: dict[str, ModuleType] = {}
        self._plan = plan
        self._overrides = dict(overrides or {})
        own = {path.name.removesuffix(".py") for path in folder.iterdir()}
        self._loading = Loading(plan, own, announce)
        self.report, self.lost = self._loading.report, self._loading.lost

    def load(self) -> None:
        fill_empty_arrays()
        sys.path.insert(0, str(self.folder))
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        for file in self._plan.wanted:
            sys.modules.pop(Path(file).stem, None)
        if any(stub.is_notebook for stub in self._stubs.values()):
            self._overrides |= JUPYTER_NAMES
        if self._plan.tests and any("nose" in stub.imported for stub in self._stubs.values()):
            provide_nose()
        for file in self._stubs:
            importlib.import_module(Path(file).stem)
        # What a function imports later is part of that call, and may have statements to skip.
        self._loading.announce = lambda statement, seconds: None
        if later := self._loading.own - self.modules.keys():
            self.report.skipped |= any(later & each.imported for each in self.sources.values())

    def unload(self) -> None:
        """Let another Program load the same files in this process."""
        sys.meta_path.remove(self)
        for name in self.modules:
            sys.modules.pop(name, None)

    def names(self) -> dict[str, Any]:
        """Everything at the top level of the stubs. A name's own file has the last word."""
        spaces = {
            file: vars(module)
            for file in self._plan.wanted
            if (module := self.modules.get(Path(file).stem))
        }
        if len(spaces) == 1:
            return next(iter(spaces.values()))
        merged = {name: value for space in spaces.values() for name, value in space.items()}
        for file, space in spaces.items():
            merged |= {name: space[name] for name in self._plan.wanted[file] if name in space}
        return merged

    def owns(self, filename: str) -> bool:
        return filename in self.sources

    def locate(self, filename: str, line: int) -> Where:
        return self.sources[filename].locate(line)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is not None and fullname.partition(".")[0] not in self._loading.own:
            return None
        spec = PathFinder.find_spec(fullname, path or [str(self.folder)])
        if spec is None or spec.origin is None or not spec.origin.endswith(".py"):
            return None
        origin = Path(spec.origin)
        if not origin.is_relative_to(self.folder):
            return None
        if origin not in [self.folder / file for file in self._plan.provided]:
            spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        file = Path(module.__file__ or "").relative_to(self.folder).as_posix()
        source = self.sources[module.__file__ or ""] = self._stubs.get(file) or self._read(file)
        self.modules[module.__name__] = module
        # One notebook stands for all of the stubs, and runs once.
        same = [f for f, stub in self._stubs.items() if f == file or _same_notebook(stub, source)]
        for stub in same:
            self.modules[Path(stub).stem] = sys.modules[Path(stub).stem] = module
        vars(module).update(self._overrides)
        ModuleRun(self._loading, source, vars(module), same, self._asked_of(source)).run()

    @cached_property
    def _stubs(self) -> dict[str, SourceFile]:
        present = [file for file in self._plan.wanted if (self.folder / file).is_file()]
        return {file: self._read(file) for file in present}

    def _read(self, file: str) -> SourceFile:
        path = self.folder / file
        return SourceFile(file, path, path.read_bytes())

    def _asked_of(self, source: SourceFile) -> set[str]:
        """Every word of the files that may import this one."""
        others = [
            other
            for other in (*self._stubs.values(), *self.sources.values())
            if other is not source and not _same_notebook(other, source)
        ]
        if source.file in self._stubs:
            others = [other for other in others if source.path.stem in other.imported]
        return {word for other in others for word in other.words}


def _same_notebook(one: SourceFile, other: SourceFile) -> bool:
    return one.is_notebook and one.data == other.data
