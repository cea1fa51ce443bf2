"""GitHub Classroom: the folder of `gh classroom clone student-repos`, and the roster."""

import os
from collections.abc import Sequence

from rlgrade.course import Assignment
from rlgrade.intake.entries import Entry
from rlgrade.platforms.base import Download, Handin, Platform, Roster, Score, Target, Upload
from rlgrade.sheets.people import Index, Person, folded
from rlgrade.sheets.read import Sheet, plain
from rlgrade.sheets.write import points


class Classroom(Platform):
    name = "GitHub Classroom"
    distinctive = False
    id_columns = ("githubusername", "rosteridentifier")
    sheet_name = "classroom.csv"

    def read(
        self, entries: Sequence[Entry], folder: str, assignment: Assignment, stated: bool
    ) -> Download | None:
        """A repository is called after the assignment there, and then a login or a team."""
        names = [entry.name for entry in entries if entry.kind == "folder"]
        shared = os.path.commonprefix(names).rpartition("-")[0]  # noqa: RUF071
        titles = [folder.removesuffix("-submissions")] if folder.endswith("-submissions") else []
        # A lone folder may be the one that holds them.
        if len(names) > 1 or not (names and names[0].endswith("-submissions")):
            titles += [shared] if stated else []
            titles += [assignment.name] if shared == assignment.name and len(names) > 1 else []
        for title in titles:
            prefix = f"{title}-"
            repositories = {name for name in names if name.startswith(prefix)}
            if 2 * len(repositories) > len(names):
                handins = {
                    Handin(self.name, entry.name.removeprefix(prefix)): [entry]
                    for entry in entries
                    if entry.name in repositories
                }
                strays = [entry for entry in entries if entry.name not in repositories]
                return Download(self.name, handins, strays)
        return None

    def exported(self, sheet: Sheet) -> bool:
        return "githubusername" in sheet.headings

    def id_of(self, person: Person) -> str:
        return person.ids.get("githubusername", "")

    def owners(self, handins: Sequence[Handin], roster: Roster) -> dict[Handin, list[Person]]:
        logins = Index(roster.people, lambda person: [folded(self.id_of(person))])
        members = Index(roster.people, lambda person: person.groups)
        return {
            handin: logins.find([folded(handin.student)]) or members.find([plain(handin.student)])
            for handin in handins
        }

    def upload(self, scores: Sequence[Score], roster: Roster | None, target: Target) -> Upload:
        """Classroom imports no grades. These go by the roster's identifier, for another system."""
        if not roster:
            return Upload([])
        upload = Upload([["identifier", "github_username", "name", "grade"]])
        for score in scores:
            if person := score.person:
                who = [person.row.first("identifier", "rosteridentifier"), self.id_of(person)]
                upload.rows.append([*who, person.name, points(score.points)])
                upload.placed.append(score)
        return upload


PLATFORM = Classroom()
