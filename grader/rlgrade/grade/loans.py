"""Decides what of the reference to lend to a failed question, and in what order."""

import ast
import itertools
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.course.stubs import make_stub
from rlgrade.load.lending import Loan
from rlgrade.load.needs import Needs, packages_in
from rlgrade.load.statements import is_inert

MAX_SUBSETS = 7


class Loans:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._made: dict[tuple[frozenset[str], str], Loan] = {}

    def to_try(
        self, caller: str, failed: set[str], passed: set[str], endless: set[str]
    ) -> Iterator[Loan]:
        """Yield the ways to stand in for the helpers of `caller`, the likeliest first."""
        if failed:
            yield self.of(failed, caller)
            # The caller may rely on how a helper of its own differs from the docstring.
            sizes = range(len(failed), 0, -1)
            subsets = (each for n in sizes for each in itertools.combinations(sorted(failed), n))
            for subset in itertools.islice(subsets, MAX_SUBSETS):
                yield replace(self.of(subset, caller), adapted=True, endless=frozenset(endless))
        if passed:
            yield self.of(failed | passed, caller)

    def of(self, helpers: Collection[str], caller: str = "") -> Loan:
        """The reference of `helpers` and of what they call, but never that of `caller`."""
        key = (frozenset(helpers), caller)
        if key not in self._made:
            files = self._assignment.definitions
            homes = {name: file for file in files for name in files[file] if name in helpers}
            solved = {name for names in files.values() for name in names} - {caller}
            stubs = {Path(file).stem for file in files}
            nodes = [
                node
                for file, text in self._assignment.reference.items()
                for node in ast.parse(make_stub(text, file, solved)).body
                if not is_inert(node)
                and not (isinstance(node, ast.ImportFrom) and stubs & set(packages_in(node)))
            ]
            needed = Needs(nodes, self._assignment.questions).of(helpers, related=True)
            code = "\n".join(ast.unparse(nodes[index]) for index in sorted(needed))
            self._made[key] = Loan(code, homes)
        return self._made[key]
