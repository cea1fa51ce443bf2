"""Starts the processes that hold student code."""

import contextlib
import os
import pickle
import shutil
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from rlgrade.calls.runner import ONE_THREAD
from rlgrade.errors import UserError
from rlgrade.sandbox.settings import Sandbox

# Only what Python needs to start. The instructor's environment may hold tokens.
INHERITED = (
    *("PYTHONPATH", "LD_LIBRARY_PATH", "TMPDIR", "TEMP", "SYSTEMROOT"),
    *("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
)


@dataclass(frozen=True)
class Process:
    pid: int
    reader: IO[bytes]
    writer: IO[bytes]
    scratch: Path
    # Kills it, cleans up, and returns its exit code.
    stop: Callable[[], int]


def refusal(cause: str) -> UserError:
    return UserError(
        f"student code cannot be confined here: {cause}. Pass --container to grade in one, "
        "or --unconfined if you trust every submission with your files."
    )


def can_confine() -> bool:
    """Whether this is Linux, with Landlock or else as root."""
    if sys.platform != "linux":
        return False
    import py_landlock

    with contextlib.suppress(py_landlock.LandlockError):
        return py_landlock.get_abi_version() > 0
    return os.geteuid() == 0


def python_command(module: str) -> list[str]:
    # -P, or a student's file in the working folder could stand in for a library.
    return [sys.executable, "-P", "-m", module]


def clean_environment() -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        **ONE_THREAD,
        "PATH": os.defpath + ":/sbin:/usr/sbin",
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "PYTHONBREAKPOINT": "0",
        "PYTHONUTF8": "1",
        "MALLOC_ARENA_MAX": "1",
        "MPLBACKEND": "agg",
    }


class Forker:
    """Forks each process from a warm server that has imported `modules`."""

    def __init__(self, sandbox: Sandbox, modules: Sequence[str]) -> None:
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._server = subprocess.Popen(
                [*python_command("rlgrade.sandbox.server"), str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=clean_environment(),
                cwd="/",
                # Out of reach of Ctrl-C, so that it lives to clean up.
                start_new_session=True,
            )
        self._channel.send(pickle.dumps((sandbox, modules)))

    def wait_until_ready(self) -> None:
        if cause := self._reply():
            raise refusal(cause)

    def start(self) -> Process:
        their_reader, writer = os.pipe()
        reader, their_writer = os.pipe()
        socket.send_fds(self._channel, [b"start"], [their_reader, their_writer])
        os.close(their_reader)
        os.close(their_writer)
        pid, scratch = self._reply()

        def stop() -> int:
            self._channel.send(b"%d" % pid)
            return self._reply()

        return Process(pid, os.fdopen(reader, "rb"), os.fdopen(writer, "wb"), scratch, stop)

    def close(self) -> None:
        self._channel.close()
        self._server.wait()

    def _reply(self) -> Any:
        return pickle.loads(self._channel.recv(2**16))


class Spawner:
    """Starts a new, unconfined Python for each process, where forking is unsafe or missing."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def wait_until_ready(self) -> None:
        if self._sandbox.confine == "required":
            raise refusal("this is not Linux")

    def start(self) -> Process:
        scratch = Path(tempfile.mkdtemp(prefix="rlgrade-")).resolve()
        child = subprocess.Popen(
            python_command("rlgrade.sandbox.child"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=clean_environment(),
            cwd=scratch,
        )
        assert child.stdin and child.stdout

        def stop() -> int:
            child.kill()
            child.wait()
            shutil.rmtree(scratch, ignore_errors=True)
            return child.returncode

        return Process(child.pid, child.stdout, child.stdin, scratch, stop)

    def close(self) -> None:
        """Nothing outlives a process."""


Launcher = Forker | Spawner


def open_launcher(sandbox: Sandbox, modules: Sequence[str]) -> Launcher:
    return Forker(sandbox, modules) if sys.platform == "linux" else Spawner(sandbox)
