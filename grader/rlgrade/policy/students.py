"""Who is in the class: everyone who handed in, matched with everyone on the roster."""

import dataclasses
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from rlgrade.platforms.layouts import Download, Handin, Layout
from rlgrade.policy.roster import ID_COLUMNS, Person
from rlgrade.policy.sheet import plain

T = TypeVar("T")

# The one column of a roster that holds the number in these platforms' file names.
NUMBER_COLUMNS = {Layout.CANVAS: "id", Layout.MOODLE: "identifier"}


@dataclass(frozen=True, eq=False)
class Student:
    id: str
    name: str
    handin: Handin | None
    person: Person | None
    # Why a person should look at who this is.
    doubt: str = ""

    @property
    def handed_in(self) -> bool:
        return bool(self.handin and self.handin.entries)


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def loose_ids(text: str) -> set[str]:
    """An id without the leading zeros that spreadsheets drop, or an address without its domain."""
    if text.isdigit():
        return {text.lstrip("0") or "0"}
    return {folded(text), folded(text).partition("@")[0]} - {""}


def name_forms(name: str) -> set[str]:
    """A name in either order, as letters alone: Canvas turns Ada Lovelace into lovelaceada."""
    words = [plain(word) for word in name.replace(",", " ").replace("_", " ").split()]
    return {"".join(words[turn:] + words[:turn]) for turn in range(len(words))} - {""}


class Index(Generic[T]):
    """Finds the items that have a key."""

    def __init__(self, items: Iterable[T], keys: Callable[[T], Iterable[str]]) -> None:
        self._items: dict[str, list[T]] = defaultdict(list)
        for item in items:
            for key in set(keys(item)):
                self._items[key].append(item)

    def find(self, keys: Iterable[str]) -> list[T]:
        found = {id(item): item for key in sorted(keys) for item in self._items.get(key, ())}
        return list(found.values())


def platform_number(person: Person, platform: Layout) -> str:
    """The person's number on Canvas or Moodle, if the roster is that platform's export."""
    # Any roster may have a column called ID.
    if platform == Layout.CANVAS and not {"student", "section"} <= person.row.cells.keys():
        return ""
    number = person.ids.get(NUMBER_COLUMNS.get(platform, ""), "")
    return number if number.isdigit() else ""


def enrol(download: Download, roster: Sequence[Person] | None) -> list[Student]:
    """One student for each handin and for each person on the roster who has none, by id."""
    column = _id_column(download, roster or ())
    owners, doubts = _match(download, roster or (), column)
    students = []
    for index, handin in enumerate(download.handins):
        person = owners.get(index)
        doubt = "matches nobody on the roster" if roster and not person else ""
        name = (person and person.name) or handin.name
        students.append(Student(handin.student, name, handin, person, doubt))
    matched = set(owners.values())
    for person in roster or ():
        if person not in matched:
            own = person.ids.get(column) or next(iter(person.ids.values()), person.name)
            students.append(Student(own, person.name, None, person, doubts.get(person, "")))
    return sorted(_distinct(students), key=lambda student: student.id)


def _id_column(download: Download, roster: Sequence[Person]) -> str:
    """The roster's column that holds the download's kind of id, if one does."""
    if any(platform_number(person, download.layout) for person in roster):
        return NUMBER_COLUMNS[download.layout]
    if download.layout == Layout.MOODLE:
        return ""
    columns = [column for column in ID_COLUMNS if any(column in each.ids for each in roster)]
    handed_in = {key for handin in download.handins for key in loose_ids(handin.student)}
    hits = {
        column: sum(bool(loose_ids(person.ids.get(column, "")) & handed_in) for person in roster)
        for column in columns
    }
    return max(filter(hits.get, hits), key=hits.__getitem__, default="")


def _match(
    download: Download, roster: Sequence[Person], column: str
) -> tuple[dict[int, Person], dict[Person, str]]:
    """Pair handins with people, surest evidence first, and only where the pair is the only one."""

    def words(*ids: str) -> set[str]:
        # Numbers of different kinds coincide by chance, and logins do not.
        return {key for each in ids if not each.isdigit() for key in loose_ids(each)}

    def names(handin: Handin) -> set[str]:
        # Where the platform's id is not on the roster, a namesake is someone else.
        return set() if column and handin.name else name_forms(handin.name or handin.student)

    steps: list[tuple[Callable[[Person], set[str]], Callable[[Handin], set[str]]]] = [
        (lambda p: {folded(p.ids.get(column, ""))}, lambda h: {folded(h.student)}),
        (lambda p: {p.ids.get(column, "")}, lambda h: {h.student}),
        (lambda p: loose_ids(p.ids.get(column, "")), lambda h: loose_ids(h.student)),
        (lambda p: words(*p.ids.values()), lambda h: words(h.student, h.email)),
        (lambda p: name_forms(p.name or p.ids.get("student", "")), names),
    ]
    owners: dict[int, Person] = {}
    doubts: dict[Person, str] = {}
    for person_keys, handin_keys in steps:
        taken = set(owners.values())
        people = Index((person for person in roster if person not in taken), person_keys)
        claims = {
            index: people.find(handin_keys(handin))
            for index, handin in enumerate(download.handins)
            if index not in owners
        }
        claimed = Counter(person for found in claims.values() for person in found)
        for index, found in claims.items():
            if len(found) == 1 and claimed[found[0]] == 1:
                owners[index] = found[0]
            else:
                doubt = "may have handed in one of the submissions that match nobody on the roster"
                doubts |= dict.fromkeys(found, doubt)
    return owners, doubts


def _distinct(students: list[Student]) -> list[Student]:
    """Two students with one id, as Gradescope allows, stay two."""
    taken: set[str] = set()
    distinct = []
    for student in students:
        own, copy = student.id, 1
        while own in taken:
            copy += 1
            own = f"{student.id} ({copy})"
        taken.add(own)
        doubt = f"has the same id as another student, {student.id}" if copy > 1 else student.doubt
        distinct.append(dataclasses.replace(student, id=own, doubt=doubt))
    return distinct
