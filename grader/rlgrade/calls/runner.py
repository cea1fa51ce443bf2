"""What the checks need of whatever runs student code."""

from pathlib import Path
from typing import Protocol

from rlgrade.results import Note

ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Runner(Protocol):
    notes: list[Note]

    @property
    def scratch(self) -> Path | None:
        """The only folder that the code may write in, if it is confined to one."""

    def begin(self, seconds: float) -> None:
        """Start a check that may use this much CPU time."""

    def exchange(self, request: bytes) -> bytes:
        """Return the reply to a request. Raise CallFailed if none comes."""

    def discard(self) -> None:
        """Say that the process is in no state to go on."""


class Relay:
    """A runner that passes everything on to another. A subclass can overhear the exchanges."""

    def __init__(self, runner: Runner) -> None:
        self.notes = runner.notes
        self._runner = runner

    @property
    def scratch(self) -> Path | None:
        return self._runner.scratch

    def begin(self, seconds: float) -> None:
        self._runner.begin(seconds)

    def exchange(self, request: bytes) -> bytes:
        return self._runner.exchange(request)

    def discard(self) -> None:
        self._runner.discard()


def out_of_time(seconds: float) -> str:
    return f"ran for more than {seconds:g} s"
