"""Works out who handed in what."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.errors import Ungradable, UserError
from rlgrade.intake.entries import READ_ERRORS, Entry, archive_entries, disk_entry
from rlgrade.intake.unpack import LITTER, own_entries
from rlgrade.platforms.layouts import Download, Handin, Layout, peek, recognise

SUFFIX = re.compile(r"(\.py\.txt|\.ipynb\.(json|txt)|\.tar\.gz|\.[^.]*)$", re.IGNORECASE)
# What an instructor keeps beside the submissions.
PAPERWORK = re.compile(
    r"(readme|index)\.(txt|html)|.*\.(csv|tsv|xlsx?|ods|toml|ya?ml|md|log)", re.I
)
HIDDEN_LITTER = re.compile(r"\._.*|\.(DS_Store|git.*|ipynb_checkpoints|\w+_cache|venv|~lock.*)")
MAX_WRAPPERS = 4


def find_handins(
    submissions: Path, assignment: Assignment, stack: contextlib.ExitStack, skip: Collection[Path]
) -> Download:
    """Read a folder, a zip or one file, less the paths in `skip`. `stack` keeps a zip open."""
    root = disk_entry(submissions.resolve(), {path.resolve() for path in skip})
    try:
        download = _download(root, assignment, stack)
    except (*READ_ERRORS, Ungradable) as error:
        raise UserError(f"{submissions} cannot be read: {error}") from error
    if not download.handins:
        raise UserError(f"{submissions} holds no submissions")
    return download


def _download(root: Entry, assignment: Assignment, stack: contextlib.ExitStack) -> Download:
    if root.kind != "folder" and not _is_zip(root):
        return _plain([root])
    top = entries = _inside(root, stack)
    folder, passed = root, list[Entry]()
    # A platform's download is known by its names, so it is safe to look for it inside wrappers.
    for _ in range(MAX_WRAPPERS):
        if found := recognise(entries, assignment.name, folder.name):
            added = _plain(found.strays, assignment.provided)
            return Download(found.layout, found.handins + added.handins, (*passed, *added.strays))
        if not (wrapper := _wrapper(entries)):
            break
        passed += [each for each in entries if each is not wrapper and _is_paperwork(each)]
        try:
            folder, entries = wrapper, _inside(wrapper, stack)
        except (*READ_ERRORS, Ungradable):
            break

    if _is_one_submission(top, assignment):
        return _plain([root])
    # Zipping a folder puts the folder in the zip. On disk, a lone folder is a class of one.
    if len(top) == 1 and top[0].kind == "folder" and _is_zip(root):
        inner = _inside(top[0], stack)
        if inner and not _is_one_submission(inner, assignment):
            top = inner
        elif top[0].name == assignment.name:
            return _plain([root])
    return _plain(top, assignment.provided)


def _is_zip(entry: Entry) -> bool:
    return entry.kind == "file" and entry.name.lower().endswith(".zip")


def _is_paperwork(entry: Entry) -> bool:
    return entry.kind == "file" and PAPERWORK.fullmatch(entry.name) is not None


def _inside(entry: Entry, stack: contextlib.ExitStack) -> list[Entry]:
    entries = archive_entries(entry, stack) if _is_zip(entry) else entry.children()
    return [e for e in entries if e.name not in LITTER and not HIDDEN_LITTER.fullmatch(e.name)]


def _wrapper(entries: Sequence[Entry]) -> Entry | None:
    """The one entry in which a download could lie: a lone one, or an nbgrader course's."""
    names = {entry.name: entry for entry in entries if not _is_paperwork(entry)}
    if "submitted" in names and names.keys() & {"source", "release", "nbgrader_config.py"}:
        return names["submitted"]
    lone = next(iter(names.values())) if len(names) == 1 else None
    return lone if lone and (lone.kind == "folder" or _is_zip(lone)) else None


def _is_one_submission(entries: list[Entry], assignment: Assignment) -> bool:
    """Whether these are a stub's file and what goes with it, with nobody else's work beside."""
    released = {path.name for path in assignment.public.iterdir()}
    graded = {*assignment.settings.files, f"{assignment.name}.ipynb"}
    stubs = [entry for entry in entries if entry.name in graded and entry.kind == "file"]
    code = "\n".join(stub.text() for stub in stubs)
    imports = re.findall(r"^[ \t]*(?:from|import)\s.*", code, re.MULTILINE)
    modules = set(re.findall(r"\w+", " ".join(imports)))

    def could_be_a_student(entry: Entry) -> bool:
        if entry.name in released or entry.name.removesuffix(".py") in modules:
            return False
        if entry.kind == "folder":
            return any(map(_could_hold_code, own_entries(peek(entry))))
        return _could_hold_code(entry)

    return bool(stubs) and not any(map(could_be_a_student, own_entries(entries)))


def _could_hold_code(entry: Entry) -> bool:
    code = entry.name.lower().endswith((".py", ".py.txt", ".ipynb"))
    return code or entry.is_archive or entry.kind != "file"


def _plain(entries: Sequence[Entry], provided: Collection[str] = ()) -> Download:
    """Each folder, archive or loose file is a student's, and is named after them."""
    own: dict[str, list[Entry]] = defaultdict(list)
    strays = []
    for entry in entries:
        hidden_file = entry.kind == "file" and entry.name.startswith(".")
        unowned = entry.name in provided or entry.kind == "escape" or _is_paperwork(entry)
        if unowned or (hidden_file and not _could_hold_code(entry)):
            strays.append(entry)
        else:
            stem = entry.name if entry.kind == "folder" else SUFFIX.sub("", entry.name)
            own[stem or entry.name].append(entry)
    handins = tuple(Handin(student, tuple(found)) for student, found in own.items())
    return Download(Layout.PLAIN, handins, tuple(strays))
