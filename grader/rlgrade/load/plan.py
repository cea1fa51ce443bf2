"""What to load from a folder, and what came of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from rlgrade.load.lending import Loan
from rlgrade.results import Note, Reason


class Budgets(NamedTuple):
    """CPU seconds for all the top-level statements of each kind. With 0, they are skipped."""

    # Those that set a name which a question reads.
    needed: float = 20
    # Those that use an object which a question uses.
    related: float = 0
    other: float = 0


QUICK = Budgets()
RELATED = Budgets(related=10)
WHOLE = Budgets(related=10, other=8)

# In an imported notebook, a test may judge what a long training has left in a variable.
# One statement may take half a budget, which is what nbgrader allows a cell.
NOTEBOOK = Budgets(needed=60, related=60)
WHOLE_NOTEBOOK = NOTEBOOK._replace(other=WHOLE.other)

# A top-level statement: its file, and its position among that file's statements.
StatementId = tuple[str, int]


@dataclass(frozen=True)
class Plan:
    # Each stub file, and the names that the checks will ask it for.
    wanted: Mapping[str, Sequence[str]]
    # The course's own modules, which are imported whole.
    provided: Sequence[str] = ()
    budgets: Budgets = QUICK
    # Statements that an earlier load had to stop, and what they did.
    avoid: Mapping[StatementId, tuple[str, Reason]] = field(default_factory=dict)
    loan: Loan | None = None
    # The grade_ids of an imported notebook's tests.
    tests: Sequence[str] = ()


class Report(msgspec.Struct):
    """What a load found. It is made before any check has run."""

    notes: list[Note] = []
    # By the name of a function or class: why its failure may not be the student's fault.
    doubts: dict[str, list[str]] = {}
    # The statements that were interrupted, and the seconds that each had.
    interrupted: list[tuple[StatementId, float]] = []
    skipped: bool = False
    # Whether the wanted functions return the same whatever the skipped statements do.
    stateless: bool = True

    def calls_for_whole_load(self, failures: Iterable[Reason | None]) -> bool:
        """Whether checks that failed for these reasons could pass if nothing were skipped."""
        raised = (Reason.RAISED, Reason.UNDEFINED)
        return self.skipped and any(each in raised or not self.stateless for each in failures)
