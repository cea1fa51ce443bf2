"""Runs the top-level statements of one of a student's files, and records what goes wrong."""

import ast
import math
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import CodeType
from typing import Any

from rlgrade.course.original import TEST_MARK
from rlgrade.errors import describe
from rlgrade.load.checkpoints import CHECKPOINTS, Checkpoint
from rlgrade.load.lending import Lender
from rlgrade.load.needs import DEFINITIONS, IMPORTS, Needs, packages_in
from rlgrade.load.obstacles import (
    ANY_NAME,
    BY_REASON,
    Obstacle,
    is_installed,
    obstacle_behind,
    silent_obstacles,
)
from rlgrade.load.places import from_notebook, locate
from rlgrade.load.plan import Plan, Report, StatementId
from rlgrade.load.split import TOO_DEEP, source_lines
from rlgrade.load.statements import compile_statements
from rlgrade.results import Note, Where

MAX_NOTES = 30
MAX_STRAY_ERRORS = 3
MAX_DOUBTS = 3
MAX_TEXT = 300
# Once a budget is spent, each statement still gets this long, until the overdraft is spent too.
# So slow experiments do not crowd out a quick statement below them.
LEAST_SECONDS = 0.1
OVERDRAFT_SECONDS = 3

_UNREADABLE = re.compile(f"{TOO_DEEP}|too many (nested|levels|statically)|U\\+FFFD")


@dataclass(frozen=True)
class SourceFile:
    # Its path within the submission.
    file: str
    path: Path
    data: bytes

    @cached_property
    def text(self) -> str:
        return "\n".join(source_lines(self.data))

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"[^\W\d]\w*", self.text))

    @cached_property
    def imported(self) -> set[str]:
        """The words of its lines that import."""
        lines = [line for line in self.text.split("\n") if "import" in line]
        return set(re.findall(r"\w+", " ".join(lines)))

    @property
    def is_notebook(self) -> bool:
        return from_notebook(self.data)

    def locate(self, line: int) -> Where:
        return locate(self.file, self.data, line)


class Loading:
    """What the modules of one submission share while they load."""

    def __init__(
        self, plan: Plan, beside: set[str], announce: Callable[[StatementId, float], None]
    ) -> None:
        self.plan = plan
        self.announce = announce
        self.provided = {Path(file).stem for file in plan.provided}
        self.own = beside - self.provided
        self.report = Report()
        # Global names that are undefined because their statements met an obstacle.
        self.lost: dict[str, Obstacle] = {}
        self._spent = dict.fromkeys(plan.budgets._fields, 0.0)
        self._running: list[tuple[StatementId, float]] = []

    @cached_property
    def lender(self) -> Lender | None:
        """Made only once loading has begun, since the reference may import a provided file."""
        return Lender(self.plan.loan) if self.plan.loan else None

    def may_run(self, kind: str) -> bool:
        budget = getattr(self.plan.budgets, kind)
        return kind == "needed" or (budget and self._spent[kind] < budget + OVERDRAFT_SECONDS)

    def run(
        self, statement: StatementId, kind: str, code: CodeType, space: dict[str, Any]
    ) -> BaseException | None:
        """Run a statement on the budget of its kind, of which it may have half."""
        budget = getattr(self.plan.budgets, kind)
        seconds = max(LEAST_SECONDS, min(budget / 2, budget - self._spent[kind]))
        # The statements of a module that this one imports are charged for their own time.
        started = time.process_time() - sum(self._spent.values())
        self._running.append((statement, seconds))
        try:
            self.announce(statement, seconds)
            exec(code, space)
        except KeyboardInterrupt as interrupt:
            self.report.interrupted.append((statement, seconds))
            # It may have been asleep, which uses no CPU time.
            self._spent[kind] += seconds
            return interrupt
        except BaseException as error:
            return error
        finally:
            self._spent[kind] += max(0, time.process_time() - sum(self._spent.values()) - started)
            self._running.pop()
            self.announce(*(self._running[-1] if self._running else (statement, math.inf)))
        return None


class ModuleRun:
    def __init__(
        self,
        loading: Loading,
        source: SourceFile,
        space: dict[str, Any],
        stubs: Collection[str],
        asked: set[str],
    ) -> None:
        """`stubs` are those that this file stands for. Other files may use the names in `asked`."""
        self._loading = loading
        self._report = loading.report
        self._source = source
        self._space = space
        self._stubs = stubs
        self._graded = {name for stub in stubs for name in loading.plan.wanted[stub]}
        self._asked = asked
        self._statements, self._errors = compile_statements(
            source.text.split("\n"), str(source.path), as_main=source.is_notebook
        )
        lines = enumerate(source.text.split("\n") if loading.plan.tests and stubs else (), start=1)
        tests = {f"{TEST_MARK}{test}": test for test in loading.plan.tests}
        # The last of each, so that a file cannot ask for any number of copies.
        places = {tests[text]: number for number, text in lines if text in tests}
        self._tests = deque(sorted((number, test) for test, number in places.items()))

    def run(self) -> None:
        self._note_syntax_errors()
        if self._loading.lender:
            self._loading.lender.supply(self._stubs, self._space)
        waiting = []
        for index, kind in enumerate(self._kinds()):
            self._pass_tests(self._statements[index].node.lineno)
            error = self._attempt(index, kind)
            # A notebook's cells may be saved in another order than they were run in.
            if isinstance(error, NameError) and kind == "needed":
                waiting.append(index)
            elif error is not None:
                self._failed(index, kind, error)
        for index in waiting:
            if (error := self._attempt(index, "needed")) is not None:
                self._failed(index, "needed", error)
        self._pass_tests(math.inf)
        # Most files have neither, and are spared the search.
        if "except" in self._source.text or "system" in self._source.text:
            for index, (node, _) in enumerate(self._statements):
                for obstacle in dict.fromkeys(silent_obstacles(node)):
                    self._doubt(index, obstacle)

    def _pass_tests(self, line: float) -> None:
        """Keep the variables for each test of an imported notebook that stood above this line."""
        point = None
        while self._tests and self._tests[0][0] < line:
            point = point or Checkpoint.of(self._space)
            self._space.setdefault(CHECKPOINTS, {})[self._tests.popleft()[1]] = point

    def _note_syntax_errors(self) -> None:
        lines, strays = self._source.text.split("\n"), 0
        for line, message in self._errors:
            if _UNREADABLE.search(message):
                self._loading.lost[ANY_NAME] = Obstacle.SOURCE
            # Pasted output must not crowd out the note on a function.
            stray = not re.match(r"\s|def |class ", "".join(lines[line - 1 : line]))
            strays += stray
            if not stray or strays <= MAX_STRAY_ERRORS:
                ending = "The statement or function here was left out."
                self._note(line, f"Syntax error: {message}. {ending}")

    @cached_property
    def _needs(self) -> Needs:
        return Needs([node for node, _ in self._statements], self._graded, self._loading.own)

    def _kinds(self) -> list[str]:
        """Name, for each statement, the budget that it runs on."""
        provided = self._loading.provided
        if all(_is_free(node, provided) for node, _ in self._statements):
            # Another file's skipped statement could still set something up for these.
            self._report.stateless &= bool(self._stubs) and not self._source.imported & (
                self._loading.own - {Path(stub).stem for stub in self._loading.plan.wanted}
            )
            return ["needed"] * len(self._statements)
        wanted = self._graded | self._asked
        needed, related = self._needs.of(wanted), self._needs.of(wanted, related=True)
        self._report.stateless &= self._needs.stateless(needed, provided)
        return [
            "needed" if index in needed else "related" if index in related else "other"
            for index in range(len(self._statements))
        ]

    def _attempt(self, index: int, kind: str) -> BaseException | None:
        """Run a statement, unless it is to be left out. Return what it raised."""
        loading, (node, code) = self._loading, self._statements[index]
        statement = (self._source.file, index)
        if statement in loading.plan.avoid:
            trouble, reason = loading.plan.avoid[statement]
            self._note(node.lineno, f"This statement {trouble}, and was left out.", kind)
            self._obstructed(index, BY_REASON.get(reason))
        elif loading.may_run(kind) or (isinstance(node, DEFINITIONS) and not node.decorator_list):
            error = loading.run(statement, kind, code, self._space)
            if loading.lender:
                loading.lender.replace(self._space, is_stub=bool(self._stubs))
            return error
        elif getattr(loading.plan.budgets, kind):
            self._obstructed(index, Obstacle.TIME)
        else:
            self._skip(node)
        return None

    def _skip(self, node: ast.stmt) -> None:
        packages = set(packages_in(node)) if isinstance(node, IMPORTS) else set()
        if packages and not packages & self._loading.own:
            if not is_installed(package := packages.pop()):
                text = f"There is no module called {package} here, but no question needs it."
                self._note(node.lineno, text, "other")
            return
        self._report.skipped = True
        active = (ast.Expr, ast.Call, ast.Raise, ast.Assert, ast.While, ast.For)
        if any(isinstance(child, active) for child in ast.walk(node)):
            text = "This top-level code was not run, since no question seems to need it."
            self._note(node.lineno, text, "other")

    def _failed(self, index: int, kind: str, error: BaseException) -> None:
        node, code = self._statements[index]
        if isinstance(error, KeyboardInterrupt):
            self._note(node.lineno, "This statement took too long, and was stopped.", kind)
            self._obstructed(index, Obstacle.TIME)
            return
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code is not code:
            trace = trace.tb_next
        self._note(
            trace.tb_lineno if trace else node.lineno, f"This raised {describe(error)}", kind
        )
        self._obstructed(index, obstacle_behind(error, self._loading.lost))

    def _obstructed(self, index: int, obstacle: Obstacle | None) -> None:
        if obstacle is None:
            return
        names, node = self._needs.names[index], self._statements[index].node
        self._loading.lost |= dict.fromkeys(names.binds | (names.mentions & {ANY_NAME}), obstacle)
        # A failed import matters only if its name is used, and that raises a NameError.
        if not isinstance(node, IMPORTS):
            self._doubt(index, obstacle)

    def _doubt(self, index: int, obstacle: Obstacle) -> None:
        """Cast doubt on the failure of each name that may depend on this statement."""
        names = [name for name, chosen in self._dependencies.items() if index in chosen]
        for name in names:
            doubts = self._report.doubts.setdefault(name, [])
            if len(doubts) < MAX_DOUBTS:
                place = self._source.locate(self._statements[index].node.lineno).place
                doubts.append(f"the code at {place} {obstacle}")

    @cached_property
    def _dependencies(self) -> dict[str, set[int]]:
        every = {name for names in self._loading.plan.wanted.values() for name in names}
        elsewhere = self._needs.of(self._asked, related=True) if self._asked else set()
        own = {name: self._needs.of([name], related=True) for name in self._graded}
        return dict.fromkeys(every, elsewhere) | own

    def _note(self, line: int, text: str, kind: str = "needed") -> None:
        # Scratch work is what a notebook is for.
        scratch = self._source.is_notebook and kind != "needed"
        if not scratch and len(self._report.notes) < MAX_NOTES:
            self._report.notes.append(note_at(self._source.locate(line), text))


def note_at(where: Where, text: str) -> Note:
    file = where.place.rpartition(", line ")[0]
    return Note(
        file, where.line, where.source[:MAX_TEXT], text[:MAX_TEXT].encode(errors="replace").decode()
    )


def _is_free(node: ast.stmt, provided: set[str]) -> bool:
    """Whether running it takes less time than working out if it is needed."""
    match node:
        case ast.Import(names=[ast.alias(name=name)]) | ast.ImportFrom(module=str(name), level=0):
            return name in sys.modules or name in provided
    return isinstance(node, DEFINITIONS)
