"""Picks, from all that a student handed in, the files to grade."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import PurePosixPath

from rlgrade.course import Assignment
from rlgrade.course.stubs import make_stub
from rlgrade.errors import Ungradable
from rlgrade.load.notebooks import MAX_CODE_BYTES, as_stub, finished, is_notebook
from rlgrade.load.split import source_lines, split
from rlgrade.load.work import has_work
from rlgrade.results import Status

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
        # The TODOs of nbgrader's release differ from ours in having no message.
        text = re.sub(r'NotImplementedError\("[\w.]*"\)', "NotImplementedError()", self.text)
        try:
            return split(text.split("\n"))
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
        pattern = rf"^[ \t]*(from|import)\s.*\b{re.escape(other.path.stem)}\b"
        different = other.path.stem != self.path.stem
        return different and re.search(pattern, self.text, re.MULTILINE) is not None


class _Notebooks:
    """The notebooks among a student's files, each as if it were a .py file."""

    def __init__(self, files: Mapping[str, bytes], assignment: Assignment) -> None:
        self.sources: list[Source] = []
        self.written: dict[str, bytes] = {}
        self.trouble: Ungradable | None = None
        self.seen = [name for name, data in files.items() if is_notebook(name, data)]
        for name in (name for name in self.seen if files[name].strip()):
            path = PurePosixPath(name)
            try:
                script = as_stub(path.name, files[name], assignment.reference, assignment.questions)
            except Ungradable as error:
                self.trouble = error
                continue
            self.sources.append(Source(path, script.code.encode()))
            for file, data in script.files.items():
                if re.fullmatch(r"\w[\w.-]*", file):
                    self.written[str(path.with_name(file))] = data


def choose_files(files: Mapping[str, bytes], assignment: Assignment) -> dict[str, bytes]:
    """Return the student's version of each stub under the stub's name, and the files beside it."""
    notebooks = _Notebooks(files, assignment)
    sources = [
        Source(PurePosixPath(name), data)
        for name, data in files.items()
        if name.lower().endswith(SOURCE_SUFFIXES) and not is_notebook(name, data)
    ]
    chosen = {}
    for stub, reference in assignment.reference.items():
        blank = _blank(stub, reference).statements[0]
        script = _pick(sources, stub, blank, assignment)
        notebook = _pick(notebooks.sources, stub, blank, assignment)
        if source := _either(script, notebook, blank, assignment.questions_in(stub)):
            chosen[stub] = source
        # The work may well be in the notebook that cannot be read.
        if notebooks.trouble and not (source and _started(source, blank)):
            raise notebooks.trouble
    if not chosen:
        names = ", ".join(PurePosixPath(name).name for name in list(files)[:5])
        if all(not data.strip() for data in files.values()) and (
            sources or notebooks.seen or not files
        ):
            raise Ungradable(Status.EMPTY if files else Status.MISSING, _nothing_in(names))
        wanted = " or ".join(assignment.settings.files)
        wanted += ", and no notebook with its code," if notebooks.seen else ""
        raise Ungradable(Status.MISSING, f"no {wanted} among the files handed in: {names}")
    if not any(source.text.strip() for source in chosen.values()):
        raise Ungradable(Status.EMPTY, _nothing_in(", ".join(chosen)))
    for source in chosen.values():
        if len(source.data) > MAX_CODE_BYTES:
            raise Ungradable(Status.REFUSED, f"{source.path} is over {MAX_CODE_BYTES >> 20} MB")
    companions = _companions({**notebooks.written, **files}, list(chosen.values()))
    return companions | {stub: source.data for stub, source in chosen.items()}


@cache
def _blank(stub: str, reference: str) -> Source:
    return Source(PurePosixPath(stub), make_stub(reference, stub).encode())


def _nothing_in(names: str) -> str:
    return f"{names} is empty" if names else "no files were handed in"


def _either(
    script: Source | None, notebook: Source | None, blank: list[ast.stmt], questions: list[str]
) -> Source | None:
    """Students hand back both forms. Return the one that is further on."""
    if not (script and notebook):
        return script or notebook
    if not _started(notebook, blank):
        return script if script.text.strip() else notebook
    if not _started(script, blank):
        return notebook
    in_script, in_notebook = (finished(s.statements[0], questions) for s in (script, notebook))
    if in_notebook.keys() > in_script.keys():
        return notebook
    if in_notebook.keys() < in_script.keys() or in_notebook == in_script:
        return script
    raise Ungradable(Status.AMBIGUOUS, f"{script.path} and {notebook.path} have different answers")


def _pick(
    sources: list[Source], stub: str, blank: list[ast.stmt], assignment: Assignment
) -> Source | None:
    questions = assignment.questions_in(stub)

    def released(source: Source) -> str:
        notebook = source.path.suffix == ".ipynb"
        return _letters(assignment.name if notebook else PurePosixPath(stub).stem)

    defining = [source for source in sources if source.defines(questions)]
    exact = [source for source in sources if source.path.name.lower() == stub.lower()]
    candidates = list(dict.fromkeys(defining + exact))
    if len(candidates) > 1:
        helpers = {each for each in candidates for other in candidates if other.imports(each)}
        preferences = (
            lambda source: _started(source, blank),
            lambda source: released(source) in _letters(source.path.name),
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
        # Under its own name too, a file called statistics.py would shadow the library.
        and path not in [each.path for each in chosen]
    }
    companions: dict[str, bytes] = {}
    unread = [source.text for source in chosen]
    while unread:
        text = unread.pop()
        modules = set(re.findall(r"\w+", text))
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
