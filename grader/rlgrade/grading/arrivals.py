"""Adds a download to the output folder."""

import contextlib
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.output.attempts import Attempts
from rlgrade.output.folder import OWN_FOLDERS, OutFolder, file_stems
from rlgrade.output.inputs import Inputs
from rlgrade.output.pages import listed
from rlgrade.platforms.base import PLAIN, Download
from rlgrade.platforms.download import read_download
from rlgrade.policy.students import NAMESAKES, ClassMember, enrol


def take_in(
    submissions: Path, folder: OutFolder, assignment: Assignment, inputs: Inputs, latest: bool
) -> list[str]:
    """Keep each attempt that is new, or with `latest` each that differs. Return remarks."""
    _confirm_apart(submissions, folder.path)
    attempts = Attempts(folder.path)
    with contextlib.ExitStack() as archives:
        skip = [folder.path, *inputs.paths]
        download = read_download(submissions, assignment, archives, skip, inputs.layout)
        if download.doubt and not inputs.layout and folder.state.layout == PLAIN:
            download = read_download(submissions, assignment, archives, skip, PLAIN)
        students = enrol([*attempts.runs(), list(download.handins)], inputs.roster)
        if not inputs.layout:
            _confirm_layout(download, students, inputs, download.layout == folder.state.layout)

        stems = file_stems([student.id for student in students])
        outcomes: dict[str, list[str]] = {"newer": [], "older": [], "": []}
        for student in students:
            new = {
                each: download.handins[each] for each in student.handins if each in download.handins
            }
            outcome = attempts.add(stems[student.id], student.handins, new, submissions, latest)
            outcomes[outcome].append(student.id)

    if download.layout != PLAIN or not folder.state.layout or inputs.layout:
        folder.state.layout = download.layout
    folder.state.strays = sorted({*folder.state.strays, *(e.path for e in download.strays)})
    kind = "a file or folder for each student" if download.layout == PLAIN else download.layout
    notes = [f"Layout of {submissions}: {kind}."]
    if outcomes["newer"]:
        notes.append(f"Handed in a newer attempt: {listed(outcomes['newer'])}")
    if outcomes["older"]:
        notes.append(
            f"These had been replaced by another attempt, which still counts: "
            f"{listed(outcomes['older'])}. To go back to them, add --latest."
        )
    return notes


def _confirm_apart(submissions: Path, out: Path) -> None:
    handed_in, written = submissions.resolve(), out.resolve()
    inside = any(handed_in.is_relative_to(written / name) for name in OWN_FOLDERS)
    if inside or handed_in in (written, written / "feedback.zip"):
        raise UserError(f"the results would mix with the submissions in {out}. Use another --out.")


def _confirm_layout(
    download: Download, students: list[ClassMember], inputs: Inputs, as_before: bool
) -> None:
    """Refuse a guess at the layout that little supports, or that the roster contradicts."""
    if download.layout == PLAIN or as_before:
        return
    named = {each for each in download.handins if each.layout != PLAIN and not each.anonymous}
    known = (each for each in students if each.person or each.doubt == NAMESAKES)
    matched = any(named & set(student.handins) for student in known)
    doubt = download.doubt
    if matched and inputs.roster and inputs.roster.platform == download.layout:
        doubt = ""
    elif inputs.roster and len(named) > 1 and not matched:
        doubt = "read so, none of them is by anyone on the roster"
    if doubt:
        raise UserError(
            f"the submissions are named as by {download.layout}, but {doubt}. Say which layout "
            f"it is: --layout {download.layout.split()[-1].lower()}, or --layout plain if each "
            "file or folder is one student's."
        )
