"""What Pyodide needs before Gymnasium can be imported."""

import sys
from types import ModuleType


def prepare() -> None:
    """Stand in for process locks, which Gymnasium imports and a browser lacks."""
    locks = ModuleType("multiprocessing.synchronize")
    vars(locks).update(Semaphore=object)
    sys.modules[locks.__name__] = locks
    # The student's file may change twice within the second by which cached bytecode is dated.
    sys.dont_write_bytecode = True
