"""Writes the files that hold the whole class."""

from collections.abc import Sequence

from rlgrade.course import Assignment
from rlgrade.output.digest import Line
from rlgrade.output.folder import MARKS, OutFolder
from rlgrade.output.pages import listed
from rlgrade.output.sheets import blank_marks_sheet, grades_sheet
from rlgrade.output.uploads import uploads, write_feedback_zip
from rlgrade.platforms.layouts import Layout


def write_gradebooks(
    folder: OutFolder,
    assignment: Assignment,
    layout: Layout,
    lines: Sequence[Line],
    notes: list[str],
) -> dict[str, str]:
    """Return what each file beyond grades.csv is for, by its name. Remarks go in `notes`."""
    sheets = {"grades.csv": grades_sheet([line.grade for line in lines])}
    purposes = {}
    for upload in uploads([(line.student, line.grade) for line in lines], layout, assignment.title):
        sheets[upload.name] = upload.data
        purposes[upload.name] = f"the grades, to import into {upload.platform}"
        if upload.left_out:
            notes.append(
                f"Left out of {upload.name}, for want of a score, a written mark or an id on "
                f"{upload.platform}: {listed(upload.left_out)}"
            )
    for name, data in sheets.items():
        if kept := folder.write_sheet(name, data):
            notes.append(f"{name} had been edited, and is kept as {kept}. Marks go in {MARKS}.")

    replies = [
        (line.student.handin.reply, folder.feedback_path(line.stem))
        for line in lines
        if line.student.handin and line.student.handin.reply
    ]
    if replies:
        write_feedback_zip(folder.path / "feedback.zip", replies)
        purposes["feedback.zip"] = f"the feedback pages, to upload to {layout}"

    if "marks" not in folder.state.inputs:
        purposes[MARKS] = "yours to edit: written marks, comments, overrides and extensions"
        if not folder.edited(MARKS):
            students = [line.student for line in lines]
            folder.write_sheet(MARKS, blank_marks_sheet(students, assignment))
    return purposes
