"""The files that a platform takes back. Only a grade that waits for nothing goes into them."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from rlgrade.errors import UserError
from rlgrade.output.files import writing_whole
from rlgrade.output.pages import listed
from rlgrade.platforms import platforms
from rlgrade.platforms.base import Feedback, Platform, Roster, Score, Target, Upload
from rlgrade.policy.grade import Grade
from rlgrade.policy.students import ClassMember


def confirm_column(roster: Roster | None, title: str, wanted: str) -> None:
    """Raise now what `uploads` would raise of --column after a class has been graded."""
    platform = platforms().get(roster.platform if roster else "", Platform())
    if wanted and not platform.has_columns:
        names = " or ".join(each.name for each in platforms().values() if each.has_columns)
        raise UserError(f"--column needs the gradebook's export of {names} as --roster")
    platform.upload([], roster, Target(title, 1, wanted))


def uploads(
    graded: Sequence[tuple[ClassMember, Grade]], roster: Roster | None, target: Target, zeros: bool
) -> Iterator[tuple[Platform, Upload]]:
    """A sheet for each platform that a download or the roster came from."""
    layouts = {handin.layout for student, _ in graded for handin in student.handins}
    for platform in platforms().values():
        export = roster if roster and roster.platform == platform.name else None
        if not platform.sheet_name or not (export or platform.name in layouts):
            continue
        scores, waiting, marked = {}, [], []
        for student, grade in graded:
            # They may be in a group, be excused, or have sent their work by email.
            absent = grade.absent and grade.marks.override is None and not grade.marks.overrides
            if grade.final is None:
                waiting.append(student.id)
            elif absent and grade.final and not zeros:
                marked.append(student.id)
            elif zeros or not absent:
                person, handin = (
                    student.person if export else None,
                    student.handin_on(platform.name),
                )
                scores[Score(student.name or student.id, person, handin, grade.final, absent)] = (
                    student.id
                )
        upload = platform.upload(list(scores), export, target)
        unknown = [scores[score] for score in scores.keys() - set(upload.placed)]
        for cause, students in (
            ("a person or a written mark", waiting),
            (f"an id on {platform.name}", unknown),
            ("any work, though they have marks (an override would count)", marked),
        ):
            if students and upload.rows:
                left = listed(sorted(students))
                upload.notes.append(
                    f"Left out of {platform.sheet_name}, for want of {cause}: {left}"
                )
        yield platform, upload


def reply(
    student: ClassMember, roster: Roster | None, feedback: Feedback
) -> tuple[str, bytes] | None:
    """A student's file in feedback.zip, if their platform takes one."""
    for platform in platforms().values():
        if handin := student.handin_on(platform.name):
            person = student.person if roster and roster.platform == platform.name else None
            return platform.reply(handin, person, feedback)
    return None


def write_feedback_zip(path: Path, replies: Sequence[tuple[str, bytes]]) -> None:
    with writing_whole(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in dict(sorted(replies)).items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 1)
