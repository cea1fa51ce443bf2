"""The warm process from which children are forked.

It starts by exec with a clean environment and never sees a solution or a submission, so a child
inherits nothing worth reading. When its socket closes it kills its children and cleans up.
"""

import contextlib
import gc
import importlib
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from rlgrade.calls.tensors import warm_up
from rlgrade.errors import UserError
from rlgrade.load.uninitialised import fill_empty_arrays
from rlgrade.sandbox import child
from rlgrade.sandbox.confine import Confinement
from rlgrade.sandbox.settings import Sandbox
from rlgrade.sandbox.streams import take_standard_streams

MAX_MESSAGE = 2**16
COMMON_MODULES = ("copy", "math", "numpy.linalg", "numpy.random", "numpy.typing", "time")


class Server:
    def __init__(self, sandbox: Sandbox) -> None:
        self.scratches: dict[int, Path] = {}
        self._confinement = None
        try:
            if sandbox.confine != "no":
                self._confinement = Confinement(sandbox.secrets, sandbox.memory_mb)
        except UserError:
            if sandbox.confine == "required":
                raise

    def start(self, reading: int, writing: int) -> tuple[int, Path]:
        scratch = Path(tempfile.mkdtemp(prefix="rlgrade-")).resolve()
        pid = os.fork()
        if pid == 0:
            try:
                os.dup2(reading, 0)
                os.dup2(writing, 1)
                os.closerange(3, os.sysconf("SC_OPEN_MAX"))
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                tempfile.tempdir = None
                confine = partial(self._confine, scratch)
                child.serve(*take_standard_streams(), scratch, confine)
            finally:
                os._exit(1)
        os.close(reading)
        os.close(writing)
        self.scratches[pid] = scratch
        return pid, scratch

    def stop(self, pid: int) -> int:
        """Kill a child, remove its folder, and return its exit code."""
        os.kill(pid, signal.SIGKILL)
        _, status = os.waitpid(pid, 0)
        scratch = self.scratches.pop(pid)
        try:
            shutil.rmtree(scratch)
        except (OSError, RecursionError):
            # Folders may be unreadable, or nested deeper than Python can follow.
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, scratch], check=False)
        return os.waitstatus_to_exitcode(status)

    def _confine(self, scratch: Path) -> None:
        if self._confinement:
            self._confinement.enter(scratch)


def main(channel: socket.socket) -> None:
    sandbox, modules = pickle.loads(channel.recv(MAX_MESSAGE))
    # Before the libraries, of which a compiler such as Numba knows a function by its identity.
    fill_empty_arrays()
    for module in (*COMMON_MODULES, *modules):
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    warm_up()
    try:
        server = Server(sandbox)
    except UserError as error:
        channel.send(pickle.dumps(str(error)))
        return
    # The collector would otherwise write to, and so copy, every page in each child.
    gc.freeze()
    try:
        channel.send(pickle.dumps(None))
        while True:
            message, descriptors, _, _ = socket.recv_fds(channel, MAX_MESSAGE, 2)
            if not message:
                break
            reply = server.start(*descriptors) if descriptors else server.stop(int(message))
            channel.send(pickle.dumps(reply))
    finally:
        for pid in list(server.scratches):
            server.stop(pid)


if __name__ == "__main__":
    with contextlib.suppress(ConnectionError):
        main(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
