"""Runs one's own code in this process, where a debugger can reach it."""

import _thread
import ast
import io
import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from rlgrade.calls.host import Console, Host, ProgramHost, seed_everything
from rlgrade.calls.runner import out_of_time
from rlgrade.calls.tensors import warm_up
from rlgrade.course import Assignment
from rlgrade.course.libraries import confirm_installed, module_names
from rlgrade.errors import CallFailed, UserError
from rlgrade.load.limits import grading_warnings
from rlgrade.load.needs import packages_in
from rlgrade.load.plan import RELATED, WHOLE, WHOLE_NOTEBOOK, Budgets, Plan
from rlgrade.load.program import Program
from rlgrade.results import Note, Reason

MAX_PRINTS = 100
TICK = 0.01
# Only simulated. Not SIGINT, whose handler is the user's. Nothing sends SIGTERM on Windows.
TIMER_SIGNAL = getattr(signal, "SIGVTALRM", signal.SIGTERM)


def load_folder(
    assignment: Assignment, folder: Path, console: Console | None = None, budgets: Budgets = RELATED
) -> Program:
    """Load the assignment's files from `folder`, leaving out what grading would leave out."""
    confirm_installed(assignment)
    if not any((folder / file).is_file() for file in assignment.settings.files):
        raise UserError(f"{folder / assignment.settings.files[0]} is missing")
    wanted = dict.fromkeys(assignment.settings.files, sorted(assignment.wanted(assignment.public)))
    if assignment.original:
        budgets = WHOLE_NOTEBOOK
    timer = Timer()
    program = Program(
        folder,
        Plan(wanted, assignment.settings.provided, budgets, tests=assignment.tests),
        console.overrides if console else None,
        lambda statement, seconds: timer.allow(seconds),
    )
    with timer.running():
        program.load()
    timer.close()
    return program


def _notes_on(assignment: Assignment, program: Program) -> list[Note]:
    files = {source.file: source.data for source in program.sources.values()}
    return program.report.notes + warnings_for(assignment, files)


def warnings_for(assignment: Assignment, files: Mapping[str, bytes]) -> list[Note]:
    """Warn of what grading will not have or allow. It has whatever the provided files import."""
    given = {name: data for name, data in assignment.provided.items() if name.endswith(".py")}
    present = {Path(name).stem for name in (*given, *assignment.settings.files)}
    present |= {name for data in given.values() for name in packages_in(ast.parse(data))}
    present.update(module_names(assignment.settings.requires))
    return grading_warnings(files, assignment.questions, present)


class OutOfTime(KeyboardInterrupt):
    """Raised in code that has used its time. `except Exception` does not catch it."""


class Timer:
    """Interrupts the main thread when it has used its CPU time. Waiting in pdb uses none."""

    def __init__(self) -> None:
        self._deadline = float("inf")
        self._running = False
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def allow(self, seconds: float) -> None:
        self._deadline = time.process_time() + seconds

    @contextmanager
    def running(self) -> Iterator[None]:
        if threading.current_thread() is threading.main_thread():
            signal.signal(TIMER_SIGNAL, self._interrupt)
            self._running = True
        try:
            yield
        finally:
            self._running = False

    def close(self) -> None:
        self._closed.set()

    def _expired(self) -> bool:
        return self._running and time.process_time() > self._deadline

    def _watch(self) -> None:
        while not self._closed.wait(TICK):
            # Again and again, since a bare `except` swallows most interrupts.
            if self._expired():
                _thread.interrupt_main(TIMER_SIGNAL)

    def _interrupt(self, *_: object) -> None:
        # The code may have ended since the signal was sent.
        if self._expired():
            raise OutOfTime


class LocalRunner:
    """A runner for a host in this process."""

    scratch = None

    def __init__(self, host: Host, console: Console | None = None) -> None:
        self.notes: list[Note] = []
        self._host = host
        # Set if the code was loaded from files.
        self._loaded: tuple[Assignment, Program] | None = None
        self._console = console
        self._timer = Timer()
        self._seconds = self._left = 0.0

    @classmethod
    def for_folder(cls, assignment: Assignment, folder: Path) -> "LocalRunner":
        console = Console(MAX_PRINTS)
        seed_everything(0)
        program = load_folder(assignment, folder, console)
        runner = cls(ProgramHost(program), console)
        runner._loaded = assignment, program
        runner.notes = _notes_on(assignment, program)
        return runner

    def load_whole(self, failures: Iterable[Reason | None]) -> bool:
        """Load the files again and skip nothing, if that could mend these failures."""
        if not (self._loaded and self._loaded[1].report.calls_for_whole_load(failures)):
            return False
        assignment, program = self._loaded
        program.unload()
        # Or a plot would wait for its window to be closed.
        os.environ.setdefault("MPLBACKEND", "agg")
        with redirect_stdout(io.StringIO()):
            program = load_folder(assignment, program.folder, self._console, WHOLE)
        self._host, self._loaded = ProgramHost(program), None
        self.notes = _notes_on(assignment, program)
        return True

    def begin(self, seconds: float) -> None:
        warm_up()
        self._seconds = self._left = seconds
        if self._console:
            self._console.refill()

    def exchange(self, request: bytes) -> bytes:
        started = time.process_time()
        self._timer.allow(self._left)
        try:
            with self._timer.running():
                return self._host.answer(request)
        except OutOfTime as interrupt:
            _, _, where = self._host.explain(interrupt).message.partition("\n")
            message = f"{out_of_time(self._seconds)}\n{where}".strip()
            raise CallFailed(message, Reason.TIME) from None
        finally:
            self._left -= time.process_time() - started

    def discard(self) -> None:
        """This process is all that there is."""

    def close(self) -> None:
        self._timer.close()
