"""Works out, from the log of marks, whose each entry is and which entries stand.

An entry stands until a later one names it in `replaces`, or its file says something else. So two
people who mark the same thing unaware of each other leave two entries standing: a conflict.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from rlgrade.platforms.base import Handin
from rlgrade.policy.mark_log import Logged, MarkLog
from rlgrade.policy.students import ClassMember

# In place of a student's id, for rubrics and groups.
EVERYONE = ""


class Markbook:
    def __init__(
        self, log: MarkLog, students: Sequence[ClassMember], points: Mapping[str, float]
    ) -> None:
        """`points` are today's, by question. Marks given on another scale follow them."""
        # Ids that have marks from the page, and are no longer in the class.
        self.strangers: set[str] = set()
        # The questions whose points have changed since a mark was given.
        self.rescaled: set[str] = set()
        # By student, oldest first.
        self.history: dict[str, list[Logged]] = defaultdict(list)
        self.serial = 0
        self._log = log
        self._points = points
        self._students = {student.id: student for student in students}
        self._authors: dict[str, set[str]] = defaultdict(set)
        for student in students:
            for handin in student.handins:
                self._authors[_name(handin)].add(student.id)
        self._standing: dict[str, dict[str, list[Logged]]] = defaultdict(dict)
        self._filed: dict[tuple[str, str], Logged] = {}
        self.refresh()

    def refresh(self) -> None:
        """Take in what anyone has saved since."""
        for entry in self._log.after(self.serial):
            self.serial = entry.serial
            owners = self._owners(entry)
            if not owners and not entry.from_file:
                self.strangers.add(entry.student)
            for owner in owners:
                self._note(owner, entry)

    def add(self, entries: Iterable[Logged]) -> int:
        """Save them, and return the serial of the last."""
        serial = self._log.add([self._completed(entry) for entry in entries])
        self.refresh()
        return serial

    def copy_in(self, entries: Iterable[Logged], known: Iterable[tuple[str, str]]) -> None:
        """Record what has changed in files that now hold `entries`, and once held `known`."""
        now = {key: Logged(key[1], student=key[0]) for key in known}
        now |= {(entry.student, entry.column): entry for entry in entries}
        self.add(
            replace(entry, from_file=True)
            for key, entry in now.items()
            if not (old := self._filed.get(key))
            or (old.text, old.points) != (entry.text, entry.points)
        )

    @property
    def filed(self) -> Mapping[tuple[str, str], Logged]:
        """What the files last said, by student and column."""
        return self._filed

    def columns(self, owner: str) -> list[str]:
        """Those that have a value, in the order in which they first got one."""
        return [column for column, entries in self._standing[owner].items() if entries]

    def standing(self, owner: str, column: str) -> list[Logged]:
        """Oldest first."""
        return self._standing[owner].get(column, [])

    def latest(self, owner: str, column: str) -> Logged:
        return (self.standing(owner, column) or [Logged(column)])[-1]

    def _note(self, owner: str, entry: Logged) -> None:
        kept = [
            each
            for each in self.standing(owner, entry.column)
            if each.serial not in entry.replaces and not (each.from_file and entry.from_file)
        ]
        scaled = entry.scaled_to(self._points.get(entry.question, 0))
        self._standing[owner][entry.column] = kept if entry.blank else [*kept, scaled]
        self.history[owner].append(scaled)
        if scaled is not entry and not entry.blank:
            self.rescaled.add(entry.question)
        if entry.from_file:
            self._filed[owner, entry.column] = entry

    def _owners(self, entry: Logged) -> set[str]:
        """Marks follow the work, since a roster can give its author, or authors, other ids."""
        authors = self._authors.get(entry.handin, set())
        if authors and entry.student not in authors:
            return authors
        known = entry.student == EVERYONE or entry.student in self._students
        return {entry.student} if known else set()

    def _completed(self, entry: Logged) -> Logged:
        handin = self._students[entry.student].handin if entry.student else None
        name = _name(handin) if handin else ""
        entry = replace(entry, out_of=entry.out_of or self._points.get(entry.question, 0))
        # A mark for one member of a team must not pass to the others if that one leaves.
        return replace(entry, handin=name if len(self._authors.get(name, ())) == 1 else "")


def _name(handin: Handin) -> str:
    return "\n".join([handin.layout, handin.student, handin.email.lower()])
