"""Each student's attempt that counts, and the written answers in it."""

from collections.abc import Mapping

from rlgrade.course import Assignment
from rlgrade.errors import Ungradable
from rlgrade.output.attempts import Attempt, Attempts
from rlgrade.policy.students import ClassMember


class KeptWork:
    def __init__(
        self, attempts: Attempts, stems: Mapping[str, str], assignment: Assignment
    ) -> None:
        self._attempts = attempts
        self._stems = stems
        self._assignment = assignment
        self._current: dict[ClassMember, Attempt | None] = {}
        self._unchanged: dict[tuple[ClassMember, str], set[str]] = {}

    def attempt(self, student: ClassMember) -> Attempt | None:
        if student not in self._current:
            stem = self._stems[student.id]
            self._current[student] = self._attempts.current(stem, student.handins)
        return self._current[student]

    def digest(self, student: ClassMember) -> str:
        attempt = self.attempt(student)
        return attempt.digest if attempt else ""

    def readable(self, attempt: Attempt | None) -> dict[str, bytes]:
        """Its files, or none if they cannot be read. The result says why."""
        try:
            return self._attempts.files(attempt) if attempt and attempt.has_files else {}
        except Ungradable:
            return {}

    def same_answer(self, student: ClassMember, digest: str, question: str) -> bool:
        if (student, digest) not in self._unchanged:
            # Its Markdown parser takes a while to import, and most runs never get here.
            from rlgrade.intake.answers import written_answers

            kept = {each.digest: each for each in self._attempts.of(student.handins)}
            then, now = (
                written_answers(self.readable(attempt), self._assignment)
                for attempt in (kept.get(digest), self.attempt(student))
            )
            self._unchanged[student, digest] = {
                name
                for name in self._assignment.settings.written
                if _answer(then, name) == _answer(now, name) and digest in kept
            }
        return question in self._unchanged[student, digest]


def _answer(answers: Mapping[str, str], question: str) -> str | None:
    """Where a question has no answer of its own, the marker reads the text under no question."""
    return answers.get(question, answers.get(""))
