"""Finds the student whom a row of marks means, or says why that is in doubt."""

from collections.abc import Iterable, Iterator, Sequence

from rlgrade.errors import UserError
from rlgrade.platforms.base import PLAIN
from rlgrade.policy.students import ClassMember
from rlgrade.sheets.people import Index, Person, loose_ids, name_forms

# Only these can hold the number that Canvas or Moodle gives a student. In any other column, the
# same digits are a student number, and someone else's.
PLATFORM_COLUMNS = ("student", "id", "identifier")


class Directory:
    def __init__(self, students: Sequence[ClassMember]) -> None:
        self._by_id = Index(students, lambda student: [student.id])
        self._by_column = Index(students, lambda student: _column_keys(student.person))
        self._by_loose_id = Index(students, lambda student: loose_ids(student.id))
        self._by_handin = Index(students, lambda student: [h.student for h in student.handins])
        self._by_other_id = Index(students, _other_ids)
        self._by_name = Index(students, _names)

    def find(self, person: Person) -> ClassMember:
        namesakes = self._by_name.find(name_forms(person.name or person.ids.get("student", "")))
        found = next(filter(None, self._searches(person)), [])
        # A name beside an id that is not ours may be a namesake's.
        if not found and len(person.ids) + bool(person.name) == 1:
            found = namesakes
        agreed = [student for student in found if student in namesakes]
        if found and person.name and namesakes and not agreed:
            found = [*found, *namesakes]
        found = agreed or found
        who = ", ".join(filter(None, [*person.ids.values(), person.name]))
        if not found:
            raise UserError(
                f"{person.row.place}: {who or 'a row with no student'} is not in this class. "
                "Use the student column of grades.csv, or add them to the roster."
            )
        if len(found) > 1:
            ids = " or ".join(student.id for student in found)
            raise UserError(f"{person.row.place}: {who} could be {ids}. Put one in `student`.")
        return found[0]

    def _searches(self, person: Person) -> Iterator[list[ClassMember]]:
        """By the surest evidence first."""
        yield self._by_id.find([person.ids.get("student", "")])
        yield self._by_column.find(_column_keys(person))
        for column, text in person.ids.items():
            if column in PLATFORM_COLUMNS:
                yield self._by_loose_id.find(loose_ids(text))
            yield self._by_other_id.find(loose_ids(text))
        # Their id before there was a roster.
        yield self._by_handin.find([person.ids.get("student", "")])


def _names(student: ClassMember) -> set[str]:
    """Their own, and those that they handed in under, such as a group's."""
    names = [student.name or student.id, *(handin.name for handin in student.handins)]
    return set().union(*map(name_forms, names))


def _other_ids(student: ClassMember) -> Iterable[str]:
    person = student.person
    ids = person.ids.items() if person else ()
    texts = [text for column, text in ids if column not in PLATFORM_COLUMNS or not text.isdigit()]
    for handin in student.handins:
        # Only Gradescope, which gives an email too, goes by the student number.
        own = handin.layout == PLAIN or handin.email or not handin.student.isdigit()
        texts += [handin.email, handin.student] if own else []
    return (key for text in texts for key in loose_ids(text))


def _column_keys(person: Person | None) -> Iterable[str]:
    ids = person.ids.items() if person else ()
    return (f"{column} {key}" for column, text in ids for key in loose_ids(text))
