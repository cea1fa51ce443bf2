"""How each learning platform names the files of its bulk download."""

import dataclasses
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from rlgrade.errors import UserError
from rlgrade.intake.entries import Entry

CANVAS = re.compile(
    r"(?P<name>.*?)_(?:(?P<late>LATE|late)_)?(?P<id>\d+)_"
    r"(?:(?P<attachment>\d+)_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)
MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
BLACKBOARD = re.compile(
    r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
GRADESCOPE_METADATA = "submission_metadata.yml"
NBGRADER_STAMP = "timestamp.txt"


class Layout(StrEnum):
    PLAIN = "plain"
    CANVAS = "Canvas"
    MOODLE = "Moodle"
    BLACKBOARD = "Blackboard"
    GRADESCOPE = "Gradescope"
    NBGRADER = "nbgrader"


@dataclass(frozen=True)
class Handin:
    """What one student handed in."""

    student: str
    entries: tuple[Entry, ...]
    name: str = ""
    email: str = ""
    # As the platform wrote it. It is read only if there is a deadline.
    submitted: str = ""
    marked_late: bool = False
    # `student` is the number by which Canvas or Moodle imports a grade.
    numbered: bool = False
    superseded: tuple[Entry, ...] = ()
    # The path by which the platform knows a file of feedback as this student's.
    reply: str = ""


@dataclass(frozen=True)
class Download:
    layout: Layout
    handins: tuple[Handin, ...]
    # Entries that belong to no student.
    strays: tuple[Entry, ...] = ()


Matched = tuple[re.Match[str], Entry]


def recognise(entries: Sequence[Entry], assignment: str, folder: str) -> Download | None:
    """Read the entries of `folder` as a platform's download, if they are one."""
    return (
        _gradescope(entries)
        or _by_pattern(entries, Layout.MOODLE, MOODLE, _moodle)
        or _by_pattern(entries, Layout.BLACKBOARD, BLACKBOARD, _blackboard)
        or _by_pattern(entries, Layout.CANVAS, CANVAS, _canvas)
        or _nbgrader(entries, assignment, folder)
    )


def _by_pattern(
    entries: Sequence[Entry],
    layout: Layout,
    pattern: re.Pattern[str],
    read: Callable[[list[Matched]], list[Handin]],
) -> Download | None:
    matches = [(pattern.fullmatch(entry.name), entry) for entry in entries]
    matched = [(match, entry) for match, entry in matches if match]
    strays = tuple(entry for match, entry in matches if not match)
    # Only Canvas's pattern is loose enough to fit a file by chance.
    if not matched or (layout == Layout.CANVAS and len(matched) < len(strays)):
        return None
    handins = read(matched)
    return Download(layout, tuple(handins), strays) if handins else None


def _grouped(matched: Iterable[Matched], by: str) -> dict[str, list[Matched]]:
    groups = defaultdict(list)
    for match, entry in matched:
        groups[match[by]].append((match, entry))
    return groups


def _unprefixed(match: re.Match[str], entry: Entry) -> Entry:
    """The entry under the name that the student gave it, by which their code imports it."""
    return dataclasses.replace(entry, name=match["file"] or entry.name)


def _canvas(matched: list[Matched]) -> list[Handin]:
    handins = []
    for student, own in _grouped(matched, "id").items():
        if len({match["name"] for match, _ in own}) > 1:
            # Not ids, then, but something like the year in ada_2027_01_final.py.
            return []
        own.sort(key=lambda pair: int(pair[0]["attachment"] or 0))
        latest = {}
        for match, entry in own:
            # Canvas renames a file that is handed in again to name-1.py, name-2.py...
            name = re.sub(r"-\d+((?:\.\w+)+)$", r"\1", match["file"] or match["typed"])
            latest[name] = dataclasses.replace(entry, name=name)
        kept = {entry.path for entry in latest.values()}
        last = own[-1][0]
        reply = f"{last['name']}_{student}_{last['attachment']}_feedback.html"
        handins.append(
            Handin(
                student,
                tuple(latest.values()),
                last["name"],
                marked_late=bool(last["late"]),
                numbered=True,
                superseded=tuple(entry for _, entry in own if entry.path not in kept),
                reply=reply if last["attachment"] else "",
            )
        )
    return handins


def _moodle(matched: list[Matched]) -> list[Handin]:
    return [
        Handin(
            student,
            tuple(_unprefixed(*pair) for pair in own),
            own[0][0]["name"],
            numbered=True,
            # Moodle goes by the number, and an underscore in a name would hide that.
            reply=f"Participant_{student}_assignsubmission_file_/feedback.html",
        )
        for student, own in _grouped(matched, "id").items()
    ]


def _blackboard(matched: list[Matched]) -> list[Handin]:
    """The title and the username may both hold underscores. The receipt tells them apart."""
    groups = _grouped(matched, "head")
    title = os.path.commonprefix(list(groups)).rpartition("_")[0]  # noqa: RUF071
    handins = []
    for head, own in groups.items():
        last = max(match["time"] for match, _ in own)
        latest = [(match, entry) for match, entry in own if match["time"] == last]
        receipt = "".join(entry.text() for match, entry in latest if not match["file"])
        name, student = "", head.removeprefix(f"{title}_")
        signed = re.match(r"[^:\n]*:\s*(.*) \((.+)\)", receipt)
        if signed and head.endswith(f"_{signed[2]}"):
            name, student = signed[1], signed[2]
        handins.append(
            Handin(
                student,
                tuple(_unprefixed(*pair) for pair in latest),
                name,
                submitted=f"{last[:10]} {last[11:].replace('-', ':')}",
                superseded=tuple(entry for match, entry in own if match["time"] != last),
            )
        )
    return handins


def _gradescope(entries: Sequence[Entry]) -> Download | None:
    folders = {entry.name: entry for entry in entries}
    if not (metadata := folders.pop(GRADESCOPE_METADATA, None)):
        return None
    attempts = defaultdict(list)
    used = set()
    for folder, time, (sid, name, email) in _gradescope_submitters(metadata):
        found = (folders[folder],) if folder in folders else ()
        handin = Handin(sid or email or name or folder, found, name, email, time)
        attempts[email.lower() or sid or folder + name].append(handin)
        used.add(folder)
    handins = []
    for *earlier, last in attempts.values():
        superseded = tuple(entry for handin in earlier for entry in handin.entries)
        handins.append(dataclasses.replace(last, superseded=superseded))
    strays = tuple(entry for name, entry in folders.items() if name not in used)
    return Download(Layout.GRADESCOPE, tuple(handins), strays)


def _gradescope_submitters(metadata: Entry) -> list[tuple[str, str, list[str]]]:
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


def _nbgrader(entries: Sequence[Entry], assignment: str, folder: str) -> Download | None:
    work: dict[str, list[Entry]] = {}
    for student in entries:
        if student.kind == "folder":
            own = [each for each in peek(student) if each.name.lower() == assignment.lower()]
            work[student.name] = own
    stamps = {
        student: child
        for student, own in work.items()
        for entry in own
        for child in peek(entry)
        if child.name == NBGRADER_STAMP and child.kind == "file"
    }
    if not any(work.values()) or (folder != "submitted" and 2 * len(stamps) <= len(work)):
        return None
    handins = [
        Handin(student, tuple(own), submitted=stamps[student].text() if student in stamps else "")
        for student, own in work.items()
    ]
    strays = tuple(entry for entry in entries if entry.kind != "folder")
    return Download(Layout.NBGRADER, tuple(handins), strays)


def peek(entry: Entry) -> list[Entry]:
    """Its children, if they can be listed. If not, that is reported when it is graded."""
    try:
        return entry.children()
    except OSError:
        return []
