"""The author's right solutions, function by function."""

from functools import cache

from rlgrade.course import Assignment
from rlgrade.explain.small_edits.function import Function, functions_for
from rlgrade.explain.variants import alternatives, encoded


class Solutions:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self.of = cache(self._read)

    def reference(self, question: str) -> list[Function]:
        """The reference's function for the question, or the methods of its class."""
        return [function for function in self.of(question)[0] if function.owner == question]

    def _read(self, question: str) -> list[list[Function]]:
        """What the question calls in the reference, then in each alternative that defines it."""
        reference = functions_for(question, encoded(self._assignment.reference))
        styles = map(encoded, alternatives(self._assignment).values())
        return [reference, *filter(None, (functions_for(question, files) for files in styles))]
