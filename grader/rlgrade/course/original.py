"""The nbgrader notebook that an assignment was imported from, as its students were given it."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Literal

import msgspec

ORIGINAL = "original.json"
# In the code of an imported assignment, these comments start a cell and stand where a test did.
CELL_MARK = "# %%"
TEST_MARK = "# %% Tested here: "
MARKS = re.compile(rf"^(?:{CELL_MARK}|{TEST_MARK}(.+))$", re.MULTILINE)


class ReleasedCell(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Literal["given", "locked", "answer", "test", "written", "task"]
    text: str
    # Its grade_id, if it has one.
    id: str = ""
    # The written question that it answers, or the question that it tests.
    question: str = ""
    # Of a test: the statements that later cells may rely on.
    leaves: str = ""


class Original(msgspec.Struct, frozen=True):
    """The contents of ORIGINAL."""

    format: Literal[1]
    file: str
    # The name of its folder, which is nbgrader's name for the assignment.
    folder: str
    cells: tuple[ReleasedCell, ...]
    # The other notebooks of its folder, which students hand in with it.
    siblings: tuple[str, ...] = ()

    @property
    def ids(self) -> set[str]:
        return {cell.id for cell in self.cells if cell.id}

    def cell_for(self, grade_id: str, text: str) -> ReleasedCell | None:
        """The cell that a student's was made from. Some editors drop the metadata."""
        if grade_id:
            return next((cell for cell in self.cells if cell.id == grade_id), None)
        return next((cell for cell in self.cells if cell.text == text.strip() != ""), None)

    def is_ours(self, grade_ids: Collection[str]) -> bool:
        """Whether these ids are of the notebook that rlgrade generates in this one's place."""
        new = set(grade_ids) - self.ids
        return "setup" in grade_ids and any(name.startswith(("check-", "written-")) for name in new)

    def is_another(self, path: str, grade_ids: Collection[str]) -> bool:
        """Whether a notebook that was handed in answers another one."""
        name = PurePosixPath(path).name.lower()
        if name == self.file.lower():
            return False
        foreign = bool(grade_ids) and self.ids.isdisjoint(grade_ids) and not self.is_ours(grade_ids)
        return foreign or name in map(str.lower, self.siblings)
