"""Runs one's own code in this process, where a debugger can reach it."""

import _thread
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rlgrade.calls.host import Console, Host, seed_everything
from rlgrade.calls.runner import LOAD_SECONDS, out_of_time
from rlgrade.course import Assignment
from rlgrade.errors import CallFailed, UserError
from rlgrade.load.program import Plan, Program
from rlgrade.results import Note, Reason

MAX_PRINTS = 100
TICK = 0.01
# Only simulated. Not SIGINT, whose handler is the user's. Nothing sends SIGTERM on Windows.
TIMER_SIGNAL = getattr(signal, "SIGVTALRM", signal.SIGTERM)


def load_folder(assignment: Assignment, folder: Path, console: Console | None = None) -> Program:
    """Load the assignment's files from `folder`, leaving out what grading would leave out."""
    if not any((folder / file).is_file() for file in assignment.settings.files):
        raise UserError(f"{folder / assignment.settings.files[0]} is missing")
    wanted = dict.fromkeys(assignment.settings.files, sorted(assignment.wanted(assignment.public)))
    timer = Timer()
    program = Program(
        folder,
        Plan(wanted, assignment.settings.provided),
        console.overrides if console else None,
        lambda file, line: timer.allow(LOAD_SECONDS),
    )
    with timer.running():
        program.load()
    timer.close()
    return program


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
        self._console = console
        self._timer = Timer()
        self._seconds = self._left = 0.0

    @classmethod
    def for_folder(cls, assignment: Assignment, folder: Path) -> "LocalRunner":
        console = Console(MAX_PRINTS)
        seed_everything(0)
        program = load_folder(assignment, folder, console)
        host = Host(program.names, program.owns)
        runner = cls(host, console)
        runner.notes = program.notes
        return runner

    def begin(self, seconds: float) -> None:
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
