"""Runs a submission in a child process, and replaces the child when it dies."""

import contextlib
import dataclasses
import pickle
import signal
from collections.abc import Mapping
from pathlib import Path

import msgspec

from rlgrade.calls import wire
from rlgrade.calls.runner import LOAD_SECONDS
from rlgrade.errors import CallFailed
from rlgrade.load.program import MAX_NOTES, Plan
from rlgrade.results import Note, Reason
from rlgrade.sandbox.child import Launch, Loaded, Loading
from rlgrade.sandbox.launch import Launcher
from rlgrade.sandbox.streams import receive, send
from rlgrade.sandbox.watchdog import Watchdog

MAX_LOAD_ATTEMPTS = 6
MAX_LOAD_MESSAGE = 2**17

_load_messages = msgspec.msgpack.Decoder(Loading | Loaded)


class RunnerFault(Exception):
    """A child failed before any student code had run."""


class Child:
    """One process, under watch."""

    def __init__(self, launcher: Launcher) -> None:
        self._process = launcher.start()
        self.scratch = self._process.scratch
        self.watchdog = Watchdog(self._process.pid, self._process.scratch)
        self._exit_code: int | None = None

    @property
    def usable(self) -> bool:
        return self._exit_code is None and self.watchdog.verdict is None

    def exchange(self, request: bytes | None, limit: int = wire.MAX_REPLY_BYTES) -> bytes:
        self.watchdog.waiting = object()
        try:
            if request is not None:
                send(self._process.writer, request)
            return receive(self._process.reader, limit)
        except (EOFError, OSError, ValueError):
            code = self.stop()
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


class RemoteRunner:
    """A runner for these files. Use it in a `with` statement."""

    def __init__(self, launcher: Launcher, files: Mapping[str, bytes], plan: Plan) -> None:
        self.notes: list[Note] = []
        self._launcher = launcher
        self._files = files
        self._plan = plan
        self._child: Child | None = None
        self._loaded = False
        self._unloadable: CallFailed | None = None

    def __enter__(self) -> "RemoteRunner":
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()

    @property
    def scratch(self) -> Path | None:
        return self._child.scratch if self._child else None

    def begin(self, seconds: float) -> None:
        if self._unloadable is None and not (self._child and self._child.usable):
            self._load()
        if self._child:
            self._child.watchdog.allow(seconds)

    def exchange(self, request: bytes) -> bytes:
        if self._child is None:
            raise self._unloadable or CallFailed("the process has ended", Reason.CRASH)
        return self._child.exchange(request)

    def discard(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None

    def _load(self) -> None:
        """Load the files, leaving out each top-level statement that hangs or crashes."""
        for _ in range(MAX_LOAD_ATTEMPTS):
            self.discard()
            self._child = child = Child(self._launcher)
            try:
                child.exchange(pickle.dumps(Launch(self._files, self._plan)))
            except CallFailed as error:
                raise RunnerFault(f"a process for student code could not start: {error}") from error
            child.watchdog.allow(LOAD_SECONDS)
            running = None
            try:
                while isinstance(message := _next_message(child), Loading):
                    running = (message.file, message.line)
            except CallFailed as error:
                failure = CallFailed(f"could not be loaded: its file {error}", error.reason)
                if running is None or running in self._plan.avoid:
                    break
                avoid = {**self._plan.avoid, running: str(error)}
                self._plan = dataclasses.replace(self._plan, avoid=avoid)
            else:
                # Only the first child's: a later one starts after hidden inputs have been seen.
                if not self._loaded:
                    self.notes, self._loaded = message.notes[:MAX_NOTES], True
                return
        self.discard()
        self._unloadable = failure


def _next_message(child: Child) -> Loading | Loaded:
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
