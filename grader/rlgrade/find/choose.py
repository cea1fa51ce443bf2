"""Picks, from all that a student handed in, the files to grade."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from rlgrade.course import Assignment
from rlgrade.errors import Ungradable
from rlgrade.load.split import source_lines, split
from rlgrade.load.work import has_work
from rlgrade.results import Status
from rlgrade.stubs import make_stub

MAX_SOURCE_BYTES = 2 * 2**20
MAX_COMPANION_BYTES = 16 * 2**20
MAX_COMPANIONS = 200
SOURCE_SUFFIXES = (".py", ".py.txt")
DATA_SUFFIXES = (".py", ".npy", ".npz", ".json", ".csv", ".toml", ".yaml", ".txt")


@dataclass(frozen=True)
class Source:
    """Python code that a student handed in."""

    path: PurePosixPath
    data: bytes

    @cached_property
    def text(self) -> str:
        return "\n".join(source_lines(self.data))

    @cached_property
    def statements(self) -> tuple[list[ast.stmt], list[tuple[int, str]]]:
        try:
            return split(self.text.split("\n"))
        except (RecursionError, MemoryError):
            return [], [(1, "too deeply nested")]

    @property
    def code(self) -> str:
        """The same for files that differ only in comments and layout."""
        nodes, errors = self.statements
        return self.text if errors else "\n".join(map(ast.dump, nodes))

    def defines(self, names: list[str]) -> bool:
        pattern = rf"^(def|class)\s+({'|'.join(names)})\b"
        return re.search(pattern, self.text, re.MULTILINE) is not None

    def imports(self, other: "Source") -> bool:
        pattern = rf"^\s*(from|import)\s.*\b{re.escape(other.path.stem)}\b"
        different = other.path.stem != self.path.stem
        return different and re.search(pattern, self.text, re.MULTILINE) is not None


def choose_files(files: Mapping[str, bytes], assignment: Assignment) -> dict[str, bytes]:
    """Return the student's version of each stub under the stub's name, and the files beside it."""
    sources = [
        Source(PurePosixPath(name), data)
        for name, data in files.items()
        if name.lower().endswith(SOURCE_SUFFIXES)
    ]
    picks = {stub: _pick(sources, stub, assignment) for stub in assignment.settings.files}
    chosen = {stub: source for stub, source in picks.items() if source}
    if not chosen:
        names = ", ".join(PurePosixPath(name).name for name in list(files)[:5])
        if all(not data.strip() for data in files.values()) and (sources or not files):
            raise Ungradable(Status.EMPTY if files else Status.MISSING, _nothing_in(names))
        wanted = " or ".join(assignment.settings.files)
        raise Ungradable(Status.MISSING, f"no {wanted} among the files handed in: {names}")
    if not any(source.text.strip() for source in chosen.values()):
        raise Ungradable(Status.EMPTY, _nothing_in(", ".join(chosen)))
    for source in chosen.values():
        if len(source.data) > MAX_SOURCE_BYTES:
            raise Ungradable(Status.REFUSED, f"{source.path} is over {MAX_SOURCE_BYTES >> 20} MB")
    companions = _companions(files, list(chosen.values()))
    return companions | {stub: source.data for stub, source in chosen.items()}


def _nothing_in(names: str) -> str:
    return f"{names} is empty" if names else "no files were handed in"


def _pick(sources: list[Source], stub: str, assignment: Assignment) -> Source | None:
    questions = assignment.questions_in(stub)
    stem = _letters(PurePosixPath(stub).stem)
    defining = [source for source in sources if source.defines(questions)]
    exact = [source for source in sources if source.path.name.lower() == stub.lower()]
    candidates = list(dict.fromkeys(defining + exact))
    if len(candidates) > 1:
        blank = ast.parse(make_stub(assignment.reference[stub], stub)).body
        helpers = {each for each in candidates for other in candidates if other.imports(each)}
        preferences = (
            lambda source: _started(source, blank),
            lambda source: stem in _letters(source.path.name),
            lambda source: source not in helpers or source in exact,
        )
        for preferred in preferences:
            candidates = list(filter(preferred, candidates)) or candidates
        if len({each.code for each in candidates if _started(each, blank)}) > 1:
            names = " and ".join(str(source.path) for source in candidates[:5])
            raise Ungradable(Status.AMBIGUOUS, f"{names} differ, and each could be {stub}")
    return max(candidates, key=lambda source: bool(source.text.strip()), default=None)


def _started(source: Source, blank: list[ast.stmt]) -> bool:
    """Whether this is more than an empty file or the stub as released."""
    nodes, errors = source.statements
    names = {getattr(node, "name", None) for node in nodes}
    imports_its_work = any(getattr(node, "name", "") not in {*names, ""} for node in blank)
    return bool(errors) or has_work(nodes, blank) or (bool(nodes) and imports_its_work)


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _companions(files: Mapping[str, bytes], chosen: list[Source]) -> dict[str, bytes]:
    """The modules and data beside the chosen files that those name, directly or not."""
    beside = {
        path.relative_to(source.path.parent): data
        for source in chosen
        for name, data in files.items()
        if (path := PurePosixPath(name)).is_relative_to(source.path.parent)
        and name.endswith(DATA_SUFFIXES)
    }
    companions: dict[str, bytes] = {}
    unread = [source.text for source in chosen]
    while unread:
        text = unread.pop()
        imports = " ".join(re.findall(r"^\s*(?:from|import)\s.*|.*import_module.*", text, re.M))
        modules = set(re.findall(r"\w+", imports))
        for path in [path for path in beside if _is_named(path, text, modules)]:
            data = companions[str(path)] = beside.pop(path)
            if path.suffix == ".py":
                unread.append(Source(path, data).text)
        if (
            len(companions) > MAX_COMPANIONS
            or sum(map(len, companions.values())) > MAX_COMPANION_BYTES
        ):
            limits = f"{MAX_COMPANIONS} files or {MAX_COMPANION_BYTES >> 20} MB"
            raise Ungradable(Status.REFUSED, f"its helper modules and data are over {limits}")
    return companions


def _is_named(path: PurePosixPath, text: str, modules: set[str]) -> bool:
    if path.suffix != ".py":
        return path.name in text
    # The student kit may have been handed in too, and the installed copy is the one to use.
    if any(part.startswith("rlgrade") for part in path.parts):
        return False
    return (path.parent.name if path.stem == "__init__" else path.stem) in modules
