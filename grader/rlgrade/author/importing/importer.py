"""Adds an imported assignment to a course, once it has been tried in a course of its own."""

import tempfile
from pathlib import Path

from rlgrade.author.archive import files_in, write_folder
from rlgrade.author.generate import generate
from rlgrade.author.importing.conversion import Conversion, identifier
from rlgrade.author.importing.reference import reference_text
from rlgrade.author.importing.trial import Trial
from rlgrade.author.start import require_absent
from rlgrade.course import Assignment, Course
from rlgrade.errors import UserError
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool


def import_notebook(
    course: Course, notebook: Path, name: str | None = None
) -> tuple[Assignment, list[str]]:
    """Return the new assignment, and what its author has to know about single cells."""
    name = identifier(name or notebook.stem)
    for part in ("assignments", "solutions"):
        require_absent(course.root / part / name)
    conversion = Conversion(notebook, name)
    if conversion.trials:
        handed_in = reference_text(conversion.cells, as_handed_in=True)
        trial = Trial([(cell.id, ways) for cell, _, ways in conversion.trials], handed_in)
        with (
            tempfile.TemporaryDirectory() as folder,
            Pool(_written(conversion, folder), Sandbox("if possible"), 1) as pool,
        ):
            findings = pool.run(trial)
        if findings is None:
            raise UserError(f"{notebook}: one of its tests ended the process that ran it")
        conversion.settle(findings)
    with tempfile.TemporaryDirectory() as folder:
        generate(_written(conversion, folder))
        is_new = not (course.root / "solutions").exists()
        write_folder(course.root, files_in(Path(folder)))
    if is_new:
        (course.root / "solutions").chmod(0o700)
    return course.assignment(name), conversion.notes


def _written(conversion: Conversion, folder: str) -> Assignment:
    write_folder(Path(folder), conversion.files())
    return Course(Path(folder)).assignment(conversion.name)
