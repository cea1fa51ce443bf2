"""Who is in the class: everyone who has ever handed in, matched with everyone on the roster."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rlgrade.platforms import platforms
from rlgrade.platforms.base import PLAIN, Handin, Roster
from rlgrade.policy.matching import Matching
from rlgrade.sheets.people import Index, Person, folded, loose_ids, name_forms

RENAME = "If it is a student's, --remove it, name the file for their id, and grade that"
NAMESAKES = f"the roster cannot tell whose this is, among namesakes. {RENAME}"


@dataclass(frozen=True, eq=False)
class ClassMember:
    id: str
    name: str
    # Oldest first.
    handins: tuple[Handin, ...]
    person: Person | None
    # Why a person should look at who this is.
    doubt: str = ""

    @property
    def handin(self) -> Handin | None:
        return self.handins[-1] if self.handins else None

    def handin_on(self, platform: str) -> Handin | None:
        return next((each for each in reversed(self.handins) if each.layout == platform), None)


@dataclass(eq=False)
class _Author:
    """The handins of one student, before they have an id."""

    handins: list[Handin]
    person: Person | None = None


def enrol(runs: Sequence[Sequence[Handin]], roster: Roster | None) -> list[ClassMember]:
    """Return the students, by id. `runs` are the handins that each run brought, oldest first."""
    position = {handin: index for index, handin in enumerate(h for run in runs for h in run)}
    batches = _batches(runs)
    matching = Matching([own[-1] for batch in batches for own in batch], roster)
    authors = _authors(batches, matching)
    platform = next((handin.layout for handin in position if handin.layout != PLAIN), PLAIN)

    students = []
    for author in sorted(authors, key=lambda author: not author.person):
        handins, person = sorted(author.handins, key=position.__getitem__), author.person
        first = _naming(handins)
        doubt = handins[-1].doubt
        if not person and matching.undecided & set(handins):
            doubt = NAMESAKES
        elif roster and not person and not first.anonymous:
            doubt = f"matches nobody on the roster. {RENAME}"
        elif not person and first.layout != platform and first.layout == PLAIN:
            doubt = f"matches nobody who handed in through {platform}. {RENAME}"
        own = _exported_id(person, roster, platform) or first.student
        students.append(
            ClassMember(own, (person and person.name) or first.name, (*handins,), person, doubt)
        )

    present = {author.person for author in authors}
    # Under anonymous grading, nobody can tell who is absent.
    if roster and not any(_naming(author.handins).anonymous for author in authors):
        absent = [person for person in roster.people if person not in present]
        known = sum(author.person is not None for author in authors)
        students[known:known] = [
            ClassMember(
                _exported_id(person, roster, platform) or matching.id_of(person, platform),
                person.name,
                (),
                person,
                matching.doubts.get(person, ""),
            )
            for person in absent
        ]
    return sorted(_distinct(students), key=lambda student: student.id)


def _batches(runs: Sequence[Sequence[Handin]]) -> list[list[list[Handin]]]:
    """Gather the handins under each name into batches, within which each name is another person.

    A platform's are one batch. Files named by hand are one for each run that first brought them.
    """
    named: dict[tuple[str, str, str], list[Handin]] = {}
    # The same files may have come under anonymous grading, and again with their owner's name.
    every = [handin for run in runs for handin in run]
    revealed = {(h.layout, h.order): h.student for h in every if h.order and not h.anonymous}
    owners = {h.student: revealed.get((h.layout, h.order)) for h in every if h.anonymous}
    batches: dict[tuple[bool, str, int], list[list[Handin]]] = defaultdict(list)
    for number, run in enumerate(runs):
        for handin in run:
            key, by_hand = (
                (handin.layout, owners.get(handin.student) or handin.student, handin.email.lower()),
                handin.layout == PLAIN,
            )
            if key not in named:
                named[key] = []
                batches[by_hand, handin.layout, number if by_hand else 0].append(named[key])
            named[key].append(handin)
    for own in named.values():
        own.sort(key=lambda handin: not handin.anonymous)
    return [batches[key] for key in sorted(batches)]


def _naming(handins: Sequence[Handin]) -> Handin:
    """The one that says best who the student is."""
    return min(handins, key=lambda handin: (handin.layout == PLAIN, handin.anonymous))


def _authors(batches: list[list[list[Handin]]], matching: Matching) -> list[_Author]:
    """Join the handins that are one person's: by the roster, or else by a file's name."""
    authors: list[_Author] = []
    on_roster: dict[Person, _Author] = {}
    for batch in batches:
        owners = matching.owners([own[-1] for own in batch])
        earlier = Index(authors, _spellings)
        for own in batch:
            for person in owners[own[-1]]:
                if person not in on_roster:
                    authors.append(on_roster.setdefault(person, _Author([], person)))
                on_roster[person].handins += own
            if not owners[own[-1]]:
                name = folded(own[-1].student)
                keys = loose_ids(name) if name.isdigit() else {name, *_as_name(name)}
                same = earlier.find(keys) if own[-1].layout == PLAIN else []
                if len(same) == 1:
                    same[0].handins += own
                else:
                    authors.append(_Author(list(own)))
    return authors


def _spellings(author: _Author) -> Iterable[str]:
    for handin in author.handins:
        yield from loose_ids(handin.student) | loose_ids(handin.email)
        yield from _as_name(handin.name or handin.student)


def _as_name(text: str) -> set[str]:
    """With digits it is an id, whose parts may not change places."""
    return set() if any(map(str.isdigit, text)) else name_forms(text)


def _exported_id(person: Person | None, roster: Roster | None, platform: str) -> str:
    """Where roster and download are from one platform, the roster names a student."""
    if not (person and roster and roster.platform == platform != PLAIN):
        return ""
    return platforms()[platform].id_of(person) or next(iter(person.ids.values()), "")


def _distinct(students: list[ClassMember]) -> list[ClassMember]:
    """Two students with one id, as Gradescope allows, stay two."""
    taken: set[str] = set()
    distinct = []
    for student in students:
        own, copy = student.id, 1
        while own in taken:
            copy += 1
            own = f"{student.id} ({copy})"
        taken.add(own)
        doubt = student.doubt or f"has the same id as another student, {student.id}" * (copy > 1)
        distinct.append(dataclasses.replace(student, id=own, doubt=doubt))
    return distinct
