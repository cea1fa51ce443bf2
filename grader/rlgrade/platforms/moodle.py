"""Moodle: "Download all submissions", the grading worksheet, and feedback files in a zip."""

import dataclasses
import re
from collections.abc import Sequence

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.intake.entries import Entry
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
from rlgrade.platforms.columns import scaled
from rlgrade.platforms.names import by_group, unprefixed
from rlgrade.sheets.people import Index, Person, name_forms
from rlgrade.sheets.read import Row, Sheet, plain, read_number
from rlgrade.sheets.write import points

# The number is a participant's, or a group's. Only the worksheet tells which.
NAME = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
PARTICIPANT = re.compile(r"\D+\s(\d+)")
EXTENSION = re.compile(r"Extension granted until:\s*(.+?)\s*(?: - | -$|$)", re.IGNORECASE)
# Moodle skips a row that is older than its own record, and uploading feedback makes a record.
NEWER_THAN_ANY = "Thursday, 31 December 2037, 11:59 PM"


class Moodle(Platform):
    name = "Moodle"
    numbers_students = True
    sheet_name = "moodle.csv"

    def read(
        self, entries: Sequence[Entry], folder: str, assignment: Assignment, stated: bool
    ) -> Download | None:
        students, strays = by_group(entries, NAME, "id")
        handins = {
            Handin(self.name, own[0][0]["id"], own[0][0]["name"]): [unprefixed(*p) for p in own]
            for own in students
        }
        return Download(self.name, handins, strays) if handins else None

    def exported(self, sheet: Sheet) -> bool:
        return any(PARTICIPANT.fullmatch(row.first("identifier")) for row in sheet.rows[:1])

    def student_row(self, row: Row) -> Row | None:
        number = PARTICIPANT.sub(r"\1", row.first("identifier"))
        return dataclasses.replace(row, cells={**row.cells, "identifier": number})

    def id_of(self, person: Person) -> str:
        return person.ids.get("identifier", "")

    def owners(self, handins: Sequence[Handin], roster: Roster) -> dict[Handin, list[Person]]:
        participants = Index(roster.people, lambda person: [self.id_of(person)])
        members = Index(roster.people, lambda person: [plain(person.row.first("group"))])

        def owners(handin: Handin) -> list[Person]:
            if group := members.find({plain(handin.name)} - {""}):
                # File names drop some signs, so two groups' names can come to the same.
                exact = [each for each in group if each.row.first("group") == handin.name]
                alone = len({each.row.first("group") for each in group}) == 1
                return exact or (group if alone else [])
            in_groups = "group" in roster.sheet.headings
            found = participants.find([handin.student])
            return [each for each in found if _may_be(each, handin.name, in_groups)]

        return {handin: owners(handin) for handin in handins}

    def extension(self, person: Person) -> str:
        granted = EXTENSION.search(person.row.first("status"))
        return granted[1] if granted else ""

    def upload(self, scores: Sequence[Score], roster: Roster | None, target: Target) -> Upload:
        if not roster:
            need = (
                "To upload to Moodle, give the assignment's grading worksheet as --roster. "
                "Only that tells a group's number from a student's, and the grades' scale."
            )
            return Upload([], notes=[need])
        upload = Upload([["Identifier", "Full name", "Grade", "Last modified (grade)"]])
        capped, regraded = [], False
        for score in scores:
            if not score.person:
                continue
            upload.placed.append(score)
            row = score.person.row
            graded = bool(row.first("grade").strip("-"))
            if score.absent and graded:
                continue
            most = row.first("maximumgrade")
            if most and not read_number(most):
                raise UserError(f"{row.place}, Maximum grade: {most!r} is not a number of points")
            grade, limit = scaled(score, target, most), read_number(most) or target.most
            if round(grade, 4) > limit:
                capped.append(score.name)
            regraded |= graded
            modified = row.first("lastmodifiedgrade") if graded else NEWER_THAN_ANY
            who = f"Participant {self.id_of(score.person)}"
            upload.rows.append([who, score.person.name, points(min(grade, limit)), modified])
        if capped:
            upload.notes.append(f"Moodle takes no more than its maximum, for: {'; '.join(capped)}")
        if regraded:
            upload.notes.append(
                "Upload moodle.csv before feedback.zip, or Moodle skips those who had a grade."
            )
        return upload

    def reply(
        self, handin: Handin, person: Person | None, feedback: Feedback
    ) -> tuple[str, bytes] | None:
        if not person:
            return None
        # Moodle goes by the number, and an underscore in a name would hide that.
        folder = f"Participant_{self.id_of(person)}_assignsubmission_file_"
        return f"{folder}/feedback.html", feedback.html.encode()


def _may_be(person: Person, name: str, in_groups: bool) -> bool:
    """Whether a folder with this person's number and this name is theirs, and not a group's."""
    if not plain(person.name):
        return not in_groups  # The marking is anonymous.
    theirs, folder = ({plain(word) for word in each.split()} for each in (person.name, name))
    return plain(name) in name_forms(person.name) or (bool(theirs & folder) and not in_groups)


PLATFORM = Moodle()
