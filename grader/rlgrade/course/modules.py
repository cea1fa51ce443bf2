"""Imports an author's own files, such as mistakes.py and experiment.py."""

import contextlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from rlgrade.course import SHARED
from rlgrade.errors import UserError


def search_path(*folders: Path) -> list[Path]:
    """Where files in these folders import from: the folders, and wherever `_shared` lies."""
    return [*folders, *(each.parent for each in folders if (each.parent / SHARED).is_dir())]


def import_file(path: Path, *folders: Path) -> ModuleType:
    """Import `path`, which may itself import from its own folder and then from `folders`."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise UserError(f"{path} is missing")
    sys.path[:0] = [str(folder) for folder in search_path(path.parent, *folders)]
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@contextlib.contextmanager
def forgetting(*folders: Path) -> Iterator[None]:
    """Forget what is imported from these folders meanwhile, since assignments share file names."""
    path = list(sys.path)
    try:
        yield
    finally:
        sys.path[:] = path
        for module in modules_from(*folders, *(each.parent / SHARED for each in folders)):
            del sys.modules[module.__name__]


def modules_from(*places: Path) -> list[ModuleType]:
    """The imported modules that are one of these files, or lie in one of these folders."""
    files = tuple(map(str, places))
    folders = tuple(f"{place}{os.sep}" for place in places)
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and isinstance(file := vars(module).get("__file__"), str)
        and (file in files or file.startswith(folders))
        and name == module.__name__
    ]
