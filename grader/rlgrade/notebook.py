"""What the cells of a student's notebook call."""

import contextlib
import os
import re
import secrets
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from IPython.core.debugger import Pdb
from IPython.display import Image, display

from rlgrade.calls.host import Console, Host, seed_everything
from rlgrade.calls.local import MAX_PRINTS, LocalRunner, warnings_for
from rlgrade.check.public import check_locally, public_score
from rlgrade.course import find_assignment
from rlgrade.course.experiment import NotDefined, run_experiment
from rlgrade.errors import UserError
from rlgrade.terminal import result_text

# How Jupyter and Colab name the file of a cell, as a path and in a message.
_CELL_FILE = re.compile(r"ipykernel_\d+|ipython-input")
_CELL_LINE = re.compile(r"(\b\d+\.py|<?ipython-input\S*), line")
_NOT_RUN = "is not defined. Have you run its cell?"


class NotYet(Exception):
    """Stops a cell, which is how `nbgrader validate` learns of a failure, with no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class Workbook:
    """The assignment in the working folder, answered by the cells that have been run."""

    def __init__(self) -> None:
        self._assignment = find_assignment(None)
        self._names: dict[str, Any] = vars(sys.modules["__main__"])
        sys.path.append(str(self._assignment.public))
        # The kernel's own hook does nothing unless JupyterLab's debugger is on. Under nbgrader
        # that is right, since nobody is there to type.
        if "NBGRADER_EXECUTION" not in os.environ:
            sys.breakpointhook = _debug

    def check(self, *questions: str) -> None:
        """Run the public checks of these questions, or of all."""
        # There the hidden part of the cell gives the score, which must not end with this one.
        if os.environ.get("NBGRADER_EXECUTION") == "autograde":
            return
        known = self._assignment.questions
        if unknown := set(questions) - known.keys():
            raise NotYet(f"There is no question {min(unknown)}. There are: {', '.join(known)}")
        console = Console(MAX_PRINTS)
        host = Host(lambda: self._names, lambda file: bool(_CELL_FILE.search(file)))
        with self._using(console), _as_a_check():
            result = check_locally(self._assignment, lambda: LocalRunner(host, console), questions)
        # IPython keeps the text of each cell that has been run, by its number.
        cells = {
            f"In [{n}]": text.encode(errors="replace")
            for n, text in enumerate(self._names.get("_ih", ()))
        }
        own = {path.name: b"" for path in self._assignment.public.glob("*.py")}
        result = replace(result, notes=tuple(warnings_for(self._assignment, own | cells)))
        text = _CELL_LINE.sub("cell line", result_text(result))
        text = text.replace("is not defined in your file", _NOT_RUN)
        closing = public_score(result, self._assignment)
        if not result.passed:
            raise NotYet(f"{text}\n{closing}")
        click.echo(f"{text}\n{closing}", color=True)

    def run(self, out: str = "out") -> None:
        """Run the experiment, and show the figures that it leaves in the folder `out`."""
        if "NBGRADER_EXECUTION" in os.environ:
            return
        folder = self._assignment.public / out
        before = _figures(folder)
        try:
            with self._using(Console(MAX_PRINTS)):
                run_experiment(self._assignment, self._names, folder)
        except NotDefined as error:
            raise NotYet(f"No figures yet: {error.name} {_NOT_RUN}") from None
        except UserError as error:
            raise NotYet(f"No figures yet: {error}") from None
        for path, written in _figures(folder).items():
            if before.get(path) != written:
                display(Image(filename=str(path)))  # type: ignore[no-untyped-call]

    @contextlib.contextmanager
    def _using(self, console: Console) -> Iterator[None]:
        """Have the cells' code use the console's `print` and `input` meanwhile."""
        added = {name: each for name, each in console.overrides.items() if name not in self._names}
        self._names.update(added)
        try:
            yield
        finally:
            for name in added:
                del self._names[name]


@contextlib.contextmanager
def _as_a_check() -> Iterator[None]:
    """Send stderr to stdout, since nbgrader takes even a warning there for a failure."""
    try:
        with contextlib.redirect_stderr(sys.stdout):
            yield
    finally:
        # Or the student's own experiments would draw the same numbers after every check.
        seed_everything(secrets.randbits(64))


def _debug(*args: object, **kwargs: object) -> None:
    """Stop where `breakpoint()` was called, with a prompt under the cell."""
    Pdb().set_trace(sys._getframe(1))  # type: ignore[no-untyped-call]


def _figures(folder: Path) -> dict[Path, int]:
    """When each figure was written, oldest first."""
    paths = [*folder.glob("*.png"), *folder.glob("*.gif")]
    return dict(sorted(((path, path.stat().st_mtime_ns) for path in paths), key=lambda x: x[1]))
