"""What Python needs to work in a browser."""

import signal
import sys
from collections.abc import Callable
from types import FrameType, ModuleType


def prepare() -> None:
    """Stand in for process locks, which Gymnasium imports and a browser lacks."""
    locks = ModuleType("multiprocessing.synchronize")
    vars(locks).update(Semaphore=object)
    sys.modules[locks.__name__] = locks
    # A provided file may change twice within the second by which cached bytecode is dated.
    sys.dont_write_bytecode = True


def on_alarm(locate: Callable[[FrameType], object], send: Callable[[object], object]) -> int:
    """At each alarm, `send` what `locate` says of the running frame. Return the signal's number."""
    signal.signal(signal.SIGALRM, lambda _, frame: frame and send(locate(frame)))
    return int(signal.SIGALRM)
