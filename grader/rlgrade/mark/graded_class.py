"""The class that is being marked, kept up to date with its folder without taking its lock."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from markupsafe import Markup

from rlgrade.author.handout import question_headings, sections
from rlgrade.author.rubric import Rubric, read_rubrics
from rlgrade.course import HANDOUT, Assignment, read_text
from rlgrade.errors import UserError
from rlgrade.intake.answers import written_answers
from rlgrade.mark.equations import markdown_html
from rlgrade.output.digest import Digest
from rlgrade.output.folder import OutFolder
from rlgrade.output.reopen import read_state, recall_roll
from rlgrade.policy.mark_log import Logged
from rlgrade.policy.markbook import EVERYONE
from rlgrade.policy.students import ClassMember


class GradedClass:
    def __init__(self, out: Path, assignment: Assignment) -> None:
        self.out = out
        self.assignment = assignment
        # Why the folder could not be read again. Marking goes on with what was read before.
        self.problem = ""
        self._wordings = _wordings(assignment)
        self._read(self._sources())

    def refresh(self, whole: bool = True) -> None:
        """Take in others' marks, and with `whole` any new results and changes to the sheets."""
        if whole:
            try:
                if (sources := self._sources()) != self._read_from:
                    self._read(sources)
                self.problem = ""
            except (UserError, OSError) as error:
                self.problem = str(error)
        self.roll.refresh()

    def files(self, student: ClassMember) -> dict[str, bytes]:
        return self.roll.work.readable(self.roll.attempt(student))

    def answers(self, student: ClassMember) -> dict[str, str]:
        return written_answers(self.files(student), self.assignment)

    def model_answer(self, question: str) -> Markup:
        return _own_html(self._rubrics.get(question, Rubric()).answer)

    def wording(self, question: str) -> Markup:
        """The question as the handout asks it."""
        return _own_html(self._wordings.get(question, ""))

    def is_marked(self, student: ClassMember, question: str) -> bool:
        marking = self.roll.marking
        return bool(self.roll.book.standing(student.id, question)) and not (
            marking.conflict(student.id, question) or marking.outdated(student, question)
        )

    def is_held(self, student: ClassMember) -> bool:
        result = self.result(student)
        return result is not None and self.roll.grade(student, result).held

    def digest(self) -> Digest:
        """Of those who have a result."""
        digest = Digest()
        for student in self.roll.students:
            if result := self.result(student):
                digest.add(student, self.roll.grade(student, result), "", "", result)
        return digest

    def _sources(self) -> list[object]:
        """What changes whenever a result, or one of the instructor's files, does."""
        given = [Path(name) for names in read_state(self.out).inputs.values() for name in names]
        sheets = [
            path
            for path in sorted(self.out.iterdir())
            if path.stem.lower() == "marks" and "sqlite" not in path.suffix
        ]
        paths = [self.out / "private", self.assignment.secret / "rubric.toml", *given, *sheets]
        return [(path, path.exists() and path.stat().st_mtime_ns) for path in paths]

    def _read(self, sources: list[object]) -> None:
        self._rubrics = read_rubrics(self.assignment)
        self.roll = recall_roll(OutFolder(self.out, self.assignment.name), self.assignment)
        self.result = functools.cache(self.roll.result)
        self.students = {student.id: student for student in self.roll.students}
        self.authors = [student for student in self.roll.students if student.handins]
        for question in self.assignment.settings.written:
            self._copy_rubric(question)
        self._read_from = sources

    def _copy_rubric(self, question: str) -> None:
        """Until the rubric is used or edited here. After that, a tick must keep its meaning."""
        book, prefix = self.roll.book, f"item {question} "
        if not any(
            (entry.column == question and entry.items)
            or (entry.column.startswith(prefix) and not entry.from_file)
            for entries in book.history.values()
            for entry in entries
        ):
            items = enumerate(self._rubrics.get(question, Rubric()).items, 1)
            book.copy_in(
                (
                    Logged(f"{prefix}{number}", item.text, points=item.points, by="rubric.toml")
                    for number, item in items
                ),
                [key for key in book.filed if key[0] == EVERYONE and key[1].startswith(prefix)],
            )


_own_html = functools.cache(markdown_html)


def _wordings(assignment: Assignment) -> dict[str, str]:
    handout = assignment.public / HANDOUT
    return {
        heading.name: section.partition("\n")[2]
        for section in sections(read_text(handout) if handout.exists() else "")
        for heading in question_headings(section)
    }


def next_after(
    students: Sequence[ClassMember], last: str, wanted: Callable[[ClassMember], bool]
) -> ClassMember | None:
    """The first who is wanted after the id `last`, going on from the top after the bottom."""
    return next(filter(wanted, sorted(students, key=lambda student: student.id <= last)), None)
