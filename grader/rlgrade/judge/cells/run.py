"""Runs a notebook's test cell, in the checks' process unless it is told otherwise."""

import ast
import builtins
import contextlib
import io
import numbers
import re
import reprlib
import textwrap
import traceback
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from rlgrade.calls import host
from rlgrade.errors import Failure, PartlyRight, describe
from rlgrade.judge.cells import inside as students_side
from rlgrade.judge.cells.link import Link
from rlgrade.judge.cells.recheck import Recheck
from rlgrade.judge.cells.remote import Remote, inspecting
from rlgrade.judge.student import Handle, Student
from rlgrade.load.jupyter import JUPYTER_NAMES
from rlgrade.load.nose import provide_nose
from rlgrade.results import Reason

_INSPECTING = (isinstance, issubclass, type, callable, vars)
# Global generators, but not `np.random.default_rng`.
_CHANCE = re.compile(r"\brandom\b(?!\.(default_rng|RandomState|Random)\b)|manual_seed")


def run_cell(
    student: Student,
    grade_id: str,
    source: str,
    *,
    given: str = "",
    before: Sequence[str] = (),
    shared: Collection[str] = (),
    out_of: float | None = None,
    inside: bool = False,
    folder: Path | None = None,
) -> None:
    """Run `source` on the student's variables as they were at the test cell `grade_id`.

    `given` is the instructor's own imports and helpers, which no student can replace. `before`
    holds code of earlier tests, which may fail. If the test sets or deletes a name in `shared`, the
    student's code sees that. With `out_of`, a last expression that is a number is the score out of
    so many points. With `inside`, it all runs in the student's process. Files are read in `folder`.
    """
    source, given, *before = (textwrap.dedent(code) for code in (source, given, *before))
    shared = student._call("your code", students_side.enter, grade_id, tuple(shared))
    try:
        if inside:
            earlier = (given, *before)
            recheck = Recheck(source, earlier)
            value, calls = student._call(
                "the test", students_side.run_here, earlier, recheck.source
            )
            recheck.confirm(calls)
        else:
            with contextlib.chdir(folder or "."):
                value = _run_outside(student, source, given, before, shared)
    except Failure as failure:
        # After these the process is gone, and loading it again would only cost time.
        if failure.reason not in (Reason.CRASH, Reason.MEMORY, Reason.RESOURCES, Reason.TIME):
            student._call("your code", students_side.leave)
        raise
    student._call("your code", students_side.leave)
    if out_of and isinstance(value, numbers.Real) and not isinstance(value, bool):
        share = round(float(value) / out_of, 9)
        if not 0 <= share <= 1:
            raise Failure(f"the test gave the score {value}, which is not from 0 to {out_of:g}")
        if share < 1:
            raise PartlyRight(f"the test gave {float(value):g} of {out_of:g} points", share)


def _run_outside(
    student: Student, source: str, given: str, before: Sequence[str], shared: Collection[str]
) -> Any:
    provide_nose()
    host.seed_everything(0)
    space = _Variables(student, shared, bool(_CHANCE.search("\n".join([source, given, *before]))))
    tree = _Noting().visit(ast.parse(source))
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            space.start(given)
            for code in before:
                with contextlib.suppress(Exception):
                    exec(code, space)
            value = students_side.run_code(ast.fix_missing_locations(tree), space)
    except Exception as error:
        space.link.raise_if_students(error)
        raise space.link.failure or _failure(error, source, space.compared) from None
    if space.link.failure:
        raise space.link.failure
    return value


def _failure(error: Exception, source: str, compared: dict[int, Any]) -> Failure:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [each.lineno or 1 for each in frames if each.filename == students_side.CELL_FILE]
    if not lines:
        return Failure(f"the test's own code raised {describe(error)}", Reason.FORM)
    text = source.split("\n")[lines[-1] - 1].strip()
    if not isinstance(error, AssertionError):
        return Failure(f"`{text}` raised {describe(error)}", Reason.FORM)
    message = [f"`{text}` failed.", str(error).strip()]
    if lines[-1] in compared and not isinstance(compared[lines[-1]], Remote):
        message.append(f"The left side was {reprlib.repr(compared[lines[-1]])}.")
    return Failure(" ".join(filter(None, message)))


class _Noting(ast.NodeTransformer):
    """Has each `assert a == b` note its left side, for the message."""

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        if isinstance(node.test, ast.Compare):
            arguments = [ast.Constant(node.lineno), node.test.left]
            node.test.left = ast.Call(ast.Name("__note__", ast.Load()), arguments, [])
        return node


class _Builtins(dict[str, Any]):
    """Python looks here for any name that the test has not set, so here are the student's too."""

    def __init__(self, link: Link, hidden: Collection[str]) -> None:
        ours = {kind.__name__: inspecting(kind, link) for kind in _INSPECTING}
        names = vars(builtins) | JUPYTER_NAMES | ours
        super().__init__({name: value for name, value in names.items() if name not in hidden})
        self._link = link

    def __missing__(self, name: str) -> Any:
        return self._link.call(name, host.lookup, name)


class _Variables(dict[str, Any]):
    """The test's globals."""

    def __init__(self, student: Student, shared: Collection[str], shares_chance: bool) -> None:
        self.link = Link(student, self, shares_chance)
        # By line: the left side of the last comparison that was asserted there.
        self.compared: dict[int, Any] = {}
        self._shared = shared
        self._started = False
        self._student = student
        self._students_names = set(self.link.request("your code", students_side.defined_names))
        self._builtins = _Builtins(self.link, shared)
        self._builtins["__note__"] = self._note
        super().__init__(__name__="__main__", __builtins__=self._builtins)

    def start(self, given: str) -> None:
        self.link.take_random_state()
        exec(given, self)
        for name in self._shared:
            self.pop(name, None)
        self._started = True

    def __contains__(self, name: object) -> bool:
        # A function of the test's takes its globals along, and those include the student's.
        return super().__contains__(name) or (self.link.is_packing and name in self._students_names)

    def __missing__(self, name: str) -> Handle:
        if not self.link.is_packing:
            raise KeyError(name)
        return Handle(self._student, name, name)

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        if self._started and name in self._shared:
            self.link.call(name, students_side.assign, name, value)

    def __delitem__(self, name: str) -> None:
        if name in self._shared or not super().__contains__(name):
            self.link.call(name, students_side.delete, name)
        self.pop(name, None)

    def _note(self, line: int, value: Any) -> Any:
        self.compared[line] = value
        return value
