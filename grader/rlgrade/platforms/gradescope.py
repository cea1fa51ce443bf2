"""Gradescope: "Export Submissions". Its roster is an ordinary one."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.intake.entries import Entry
from rlgrade.platforms.base import Download, Handin, Platform

METADATA = "submission_metadata.yml"


class Gradescope(Platform):
    name = "Gradescope"

    def read(
        self, entries: Sequence[Entry], folder: str, assignment: Assignment, stated: bool
    ) -> Download | None:
        folders = {entry.name: entry for entry in entries}
        if not (metadata := folders.pop(METADATA, None)):
            return None
        submitters = _submitters(metadata)
        attempts = defaultdict(list)
        for own, time, (sid, name, email) in submitters:
            handin = Handin(self.name, sid or email or name or own, name, email, time, order=time)
            found = [folders[own]] if own in folders else []
            attempts[email.lower() or sid or own + name].append((handin, found))
        handins = {}
        for *earlier, (handin, found) in attempts.values():
            superseded = tuple(entry.path for _, files in earlier for entry in files)
            handins[dataclasses.replace(handin, superseded=superseded)] = found
        used = {own for own, _, _ in submitters}
        strays = [entry for name, entry in folders.items() if name not in used]
        return Download(self.name, handins, strays)


def _submitters(metadata: Entry) -> list[tuple[str, str, list[str]]]:
    """The folder, time, and id, name and email of each submitter, oldest first."""
    import yaml

    # These loaders leave every value as text, so that the id 0123 is not read as octal.
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    found = []
    try:
        with metadata.open() as file:
            submissions = yaml.load(b"".join(_without_results(file)), loader)
        for folder, facts in submissions.items():
            for person in facts[":submitters"]:
                who = [person.get(key, "").strip() for key in (":sid", ":name", ":email")]
                found.append((folder, facts.get(":created_at", "").strip(), who))
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise UserError(f"{metadata.path} is not as Gradescope exports it: {error}") from error
    return sorted(found, key=lambda each: (each[1], len(each[0]), each[0]))


def _without_results(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Gradescope's own results for each attempt are most of its file, and are slow to parse."""
    skipping = False
    for line in lines:
        if line.startswith((b"submission_", b"  :")):
            skipping = line.startswith((b"  :results:", b"  :history:"))
        if not skipping:
            yield line


PLATFORM = Gradescope()
