"""The process that holds one submission."""

import math
import os
import pickle
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import IO, NoReturn

import msgspec

from rlgrade.calls.host import Console, ProgramHost, seed_everything
from rlgrade.load.plan import Plan, Report, StatementId
from rlgrade.load.program import Program
from rlgrade.sandbox.streams import receive, send, take_standard_streams


@dataclass(frozen=True)
class Launch:
    files: Mapping[str, bytes]
    plan: Plan


class Running(msgspec.Struct, tag=True):
    """The statement about to run, which is the one to blame if nothing more is heard."""

    statement: StatementId
    seconds: float


class Loaded(msgspec.Struct, tag=True):
    report: Report


def serve(
    reader: IO[bytes], writer: IO[bytes], scratch: Path, confine: Callable[[], None]
) -> NoReturn:
    """Load the submission that arrives first, then answer requests until there are no more."""
    try:
        launch: Launch = pickle.loads(receive(reader))
        os.chdir(scratch)
        os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "MPLCONFIGDIR"), str(scratch)))
        for name, data in launch.files.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(data)
        confine()
        # Whatever goes wrong before this message is the grader's fault, and after it the student's.
        send(writer, b"ready")
        warnings.simplefilter("ignore")
        sys.argv = [next(iter(launch.plan.wanted))]
        seed_everything(0)
        program = _load(scratch, launch.plan, writer)
        host = ProgramHost(program)
        send(writer, msgspec.msgpack.encode(Loaded(program.report)))
        while True:
            send(writer, host.answer(receive(reader)))
    finally:
        os._exit(1)


def _load(scratch: Path, plan: Plan, writer: IO[bytes]) -> Program:
    """Load the files. The watchdog sends SIGINT when a statement has had its time."""
    earliest = math.inf

    def announce(statement: StatementId, seconds: float) -> None:
        nonlocal earliest
        earliest = time.monotonic() + seconds
        if seconds < math.inf:
            send(writer, msgspec.msgpack.encode(Running(statement, seconds)))

    def interrupt(number: int, frame: FrameType | None) -> None:
        # The signal may have been meant for a statement that has ended since.
        files = (each.f_code.co_filename for each, _ in traceback.walk_stack(frame))
        if time.monotonic() >= earliest and any(map(program.owns, files)):
            raise KeyboardInterrupt

    program = Program(scratch, plan, Console(0).overrides, announce)
    signal.signal(signal.SIGINT, interrupt)
    program.load()
    return program


if __name__ == "__main__":
    serve(*take_standard_streams(), Path.cwd(), confine=lambda: None)
