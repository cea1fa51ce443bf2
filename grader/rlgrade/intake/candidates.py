"""Finds, in all that a student handed in, each set of files that could be their work.

Grading chooses among them by running them. No file is parsed here before its size is checked.
"""

import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from rlgrade.course import Assignment
from rlgrade.course.stubs import make_stub
from rlgrade.errors import Ungradable
from rlgrade.intake.unpack import DATA_SUFFIXES, definition_of
from rlgrade.load.notebooks import MAX_CODE_BYTES, as_stub, is_notebook, read_cells
from rlgrade.load.split import source_lines
from rlgrade.results import Status

MAX_CANDIDATES = 12
MAX_COMPANION_BYTES = 16 * 2**20
MAX_COMPANIONS = 200
# Python, also as editors and upload forms rename it.
SOURCE_SUFFIXES = (".py", ".pyw", ".txt", "")
UNOPENED_SUFFIXES = (".rar", ".7z", ".gz", ".bz2", ".xz", ".zst", ".lnk", ".url", ".webloc")
UNOPENED_STARTS = (b"Rar!", b"7z\xbc\xaf", b"version https://git-lfs")
# Files that are expected beside the work, and never are it.
HARMLESS_SUFFIXES = (*DATA_SUFFIXES, ".ipynb", ".md", ".png", ".jpg", ".gif", ".svg", ".whl")
TEXT_SUFFIXES = (".py", ".md", ".txt")
URL = re.compile(rb"https?://[\w./-]+")


@dataclass(frozen=True)
class Candidate:
    # The path that was handed in, for each stub that has one.
    paths: Mapping[str, str]
    # Those files under their stubs' names, and the modules and data that they name.
    files: Mapping[str, bytes]

    @property
    def label(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.paths.values()))


@dataclass(frozen=True)
class _Source:
    path: PurePosixPath
    data: bytes
    # Whether it is a copy of the notebook that the assignment was imported from.
    is_work: bool = False

    @cached_property
    def text(self) -> str:
        return "\n".join(source_lines(self.data))


class Submission:
    """One student's files, sorted by what they could be."""

    def __init__(self, files: Mapping[str, bytes], assignment: Assignment) -> None:
        self._files = dict(files)
        self._assignment = assignment
        self._defines = definition_of(assignment)
        self._sources: list[_Source] = []
        # Why each file that could hold the work cannot be looked into.
        self.unopened: list[Ungradable] = []
        # Documents and the like, which hold the work only if nothing else does.
        self.others: list[str] = []
        for name, data in files.items():
            try:
                self._add(PurePosixPath(name), data)
            except Ungradable as error:
                self.unopened.append(error)

    def candidates(self) -> list[Candidate]:
        """Return the distinct ones, those with the released names first."""
        options = {stub: self._options(stub) for stub in self._assignment.settings.files}
        options = {stub: found for stub, found in options.items() if found}
        if math.prod(map(len, options.values())) > MAX_CANDIDATES:
            raise _too_many([source for found in options.values() for source in found])
        distinct: list[Candidate] = []
        for sources in itertools.product(*options.values()) if options else ():
            chosen = dict(zip(options, sources, strict=True))
            files = self._companions(sources) | {stub: each.data for stub, each in chosen.items()}
            if all(files != other.files for other in distinct):
                distinct.append(Candidate({s: str(each.path) for s, each in chosen.items()}, files))
        return distinct

    def links(self) -> list[str]:
        """The files that hold a web address which no released file has."""
        public = (
            path for path in self._assignment.public.iterdir() if path.suffix in TEXT_SUFFIXES
        )
        released = {url for path in public for url in URL.findall(path.read_bytes())}
        texts = {name: data for name, data in self._files.items() if name.endswith(TEXT_SUFFIXES)}
        return [name for name, data in texts.items() if set(URL.findall(data)) - released]

    def _add(self, path: PurePosixPath, data: bytes) -> None:
        suffix, stubs = path.suffix.lower(), self._assignment.settings.files
        if suffix in UNOPENED_SUFFIXES or data.startswith(UNOPENED_STARTS):
            detail = f"the work may be in {path}, but only zip and tar archives are opened"
            raise Ungradable(Status.UNREADABLE, detail)
        if is_notebook(path.name, data):
            if data.strip():
                self._add_notebook(path, data)
        elif suffix in SOURCE_SUFFIXES and (
            path.name.lower() in map(str.lower, stubs)
            or self._defines.search(_Source(path, data[:MAX_CODE_BYTES]).text)
        ):
            if len(data) > MAX_CODE_BYTES:
                raise Ungradable(Status.REFUSED, f"{path} is over {MAX_CODE_BYTES >> 20} MB")
            self._sources.append(_Source(path, data))
        elif suffix not in HARMLESS_SUFFIXES and not (self._assignment.public / path.name).exists():
            self.others.append(str(path))

    def _add_notebook(self, path: PurePosixPath, data: bytes) -> None:
        if len(self._sources) > 2 * MAX_CANDIDATES:
            raise _too_many(self._sources)
        assignment, original = self._assignment, self._assignment.original
        ids = {cell.grade_id for cell in read_cells(path.name, data)} - {""} if original else set()
        if original and original.is_another(path.name, ids):
            return
        script = as_stub(path.name, data, assignment.reference, assignment.questions, original)
        is_work = bool(original and (ids or path.name.lower() == original.file.lower()))
        self._sources.append(_Source(path, script.code.encode(), is_work))
        for name, written in script.files.items():
            if re.fullmatch(r"\w[\w.-]*", name):
                self._files.setdefault(str(path.with_name(name)), written)

    def _options(self, stub: str) -> list[_Source]:
        """The sources that could be this stub. One as it was released counts only if alone."""
        assignment = self._assignment
        defines = definition_of(
            assignment, assignment.questions_in(stub) or assignment.definitions[stub]
        )
        named = [
            each for each in self._sources if each.is_work or each.path.name.lower() == stub.lower()
        ]
        others = [each for each in self._sources if each not in named and defines.search(each.text)]
        found = sorted(named + others, key=lambda source: not source.text.strip())
        if len(found) < 2:
            return found
        released = _released(assignment.public, stub, assignment.reference[stub])
        return [each for each in found if _squeezed(each.text) not in released] or found[:1]

    def _companions(self, chosen: tuple[_Source, ...]) -> dict[str, bytes]:
        """The modules and data beside the chosen files that those name, directly or not."""
        beside = {
            path.relative_to(source.path.parent): data
            for source in chosen
            for name, data in self._files.items()
            if (path := PurePosixPath(name)).is_relative_to(source.path.parent)
            # Under its own name too, a file called statistics.py would shadow the library.
            and path not in [each.path for each in chosen]
        }
        companions: dict[str, bytes] = {}
        unread = [source.text for source in chosen]
        while unread and beside:
            text = unread.pop()
            words = set(re.findall(r"\w+", text))
            for path in [path for path in beside if _is_named(path, text, words)]:
                data = companions[str(path)] = beside.pop(path)
                if path.suffix == ".py":
                    unread.append(_Source(path, data[:MAX_CODE_BYTES]).text)
            size = sum(map(len, companions.values()))
            if len(companions) > MAX_COMPANIONS or size > MAX_COMPANION_BYTES:
                limits = f"{MAX_COMPANIONS} files or {MAX_COMPANION_BYTES >> 20} MB"
                raise Ungradable(Status.REFUSED, f"its helper modules and data are over {limits}")
        return companions


def _too_many(sources: list[_Source]) -> Ungradable:
    names = ", ".join(list(dict.fromkeys(str(source.path) for source in sources))[:5])
    return Ungradable(Status.AMBIGUOUS, f"too many files could be the work: {names} and more")


@cache
def _released(folder: Path, stub: str, reference: str) -> set[str]:
    """What a file holds if nobody has worked in it: nothing, the stub, or the notebook."""
    texts = ["", make_stub(reference, stub)]
    if (notebook := folder / f"{folder.name}.ipynb").is_file():
        assignment = Assignment.read(folder)
        code = assignment.reference, assignment.questions, assignment.original
        texts.append(as_stub(notebook.name, notebook.read_bytes(), *code).code)
    return set(map(_squeezed, texts))


def _squeezed(text: str) -> str:
    """The text without its layout, and its comments but those after code."""
    lines = (line for line in text.splitlines() if not line.lstrip().startswith("#"))
    return "".join("".join(lines).split())


def _is_named(path: PurePosixPath, text: str, words: set[str]) -> bool:
    # The student kit may have been handed in too, and the installed copy is the one to use.
    if any(part.startswith("rlgrade") for part in path.parts):
        return False
    stem = path.parent.name if path.name == "__init__.py" else path.stem
    by_stem = path.suffix in DATA_SUFFIXES and stem in words
    return by_stem or (path.suffix not in (".py", ".ipynb") and path.name in text)
