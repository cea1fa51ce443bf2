"""The public files that are made from secret ones."""

import contextlib
import io
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from rlgrade.author.changes import changes_bytes, find_changes
from rlgrade.author.handout import updated
from rlgrade.author.notebook import notebook_bytes, notebook_cells, notebook_name
from rlgrade.author.samples import stubs
from rlgrade.author.uncut import markers_left
from rlgrade.course import HANDOUT, Assignment, read_text
from rlgrade.course.changes import CHANGES
from rlgrade.course.modules import forgetting, import_file
from rlgrade.errors import Ungradable, UserError
from rlgrade.intake.answers import NO_ANSWER, WRITTEN
from rlgrade.judge.plugin import PUBLIC_CASES
from rlgrade.load.notebooks import read_cells, read_script
from rlgrade.load.split import source_lines, split
from rlgrade.load.work import has_work

CASE_MAKER = "public_cases.py"


def generated_names(assignment: Assignment) -> list[str]:
    cases = [PUBLIC_CASES] if (assignment.secret / CASE_MAKER).exists() else []
    changes = [CHANGES] if assignment.is_changed else []
    return [*assignment.settings.files, notebook_name(assignment), *cases, *changes]


def generated(assignment: Assignment) -> dict[str, bytes]:
    """Return what each generated file should hold."""
    blanks = stubs(assignment)
    files = {name: text.encode() for name, text in blanks.items()}
    files[notebook_name(assignment)] = notebook_bytes(notebook_cells(assignment, blanks))
    maker = assignment.secret / CASE_MAKER
    if maker.exists():
        packed = io.BytesIO()
        with forgetting(assignment.secret, assignment.public):
            np.savez_compressed(packed, **import_file(maker, assignment.public).public_cases())
        files[PUBLIC_CASES] = packed.getvalue()
    if assignment.is_changed:
        files[CHANGES] = changes_bytes(find_changes(assignment))
    # Last, since until CHANGES is written the old points in its headings are what shows a change.
    files[HANDOUT] = updated(assignment).encode()
    return files


def stale(assignment: Assignment) -> Iterator[tuple[Path, bytes]]:
    """Yield each generated file that is missing or out of date, with what it should hold."""
    for name, data in generated(assignment).items():
        path = assignment.public / name
        if not (path.exists() and _same(path, data)):
            yield path, data


def generate(assignment: Assignment, force: bool = False) -> list[Path]:
    """Write the stale files and return them. Nothing is written if that would lose any work."""
    # Before a stub is written, since assignments/ may be public.
    for name, text in stubs(assignment).items():
        for finding in markers_left(name, text, assignment.questions):
            raise UserError(f"{assignment.secret}: {finding}")
    changes = dict(stale(assignment))
    for path, data in changes.items():
        holds_work = path.suffix in (".py", ".ipynb") and path.exists()
        if not force and holds_work and _started(path, data, assignment.recorded.dropped):
            raise UserError(
                f"someone has started to fill in {path}. Move it, or overwrite it with --force."
            )
    for path, data in changes.items():
        path.write_bytes(data)
    return list(changes)


def scale_checks(assignment: Assignment) -> list[Path]:
    """Record new points that were put in the handout too, so that nothing showed them to be new."""
    # Checks that are not finished yet are for `verify` to report.
    with contextlib.suppress(UserError):
        if not assignment.is_changed and (changes := find_changes(assignment)).totals:
            path = assignment.public / CHANGES
            path.write_bytes(changes_bytes(changes))
            return [path]
    return []


def _same(path: Path, data: bytes) -> bool:
    if path.name != PUBLIC_CASES:
        return read_text(path) == data.decode()
    # The last digits differ between processors.
    with np.load(path) as old, np.load(io.BytesIO(data)) as new:
        return set(old) == set(new) and all(_close(old[name], new[name]) for name in new)


def _close(old: np.ndarray, new: np.ndarray) -> bool:
    if old.shape != new.shape or old.dtype.kind != "f":
        return np.array_equal(old, new)
    return np.allclose(old, new, rtol=1e-9, atol=1e-11, equal_nan=True)


def _started(path: Path, blank: bytes, dropped: Collection[str]) -> bool:
    """`dropped` were so when the file was written, and it may hold their reference."""
    old = path.read_bytes()
    if path.suffix == ".ipynb":
        try:
            written = [c for c in read_cells(path.name, old) if str(c.id).startswith(WRITTEN)]
            old, blank = (read_script(path.name, each, ()).code.encode() for each in (old, blank))
        except Ungradable:
            return True
        if any(cell.text != NO_ANSWER for cell in written):
            return True
    nodes, errors = split(source_lines(old))
    nodes = [node for node in nodes if getattr(node, "name", "") not in dropped]
    return bool(errors) or has_work(nodes, split(source_lines(blank))[0])
