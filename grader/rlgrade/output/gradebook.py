"""Writes the sheets that hold the whole class."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rlgrade.output.folder import MARKS
from rlgrade.output.roll import Roll
from rlgrade.output.sheets import blank_marks_sheet, grades_sheet
from rlgrade.output.uploads import uploads
from rlgrade.platforms import platforms
from rlgrade.platforms.base import Target
from rlgrade.policy.grade import Grade
from rlgrade.sheets.write import csv_bytes


@dataclass
class Written:
    # What each file beyond grades.csv is for, by its name.
    purposes: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def write_sheets(roll: Roll, grades: Sequence[Grade]) -> Written:
    """`grades` are those of the roll's students, in their order."""
    folder, written = roll.folder, Written()
    sheets = {"grades.csv": grades_sheet(grades)}
    target = Target(roll.assignment.title, grades[0].max, folder.state.column)
    graded = list(zip(roll.students, grades, strict=True))
    for platform, upload in uploads(graded, roll.inputs.roster, target, folder.state.zeros):
        written.notes += upload.notes
        if upload.rows:
            sheets[platform.sheet_name] = csv_bytes(upload.rows)
            written.purposes[platform.sheet_name] = f"the grades, for {platform.name}"
    for name, data in sheets.items():
        if kept := folder.write_sheet(name, data):
            written.notes.append(
                f"{name} had been edited, and is kept as {kept}. Marks go in {MARKS}."
            )
    # An upload that is no longer written must not be taken for today's.
    for name in {each.sheet_name for each in platforms().values()} & folder.state.sheets.keys():
        if name not in sheets and (path := folder.path / name).exists():
            outdated = path.replace(path.with_stem(f"{path.stem}-outdated"))
            written.notes.append(f"{name} is not written any more. The last one is {outdated}.")

    if "marks" not in folder.state.inputs:
        written.purposes[MARKS] = "yours to edit: written marks, comments, overrides and extensions"
        if not folder.edited(MARKS):
            folder.write_sheet(MARKS, blank_marks_sheet(roll.students, roll.assignment))
    return written
