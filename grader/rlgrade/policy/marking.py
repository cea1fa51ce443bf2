"""What the entries that stand come to: a student's marks, and what a person must confirm."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Protocol

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.policy.grade import Marks
from rlgrade.policy.groups import group_of
from rlgrade.policy.mark_log import Logged
from rlgrade.policy.markbook import EVERYONE, Markbook
from rlgrade.policy.marks import Cells, read_score, score_limits
from rlgrade.policy.students import ClassMember
from rlgrade.results import Result
from rlgrade.sheets.write import points

# The column that holds the fingerprint of the work and the doubts that a person has accepted.
ACCEPTED = "accepted"


class Work(Protocol):
    """What the class has handed in."""

    def digest(self, student: ClassMember) -> str:
        """The fingerprint of the attempt that counts."""

    def same_answer(self, student: ClassMember, digest: str, question: str) -> bool:
        """Whether the answer has stayed as it was in that earlier attempt."""


class Marking:
    def __init__(self, assignment: Assignment, book: Markbook, work: Work) -> None:
        self.book = book
        self.limits = score_limits(assignment)
        self._code = assignment.questions
        self._written = assignment.settings.written
        self._work = work

    def copy_sheets(self, cells: Mapping[ClassMember, Cells]) -> None:
        """Check what the sheets say, and record what has changed in them."""
        entries = []
        for student, own in cells.items():
            for column in own.keys() - {"extension", "submitted"}:
                cell, attempt = own[column], self._work.digest(student)
                entry = Logged(
                    column, cell.text, student=student.id, attempt=attempt, by=cell.place
                )
                try:
                    self.score(entry)
                except ValueError as error:
                    raise UserError(f"{cell.place}: {error}") from error
                entries.append(entry)
        entries.sort(key=lambda entry: (entry.student, entry.column))
        self.book.copy_in(entries, [key for key in self.book.filed if key[0] != EVERYONE])

    def rubric(self, question: str) -> list[Logged]:
        columns = self.book.columns(EVERYONE)
        own = [column for column in columns if column.startswith(f"item {question} ")]
        return [self.book.latest(EVERYONE, column) for column in own]

    def marked_groups(self) -> set[str]:
        columns = self.book.columns(EVERYONE)
        return {each.removesuffix(" comment") for each in columns if each.startswith("group ")}

    def score(self, entry: Logged) -> float | None:
        """Its points, if it is a score. Raise ValueError if they do not fit its column."""
        column = entry.column
        if column.startswith("group ") and entry.question:
            column = f"{entry.question} override"
        if column not in self.limits or entry.blank:
            return None
        most, factor = self.limits[column]
        if not entry.items:
            return read_score(entry.text, most, factor)
        total = sum(self.book.latest(EVERYONE, item).points for item in entry.items)
        sign = -1 if entry.text.startswith("-") else 1
        total += sign * read_score(entry.text.removeprefix("-") or "0", most)
        return round(min(max(total, 0), most), 4)

    def value(self, entry: Logged) -> str:
        """What it says, in a form that is the same for two entries that agree."""
        if entry.column.startswith("item "):
            return f"{entry.text} ({entry.points:+g}{', shown to students' * entry.shown})"
        score = self._valid_score(entry)
        return entry.text if score is None else points(score)

    def conflict(self, owner: str, column: str) -> list[Logged]:
        """The entries that stand, if they disagree."""
        standing = self.book.standing(owner, column)
        disagree = len(standing) > 1 and len({self.value(entry) for entry in standing}) > 1
        return standing if disagree and column != ACCEPTED else []

    def outdated(self, student: ClassMember, column: str) -> bool:
        """Whether it was given to an answer, or on the page to code, that has been replaced."""
        entry = self.book.latest(student.id, column)
        if entry.attempt in ("", self._work.digest(student)):
            return False
        if column in self._written:
            return not self._work.same_answer(student, entry.attempt, column)
        return column.endswith("override") and not entry.from_file

    def confirm(self, student: ClassMember) -> bool:
        """Let the outdated marks count for the present attempt. Return whether there were any."""
        entries = [
            self.book.latest(student.id, column)
            for column in self.book.columns(student.id)
            if self.outdated(student, column)
        ]
        # A sheet's mark goes in as the sheet has it, or its cell would seem to have been edited.
        filed = self.book.filed
        entries = [filed[student.id, each.column] if each.from_file else each for each in entries]
        attempt = self._work.digest(student)
        self.book.add(
            replace(entry, student=student.id, attempt=attempt, replaces=(entry.serial,))
            for entry in entries
        )
        return bool(entries)

    def marks(self, student: ClassMember, result: Result) -> Marks:
        def score(column: str, owner: str = student.id) -> float | None:
            return self._valid_score(self.book.latest(owner, column))

        def given(scores: Mapping[str, float | None]) -> dict[str, float]:
            return {name: score for name, score in scores.items() if score is not None}

        groups = _groups(result)
        own = given({name: score(f"{name} override") for name in self._code})
        shared = given({name: score(group, EVERYONE) for name, group in groups.items()})
        comments = {
            name: "\n".join(filter(None, self._comments(student, name, groups.get(name))))
            for name in ("", *self._code, *self._written)
        }
        return Marks(
            given({name: score(name) for name in self._written}),
            shared | own,
            score("override"),
            {name: text for name, text in comments.items() if text},
            score("extra credit") or 0,
            frozenset(shared.keys() - own.keys()),
        )

    def to_confirm(self, student: ClassMember, result: Result) -> Iterator[str]:
        """Why these marks cannot count until a person has looked at them."""
        cells = {(student.id, column): column for column in self.book.columns(student.id)}
        for name, group in _groups(result).items():
            cells[EVERYONE, group] = f"their group's score for {name}"
            cells[EVERYONE, f"{group} comment"] = f"their group's comment on {name}"
        for name in self._written:
            for item in self.book.latest(student.id, name).items:
                cells[EVERYONE, item] = f"an item of the rubric of {name}"
        for (owner, column), label in cells.items():
            if rivals := self.conflict(owner, column):
                values = (f"{self.value(entry)[:60]} ({entry.by})" for entry in rivals)
                yield f"two marks disagree on {label}: {' and '.join(values)}"
            elif owner != EVERYONE and self.outdated(student, column):
                yield f"the mark for {label} was given before a newer attempt changed the work"
            try:
                self.score(self.book.latest(owner, column))
            except ValueError as error:
                yield f"{label}: {error}"

    def _valid_score(self, entry: Logged) -> float | None:
        """The total's points can be lowered after it is overridden. `to_confirm` then says so."""
        try:
            return self.score(entry)
        except ValueError:
            return None

    def _comments(self, student: ClassMember, question: str, group: str | None) -> Iterator[str]:
        if group:
            yield self.book.latest(EVERYONE, f"{group} comment").text
        mark = self.book.latest(student.id, question)
        for item in self.rubric(question) if mark.items else ():
            if item.shown and item.column in mark.items:
                yield f"{item.text} ({item.points:+g})"
        yield self.book.latest(student.id, f"{question} comment".strip()).text


def _groups(result: Result) -> dict[str, str]:
    return {each.name: group_of(each) for each in result.questions if not each.passed}
