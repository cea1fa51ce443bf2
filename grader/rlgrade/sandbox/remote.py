"""Runs a submission in a child process, and replaces the child when it dies."""

import contextlib
import dataclasses
import pickle
import signal
from collections.abc import Mapping
from pathlib import Path

import msgspec

from rlgrade.calls import wire
from rlgrade.calls.runner import out_of_time
from rlgrade.errors import CallFailed
from rlgrade.load.module import MAX_NOTES
from rlgrade.load.plan import Budgets, Plan, Report, StatementId
from rlgrade.results import Note, Reason
from rlgrade.sandbox.child import Launch, Loaded, Running
from rlgrade.sandbox.launch import Launcher
from rlgrade.sandbox.streams import receive, send
from rlgrade.sandbox.watchdog import Watchdog

MAX_LOAD_ATTEMPTS = 6
MAX_LOAD_MESSAGE = 2**20
# A load may take this much longer than its budgets, for reading the files and for overdrafts.
SPARE_LOAD_SECONDS = 10
# Files are loaded again after each time-out, and for each second try. Once all of a submission's
# loads have taken this long, they get only small budgets.
MAX_LOADING_SECONDS = 30
SMALL_BUDGETS = Budgets(needed=2)

_load_messages = msgspec.msgpack.Decoder(Running | Loaded)


class RunnerFault(Exception):
    """A child failed before any student code had run, or could not be watched."""


class Child:
    """One process, under watch."""

    def __init__(self, launcher: Launcher) -> None:
        self._process = launcher.start()
        self.scratch = self._process.scratch
        self.watchdog = Watchdog(self._process.pid, self._process.scratch)
        self._exit_code: int | None = None

    @property
    def usable(self) -> bool:
        return self._exit_code is None and not (self.watchdog.verdict or self.watchdog.fault)

    def exchange(self, request: bytes | None, limit: int = wire.MAX_REPLY_BYTES) -> bytes:
        self.watchdog.waiting = object()
        try:
            if request is not None:
                send(self._process.writer, request)
            return receive(self._process.reader, limit)
        except (EOFError, OSError, ValueError):
            code = self.stop()
            if self.watchdog.fault:
                raise RunnerFault(
                    f"student code could not be watched: {self.watchdog.fault}"
                ) from None
            raise self.watchdog.verdict or CallFailed(_ending(code), Reason.CRASH) from None
        finally:
            self.watchdog.waiting = None

    def stop(self) -> int:
        if self._exit_code is None:
            self.watchdog.close()
            self._exit_code = self._process.stop()
            self._process.reader.close()
            with contextlib.suppress(OSError):
                self._process.writer.close()
        return self._exit_code


@dataclasses.dataclass
class LoadHistory:
    """What the loads of one submission have cost so far, so that later ones need not pay again."""

    seconds: float = 0
    stopped: dict[StatementId, tuple[str, Reason]] = dataclasses.field(default_factory=dict)
    # Kept apart, since a process that holds the reference must not choose what the feedback says.
    stopped_with_loan: dict[StatementId, tuple[str, Reason]] = dataclasses.field(
        default_factory=dict
    )


class RemoteRunner:
    """A runner for these files. Use it in a `with` statement."""

    def __init__(
        self,
        launcher: Launcher,
        files: Mapping[str, bytes],
        plan: Plan,
        history: LoadHistory | None = None,
    ) -> None:
        self.notes: list[Note] = []
        # Of the last load. Its process had seen no check's inputs when it made it.
        self.report = Report()
        self.unloadable: CallFailed | None = None
        self._history = history or LoadHistory()
        self._stopped = self._history.stopped_with_loan if plan.loan else self._history.stopped
        self._stopped |= self._history.stopped
        self._launcher = launcher
        self._files = files
        self._plan = plan
        self._child: Child | None = None
        self._loaded = False

    def __enter__(self) -> "RemoteRunner":
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()

    @property
    def scratch(self) -> Path | None:
        return self._child.scratch if self._child else None

    def begin(self, seconds: float) -> None:
        if self.unloadable is None and not (self._child and self._child.usable):
            self._load()
        if self._child:
            self._child.watchdog.allow(seconds)

    def exchange(self, request: bytes) -> bytes:
        if self._child is None:
            raise self.unloadable or CallFailed("the process has ended", Reason.CRASH)
        return self._child.exchange(request)

    def discard(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None

    def _load(self) -> None:
        """Load the files, leaving out each top-level statement that ends the process."""
        for _ in range(MAX_LOAD_ATTEMPTS):
            child = self._start()
            running = None
            try:
                while isinstance(message := _next_message(child), Running):
                    running = message.statement
                    child.watchdog.interrupt_after(message.seconds)
            except CallFailed as error:
                failure = CallFailed(f"could not be loaded: its file {error}", error.reason)
                if running is None or running in self._stopped:
                    break
                self._stopped[running] = (str(error), error.reason)
            else:
                self.report = message.report
                for statement, seconds in self.report.interrupted:
                    self._stopped[statement] = (out_of_time(round(seconds, 1)), Reason.TIME)
                # Only the first child's, which shows what each statement did when it was tried.
                if not self._loaded:
                    self.notes, self._loaded = self.report.notes[:MAX_NOTES], True
                return
            finally:
                self._history.seconds += child.watchdog.used
        self.discard()
        self.unloadable = failure

    def _start(self) -> Child:
        self.discard()
        plan = dataclasses.replace(self._plan, avoid=self._stopped)
        spare = SPARE_LOAD_SECONDS
        if self._history.seconds > MAX_LOADING_SECONDS:
            plan, spare = dataclasses.replace(plan, budgets=SMALL_BUDGETS), 1
        self._child = child = Child(self._launcher)
        try:
            child.exchange(pickle.dumps(Launch(self._files, plan)))
        except CallFailed as error:
            raise RunnerFault(f"a process for student code could not start: {error}") from error
        child.watchdog.allow(sum(plan.budgets) + spare)
        return child


def _next_message(child: Child) -> Running | Loaded:
    try:
        return _load_messages.decode(child.exchange(None, MAX_LOAD_MESSAGE))
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise CallFailed("wrote to the grader's own channel", Reason.CRASH) from None


def _ending(code: int) -> str:
    if code >= 0:
        return f"ended the process, with exit code {code}"
    if -code == getattr(signal, "SIGKILL", None):
        return "closed or wrote to the grader's own channel"
    return f"crashed the process: {signal.strsignal(-code)}"
