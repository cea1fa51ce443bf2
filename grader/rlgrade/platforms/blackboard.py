"""Blackboard: "Assignment File Download". Its gradebook's export is an ordinary roster."""

import os
import re
from collections.abc import Sequence

from rlgrade.course import Assignment
from rlgrade.intake.entries import Entry
from rlgrade.platforms.base import Download, Handin, Platform
from rlgrade.platforms.names import by_group, latest, unprefixed

NAME = re.compile(
    r"(?P<head>.+?_.+?)_attempt_(?P<day>\d{4}-\d\d-\d\d)-(?P<time>\d\d-\d\d-\d\d)"
    r"(?:_(?P<file>.+)|\.txt)"
)


class Blackboard(Platform):
    name = "Blackboard"

    def read(
        self, entries: Sequence[Entry], folder: str, assignment: Assignment, stated: bool
    ) -> Download | None:
        """The title and the username may both hold underscores. The receipt tells them apart."""
        students, strays = by_group(entries, NAME, "head")
        heads = [own[0][0]["head"] for own in students]
        title = os.path.commonprefix(heads).rpartition("_")[0]  # noqa: RUF071
        handins = {}
        for head, own in zip(heads, students, strict=True):
            receipt = next((entry.text() for match, entry in own if not match["file"]), "")
            name, student = "", head.removeprefix(f"{title}_")
            signed = re.match(r"[^:\n]*:\s*(.*) \((.+)\)", receipt)
            if signed and head.endswith(f"_{signed[2]}"):
                name, student = signed[1], signed[2]
            time, files, earlier = latest(
                [(f"{m['day']} {m['time'].replace('-', ':')}", unprefixed(m, e)) for m, e in own]
            )
            handin = Handin(
                self.name, student, name, submitted=time, order=time, superseded=earlier
            )
            handins[handin] = files
        return Download(self.name, handins, strays) if handins else None


PLATFORM = Blackboard()
