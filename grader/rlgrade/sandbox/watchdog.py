"""Kills a process that goes past its limits."""

import contextlib
import os
import signal
import sys
import threading
from pathlib import Path

import psutil

from rlgrade.calls.runner import out_of_time
from rlgrade.errors import CallFailed
from rlgrade.results import Reason

TICK = 0.025
MAX_THREADS = 64
MAX_SCRATCH_BYTES = 128 * 2**20
MAX_SCRATCH_FILES = 2000
# A file that is deleted but still open or mapped fills the disk unseen, so writes are counted too.
MAX_WRITTEN_BYTES = 512 * 2**20
# The backstop, as a multiple of the CPU limit. Only a process that is starved of CPU meets it.
WALL_FACTOR = 100
# A process also sleeps once it has replied, until a busy machine gives us our turn to read.
GRACE_TICKS = 10
# How long a process may ignore its interrupts before it is killed.
INTERRUPT_SECONDS = 1


class Watchdog:
    """Counts CPU time, and time spent asleep while we wait. A busy machine adds to neither."""

    def __init__(self, pid: int, scratch: Path) -> None:
        self.verdict: CallFailed | None = None
        # Why watching failed. The process is then killed, and that is not the student's fault.
        self.fault = ""
        # Stands for the reply that we are waiting for, if any.
        self.waiting: object | None = None
        self._pid = pid
        self._scratch = scratch
        self._allowance = _Allowance(float("inf"))
        self._step: _Allowance | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    @property
    def used(self) -> float:
        """The seconds counted since the last `allow`."""
        return self._allowance.used

    def allow(self, seconds: float) -> None:
        self._allowance, self._step = _Allowance(seconds), None

    def interrupt_after(self, seconds: float) -> None:
        """Start one step of the allowed work, which is sent SIGINT once it has had this long."""
        self._step = _Allowance(seconds)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        if self._closed.wait(TICK):
            return
        try:
            process = psutil.Process(self._pid)
            while (verdict := self._inspect(process)) is None:
                if self._closed.wait(TICK):
                    return
            self.verdict = verdict
        except BaseException as error:
            # psutil says the same of a process that has ended and of one that /proc hides.
            if not isinstance(error, psutil.NoSuchProcess) or _is_hidden(self._pid):
                self.fault = f"{type(error).__name__}: {error}"
        # Not through psutil, which may be what failed. The id is still the child's: it is only
        # reaped after `close`.
        with contextlib.suppress(OSError):
            os.kill(self._pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    def _inspect(self, process: psutil.Process) -> CallFailed | None:
        allowance, step = self._allowance, self._step
        with process.oneshot():
            cpu = sum(process.cpu_times()[:2])
            asleep = process.status() == psutil.STATUS_SLEEPING
            threads = process.num_threads()
        # Steps make one long wait, or many short sleeps would never be counted.
        if allowance.spent(cpu, self if step else self.waiting, asleep):
            return CallFailed(out_of_time(allowance.seconds), Reason.TIME)
        if step and step.spent(cpu, step, asleep):
            if step.used > step.seconds + INTERRUPT_SECONDS:
                return CallFailed(out_of_time(round(step.seconds, 1)), Reason.TIME)
            if os.name == "posix":
                os.kill(self._pid, signal.SIGINT)
        if threads > MAX_THREADS:
            return CallFailed(f"started more than {MAX_THREADS} threads", Reason.RESOURCES)
        if _overfull(self._scratch) or _written(process) > MAX_WRITTEN_BYTES:
            limits = f"{MAX_SCRATCH_BYTES >> 20} MB or {MAX_SCRATCH_FILES} files"
            return CallFailed(f"wrote more than {limits}", Reason.RESOURCES)
        return None


class _Allowance:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._cpu: float | None = None
        self.used = self._waited = 0.0
        self._waiting: object | None = None
        self._ticks = 0

    def spent(self, cpu: float, waiting: object | None, asleep: bool) -> bool:
        """Account for one tick. Ticks, not the clock, so that a suspended laptop costs nothing."""
        computed = 0.0 if self._cpu is None else cpu - self._cpu
        self._ticks = self._ticks + 1 if waiting and waiting is self._waiting else 0
        self._cpu, self._waiting = cpu, waiting
        dozing = asleep and not computed and self._ticks > GRACE_TICKS
        self.used += TICK if dozing else computed
        self._waited += TICK if waiting else 0
        return self.used > self.seconds or self._waited > WALL_FACTOR * self.seconds


def _is_hidden(pid: int) -> bool:
    """A child that has ended is still listed in /proc until it is reaped."""
    return sys.platform == "linux" and not Path(f"/proc/{pid}/stat").exists()


def _written(process: psutil.Process) -> int:
    try:
        return process.io_counters().write_bytes
    except (AttributeError, NotImplementedError, ValueError, psutil.AccessDenied):
        return 0  # Not every system counts them, and psutil cannot read gVisor's format.


def _overfull(scratch: Path) -> bool:
    folders, files, size = [str(scratch)], 0, 0
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with contextlib.suppress(FileNotFoundError):
                        size += entry.stat(follow_symlinks=False).st_size
                    files += 1
                    if size > MAX_SCRATCH_BYTES or files > MAX_SCRATCH_FILES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True  # A folder that cannot be measured may hold anything.
    return False
