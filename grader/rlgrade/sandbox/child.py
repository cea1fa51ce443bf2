"""The process that holds one submission."""

import os
import pickle
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NoReturn

import msgspec

from rlgrade.calls.host import Console, Host, seed_everything
from rlgrade.load.program import Plan, Program
from rlgrade.results import Note
from rlgrade.sandbox.streams import receive, send, take_standard_streams


@dataclass(frozen=True)
class Launch:
    files: Mapping[str, bytes]
    plan: Plan


class Loading(msgspec.Struct, tag=True):
    """The statement about to run, which is the one to blame if nothing more is heard."""

    file: str
    line: int


class Loaded(msgspec.Struct, tag=True):
    notes: list[Note]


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

        def announce(file: str, line: int) -> None:
            send(writer, msgspec.msgpack.encode(Loading(file, line)))

        warnings.simplefilter("ignore")
        sys.argv = [next(iter(launch.plan.wanted))]
        seed_everything(0)
        program = Program(scratch, launch.plan, Console(0).overrides, announce)
        program.load()
        send(writer, msgspec.msgpack.encode(Loaded(program.notes)))
        host = Host(program.names, program.owns)
        while True:
            send(writer, host.answer(receive(reader)))
    finally:
        os._exit(1)


if __name__ == "__main__":
    serve(*take_standard_streams(), Path.cwd(), confine=lambda: None)
