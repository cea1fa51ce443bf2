"""Finds each student in the folder of every assignment, where their ids may differ."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rlgrade.policy.students import ClassMember
from rlgrade.sheets.people import Index, folded, loose_ids, name_forms

# It numbers the class anew for each assignment.
RENUMBERS = "Moodle"


@dataclass(frozen=True)
class Enrolled:
    """A student in one folder, and the layout of that folder's download."""

    student: ClassMember
    layout: str


@dataclass(eq=False)
class TermStudent:
    id: str
    # By assignment.
    parts: dict[str, Enrolled] = field(default_factory=dict)
    # Nothing but the name joins two of the parts.
    by_name: bool = False

    @property
    def name(self) -> str:
        return next((each.student.name for each in self.parts.values() if each.student.name), "")


def term_class(classes: Mapping[str, Sequence[Enrolled]]) -> list[TermStudent]:
    """By id, which is the first that each had. `classes` are by assignment."""
    rows: dict[str, TermStudent] = {}
    for assignment, enrolled in classes.items():
        left = list(enrolled)
        for keys, fits in STEPS:
            free = [row for row in rows.values() if assignment not in row.parts]
            found = _pairs(left, free, keys, fits)
            for each, row in found.items():
                row.parts[assignment] = each
                row.by_name |= keys is _names
            left = [each for each in left if each not in found]
        for each in left:
            own = each.student.id
            own = f"{own} ({assignment})" if own in rows else own
            rows[own] = TermStudent(own, {assignment: each})
    return [rows[own] for own in sorted(rows)]


Keys = Callable[[Enrolled], Iterable[str]]
Fits = Callable[[Enrolled, Enrolled], bool]


def _pairs(
    enrolled: Sequence[Enrolled], rows: Sequence[TermStudent], keys: Keys, fits: Fits
) -> dict[Enrolled, TermStudent]:
    """Only where neither could be anyone else."""
    index = Index(rows, lambda row: [key for part in row.parts.values() for key in keys(part)])
    claims = {
        each: [
            row
            for row in index.find(keys(each))
            if all(fits(each, part) for part in row.parts.values())
        ]
        for each in enrolled
    }
    claimed = Counter(row for found in claims.values() for row in found)
    return {
        each: found[0]
        for each, found in claims.items()
        if len(found) == 1 and claimed[found[0]] == 1
    }


def _own_id(each: Enrolled) -> list[str]:
    """One that may be someone else's in another folder goes only with the name."""
    student = each.student
    renumbered = each.layout == RENUMBERS and student.id.isdigit()
    return [f"{student.id} {student.name}" if renumbered else student.id]


def _ids(each: Enrolled) -> list[str]:
    person = each.student.person
    on_roster = person.ids.items() if person else ()
    ids = [text for column, text in on_roster if column != "identifier"]
    return [*_own_id(each), *ids, *(handin.email for handin in each.student.handins)]


def _emails(each: Enrolled) -> list[str]:
    return [folded(text) for text in _ids(each) if "@" in text]


def _loose_ids(each: Enrolled) -> list[str]:
    return [key for text in _ids(each) for key in loose_ids(text)]


def _names(each: Enrolled) -> set[str]:
    name = each.student.name or each.student.id
    return set() if any(map(str.isdigit, name)) else name_forms(name)


def _names_agree(one: Enrolled, other: Enrolled) -> bool:
    unknown = not (one.student.name and other.student.name)
    return unknown or bool(name_forms(one.student.name) & name_forms(other.student.name))


def _same_kind_of_id(one: Enrolled, other: Enrolled) -> bool:
    return one.layout == other.layout != RENUMBERS


# The surest evidence first.
STEPS: list[tuple[Keys, Fits]] = [
    (_emails, lambda one, other: True),
    (_own_id, lambda one, other: _same_kind_of_id(one, other) or _names_agree(one, other)),
    (_loose_ids, _names_agree),
    (_names, lambda one, other: not _same_kind_of_id(one, other)),
]
