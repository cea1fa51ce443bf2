"""Brightspace: an assignment's download, the grades' export and import, and feedback files."""

import dataclasses
import re
from collections.abc import Sequence
from datetime import UTC

from rlgrade.course import Assignment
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
from rlgrade.platforms.columns import Column, current, pick, scaled
from rlgrade.platforms.names import by_group, latest, unprefixed
from rlgrade.sheets.people import Index, Person
from rlgrade.sheets.read import Row, Sheet, plain
from rlgrade.sheets.times import read_time
from rlgrade.sheets.write import points

NAME = re.compile(
    r"(?P<head>(?P<id>\d+)-\d+ ?- (?P<name>.+?) ?- "
    r"(?P<day>(?:\w+\.? \d\d?|\d\d? \w+\.?),? \d{4}) "
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d)(?P<half>\s?[APap]\.?[Mm]\.?)?)(?: ?- (?P<file>.+))?"
)
GRADE_ITEM = re.compile(r"(.*) Points Grade(?: <.*?MaxPoints:([\d.,]+).*>)?", re.IGNORECASE)
KEYS = {"OrgDefinedId": "orgdefinedid", "Username": "username"}


class Brightspace(Platform):
    name = "Brightspace"
    numbers_students = True
    id_columns = ("orgdefinedid",)
    sheet_name = "brightspace.csv"
    has_columns = True

    def read(
        self, entries: Sequence[Entry], folder: str, assignment: Assignment, stated: bool
    ) -> Download | None:
        students, strays = by_group(entries, NAME, "id")
        handins = {}
        for own in students:
            time, files, earlier = latest([(_time(m), unprefixed(m, entry)) for m, entry in own])
            last = max((match for match, _ in own), key=_time)
            who = (self.name, last["id"], last["name"])
            handin = Handin(
                *who, submitted=time, order=time, reply=last["head"], superseded=earlier
            )
            handins[handin] = files
        strays = [entry for entry in strays if entry.name != "index.html"]
        return Download(self.name, handins, strays) if handins else None

    def exported(self, sheet: Sheet) -> bool:
        return bool({"orgdefinedid", "endoflineindicator"} & sheet.headings.keys())

    def student_row(self, row: Row) -> Row | None:
        bare = {key: row.first(key).removeprefix("#") for key in KEYS.values()}
        return dataclasses.replace(row, cells={**row.cells, **bare})

    def id_of(self, person: Person) -> str:
        return person.ids.get("userid", "")

    def owners(self, handins: Sequence[Handin], roster: Roster) -> dict[Handin, list[Person]]:
        """The export lacks the folders' numbers, unless someone adds them as a column UserId."""
        numbered = Index(roster.people, lambda person: [self.id_of(person)])
        members = Index(roster.people, lambda person: person.groups)
        # A group's folder has its name, and then that of the member who handed in.
        found = {
            handin: members.find([plain(handin.name.partition(" - ")[0])])
            or numbered.find([handin.student])
            for handin in handins
        }
        return {handin: people for handin, people in found.items() if people}

    def upload(self, scores: Sequence[Score], roster: Roster | None, target: Target) -> Upload:
        if not roster:
            need = "To upload grades to Brightspace, give the export of its grades as --roster."
            return Upload([], notes=[need])
        upload = Upload([])
        items = [GRADE_ITEM.fullmatch(heading) for heading in roster.sheet.headings.values()]
        columns = [Column(item[1], item[0], item[2] or "") for item in items if item]
        column = pick(columns, target, upload.notes)
        keys = {heading: key for heading, key in KEYS.items() if key in roster.sheet.headings}
        title = column.title if column else target.title
        upload.rows.append([*keys, f"{title} Points Grade", "End-of-Line Indicator"])
        for score in scores:
            if not score.person:
                continue
            upload.placed.append(score)
            if not (score.absent and current(score, column)):
                who = [f"#{score.person.row.first(key)}" for key in keys.values()]
                grade = scaled(score, target, column.most if column else "")
                upload.rows.append([*who, points(grade), "#"])
        return upload

    def reply(
        self, handin: Handin, person: Person | None, feedback: Feedback
    ) -> tuple[str, bytes] | None:
        return (f"{handin.reply}/feedback.html", feedback.html.encode()) if handin.reply else None


def _time(match: re.Match[str]) -> str:
    """The time in a form that sorts."""
    text = f"{match['day']} {match['hour']}:{match['minute']}{match['half'] or ''}"
    return f"{read_time(text, UTC):%Y-%m-%d %H:%M}"


PLATFORM = Brightspace()
