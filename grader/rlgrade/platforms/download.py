"""Works out the layout of a download, and who handed in what."""

import contextlib
import dataclasses
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.errors import Ungradable, UserError
from rlgrade.intake.entries import READ_ERRORS, Entry, archive_entries, disk_entry
from rlgrade.intake.unpack import LITTER, could_hold_code, own_entries
from rlgrade.platforms import platforms
from rlgrade.platforms.base import PLAIN, Download, Handin
from rlgrade.sheets.read import plain

SUFFIX = re.compile(r"(\.py\.txt|\.ipynb\.(json|txt)|\.tar\.gz|\.[^.]*)$", re.IGNORECASE)
# What an instructor keeps beside the submissions.
PAPERWORK = re.compile(
    r"(readme|index)\.(txt|html)|.*\.(csv|tsv|xlsx?|ods|toml|ya?ml|md|log)", re.I
)
HIDDEN_LITTER = re.compile(r"\._.*|\.(DS_Store|git.*|ipynb_checkpoints|\w+_cache|venv|~lock.*)")
MAX_WRAPPERS = 4


def layout_named(text: str) -> str:
    """The layout that --layout means."""
    names = [PLAIN, *platforms()]
    for name in names:
        if plain(text) in (plain(name), *map(plain, name.split())):
            return name
    raise UserError(f"there is no layout {text}. There are: {', '.join(names)}")


def read_download(
    submissions: Path,
    assignment: Assignment,
    stack: contextlib.ExitStack,
    skip: Collection[Path],
    layout: str = "",
) -> Download:
    """Read a folder, a zip or one file, less the paths in `skip`. `stack` keeps a zip open."""
    root = disk_entry(submissions.resolve(), {path.resolve() for path in skip})
    try:
        download = _download(root, assignment, stack, layout)
    except (*READ_ERRORS, Ungradable) as error:
        raise UserError(f"{submissions} cannot be read: {error}") from error
    if not download.handins:
        raise UserError(f"{submissions} holds no submissions")
    if layout and download.layout != layout:
        raise UserError(f"nothing in {submissions} is named as in a download from {layout}")
    return download


def _recognise(
    entries: Sequence[Entry], folder: str, assignment: Assignment, layout: str
) -> Download | None:
    """Read the entries as a platform's download, and any beside it as students' own files."""
    for platform in platforms().values():
        fits = layout in ("", platform.name)
        if fits and (found := platform.read(entries, folder, assignment, bool(layout))):
            added = _plain(found.strays, assignment.provided)
            handins = {**found.handins, **added.handins}
            return dataclasses.replace(found, handins=handins, strays=added.strays)
    return None


def _download(
    root: Entry, assignment: Assignment, stack: contextlib.ExitStack, layout: str
) -> Download:
    def alone() -> Download:
        """One student's file or folder, which may have been taken from a platform's download."""
        return _recognise([root], "", assignment, layout) or _plain([root])

    if root.kind != "folder" and not _is_zip(root):
        return alone()
    top = entries = _inside(root, stack)
    folder, passed = root, list[Entry]()
    # A platform's download is known by its names, so it is safe to look for it inside wrappers.
    for _ in range(MAX_WRAPPERS):
        if found := _recognise(entries, folder.name.removesuffix(".zip"), assignment, layout):
            return dataclasses.replace(found, strays=[*passed, *found.strays])
        if not (wrapper := _wrapper(entries)):
            break
        passed += [each for each in entries if each is not wrapper and _is_paperwork(each)]
        try:
            folder, entries = wrapper, _inside(wrapper, stack)
        except (*READ_ERRORS, Ungradable):
            break

    if _is_one_submission(top, assignment):
        return alone()
    # Zipping a folder puts the folder in the zip. On disk, a lone folder is a class of one.
    if len(top) == 1 and top[0].kind == "folder" and _is_zip(root):
        inner = _inside(top[0], stack)
        if inner and not _is_one_submission(inner, assignment):
            top = inner
        elif top[0].name == assignment.name:
            return alone()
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
        own = entry.name in released or entry.name.removesuffix(".py") in modules
        return not own and could_hold_code(entry)

    return bool(stubs) and not any(map(could_be_a_student, own_entries(entries)))


def _plain(entries: Sequence[Entry], provided: Collection[str] = ()) -> Download:
    """Each folder, archive or loose file is a student's, and is named after them."""
    own: dict[str, list[Entry]] = defaultdict(list)
    unowned = []
    for entry in entries:
        hidden = entry.kind == "file" and entry.name.startswith(".") and not could_hold_code(entry)
        if hidden or entry.name in provided or entry.kind == "escape" or _is_paperwork(entry):
            unowned.append(entry)
        else:
            own[_owner(entry)].append(entry)
    strays: list[Entry] = []
    for entry in unowned:
        # ada.md beside ada.py holds Ada's written answers.
        answers = entry.name.lower().endswith(".md") and _owner(entry) in own
        (own[_owner(entry)] if answers else strays).append(entry)
    return Download(PLAIN, {Handin(PLAIN, name): found for name, found in own.items()}, strays)


def _owner(entry: Entry) -> str:
    return entry.name if entry.kind == "folder" else SUFFIX.sub("", entry.name) or entry.name
