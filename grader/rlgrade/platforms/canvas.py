"""Canvas: "Download Submissions", the gradebook's export and import, "Re-Upload Submissions"."""

import dataclasses
import gzip
import io
import json
import re
import tarfile
import textwrap
import zipfile
from collections import Counter
from collections.abc import Callable, Sequence

from rlgrade.course import Assignment
from rlgrade.intake.entries import Entry
from rlgrade.intake.unpack import is_whole_submission
from rlgrade.platforms.base import (
    Download,
    Feedback,
    Handin,
    Platform,
    Roster,
    Score,
    Target,
    Upload,
)
from rlgrade.platforms.columns import Column, current, pick, scaled
from rlgrade.platforms.names import Matched, by_group, unprefixed
from rlgrade.sheets.people import Person
from rlgrade.sheets.read import Row, Sheet, plain
from rlgrade.sheets.write import points

NAME = re.compile(
    r"(?:(?P<late_anon>LATE_)?(?P<anon>anon_[A-Za-z0-9]{5})"
    r"|(?P<name>.*?)_(?P<late>LATE_|late_)?(?P<id>\d+))"
    r"_(?:(?P<attachment>\d+)_)?(?P<file>(?(attachment).+|(?:text|link)\.html))"
)
# What Canvas adds to a name that the student has used before.
REUSED = re.compile(r"-(?:\d+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(?:\.\w+)+$)")
NOT_STUDENTS = ("", "pointspossible", "studenttest", "teststudent")
COPIED = {"SIS User ID": "sisuserid", "SIS Login ID": "sisloginid", "Section": "section"}


class Canvas(Platform):
    name = "Canvas"
    distinctive = False
    sheet_name = "canvas.csv"
    has_columns = True

    def read(
        self, entries: Sequence[Entry], folder: str, assignment: Assignment, stated: bool
    ) -> Download | None:
        students, strays = by_group(entries, NAME, "id", "anon")
        if not students or not (stated or _could_be_canvas(students, strays)):
            return None
        handins = {_handin(own): _files(own) for own in students}
        merged = [files for files in handins.values() if _several_works(files, assignment)]
        doubt = ""
        if 2 * len(merged) >= len(handins):
            first, second, *_ = merged[0]
            doubt = f"on Canvas, {first.path} and {second.path} would be one student's"
        return Download(self.name, handins, strays, doubt)

    def exported(self, sheet: Sheet) -> bool:
        own = {"sisuserid", "sisloginid"} & sheet.headings.keys() or _points_row(sheet)
        return {"id", "section"} <= sheet.headings.keys() and bool(own)

    def student_row(self, row: Row) -> Row | None:
        name = plain(row.first("student") or row.first("lastname") + row.first("firstname"))
        nameless_student = not name and row.first("id")
        return row if name not in NOT_STUDENTS or nameless_student else None

    def id_of(self, person: Person) -> str:
        return person.ids.get("id", "")

    def owners(self, handins: Sequence[Handin], roster: Roster) -> dict[Handin, list[Person]]:
        people = {self.id_of(person): [person] for person in roster.people}
        return {handin: people.get(handin.student, []) for handin in handins}

    def upload(self, scores: Sequence[Score], roster: Roster | None, target: Target) -> Upload:
        upload = Upload([])
        column = pick(_columns(roster.sheet) if roster else [], target, upload.notes)
        most = column.most if column else points(target.most)
        upload.rows += [
            ["Student", "ID", *COPIED, column.heading if column else target.title],
            ["Points Possible", "", "", "", "", most.replace(",", ".")],
        ]
        kept = []
        # A grade goes to the whole of a group, so the row of whoever handed in must come last.
        for score in sorted(scores, key=lambda score: bool(score.handin)):
            person = score.person
            named = score.handin and not score.handin.anonymous and score.handin.student
            if not (number := named or (person and self.id_of(person))):
                continue
            upload.placed.append(score)
            if current(score, column).upper() == "EX" or (score.absent and current(score, column)):
                kept.append(score.name)
                continue
            copied = [person.row.first(key) if person else "" for key in COPIED.values()]
            upload.rows.append([score.name, number, *copied, points(scaled(score, target, most))])
        if kept:
            upload.notes.append(f"Excused or graded on Canvas, and left so: {'; '.join(kept)}")
        return upload

    def reply(
        self, handin: Handin, person: Person | None, feedback: Feedback
    ) -> tuple[str, bytes] | None:
        """Canvas shows it under the name of the file that was handed in, so it takes that form."""
        form = _form_of(handin.reply)
        return (handin.reply, FORMS[form](feedback)) if form else None


def _could_be_canvas(students: list[list[Matched]], strays: list[Entry]) -> bool:
    """An id has one name, a file has one number, and an attempt has no name twice."""
    numbers = [match["attachment"] for own in students for match, _ in own if match["attachment"]]
    return (
        sum(map(len, students)) >= len(strays)
        and len(numbers) == len(set(numbers))
        and all(len({match["name"] for match, _ in own}) == 1 for own in students)
    )


def _several_works(files: Sequence[Entry], assignment: Assignment) -> bool:
    """Whether these look more like several students' submissions than like one's drafts."""
    if len(files) < 2:
        return False
    released = {*assignment.settings.files, f"{assignment.name}.ipynb"}
    names = Counter(entry.name for entry in files)
    works = [entry for entry in files if is_whole_submission(entry, assignment)]
    return len(works) > 1 and not any(names[name] == 1 for name in released)


def _handin(own: list[Matched]) -> Handin:
    last = max((match for match, _ in own), key=lambda match: int(match["attachment"] or 0))
    names = [entry.name for match, entry in own if match["attachment"] and _form_of(entry.name)]
    return Handin(
        Canvas.name,
        last["id"] or last["anon"],
        last["name"] or "",
        marked_late=bool(last["late"] or last["late_anon"]),
        anonymous=bool(last["anon"]),
        order=last["attachment"].zfill(20) if last["attachment"] else "",
        reply=min(names, key=lambda name: list(FORMS).index(_form_of(name)), default=""),
    )


def _files(own: list[Matched]) -> list[Entry]:
    """The files under the names that the student gave them, as far as that can be told."""
    entries = [unprefixed(*pair) for pair in own]
    originals = Counter(REUSED.sub("", entry.name) for entry in entries)
    files = []
    for entry in entries:
        original = REUSED.sub("", entry.name)
        renamed = original != entry.name and originals[original] == 1
        if renamed:
            files.append(dataclasses.replace(entry, name=original))
        # Data may really be called run-1.npy, and be opened by that name.
        if not renamed or original.endswith((".npy", ".npz", ".csv", ".json", ".png", ".jpg")):
            files.append(entry)
    return files


def _points_row(sheet: Sheet) -> Row | None:
    rows = (row for row in sheet.rows if plain(row.first("student", "lastname")) == NOT_STUDENTS[1])
    return next(rows, None)


def _columns(sheet: Sheet) -> list[Column]:
    worth = _points_row(sheet)
    return [
        Column(match[1], heading, worth.first(key) if worth else "")
        for key, heading in sheet.headings.items()
        if (match := re.fullmatch(r"(.*) \(\d+\)", heading))
    ]


def _as_zip(feedback: Feedback) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("feedback.html"), feedback.html)
    return packed.getvalue()


def _as_tar(feedback: Feedback) -> bytes:
    packed, page = io.BytesIO(), feedback.html.encode()
    member = tarfile.TarInfo("feedback.html")
    member.size = len(page)
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(page))
    return packed.getvalue()


def _as_notebook(feedback: Feedback) -> bytes:
    cell = {"cell_type": "raw", "id": "feedback", "metadata": {}, "source": feedback.text()}
    return json.dumps(
        {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [cell]}
    ).encode()


# By the ending of the name, best first.
FORMS: dict[str, Callable[[Feedback], bytes]] = {
    ".html": lambda feedback: feedback.html.encode(),
    ".zip": _as_zip,
    ".py": lambda feedback: textwrap.indent(feedback.text(), "# ", lambda _: True).encode(),
    ".txt": lambda feedback: feedback.text().encode(),
    ".md": lambda feedback: textwrap.indent(feedback.text(), "    ").encode(),
    ".ipynb": _as_notebook,
    ".tar": _as_tar,
    ".tar.gz": lambda feedback: gzip.compress(_as_tar(feedback), mtime=0),
    ".tgz": lambda feedback: gzip.compress(_as_tar(feedback), mtime=0),
}


def _form_of(name: str) -> str:
    return next((ending for ending in FORMS if name.lower().endswith(ending)), "")


PLATFORM = Canvas()
