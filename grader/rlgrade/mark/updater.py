"""Rewrites the sheets, uploads and pages soon after a mark is saved.

That is done in a process of its own, which may have to wait for a run of the grader, and which
takes seconds for a large class. Marking waits for neither.
"""

import subprocess
import sys
import threading
from pathlib import Path

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.output.reopen import rewrite

# Seconds without a new mark before the files are rewritten.
PAUSE = 1.5


class Updater:
    def __init__(self, out: Path, assignment: Assignment) -> None:
        # Why the last update failed.
        self.problem = ""
        self._command = [sys.executable, "-P", "-m", __name__, str(out), str(assignment.public)]
        self._asked = self._done = 0
        self._timer: threading.Timer | None = None
        self._running = threading.Lock()

    @property
    def pending(self) -> bool:
        return self._done < self._asked

    def ask(self) -> None:
        self._asked += 1
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(PAUSE, self.update)
        self._timer.daemon = True
        self._timer.start()

    def update(self) -> None:
        """Return once all that was asked for is done, or has failed."""
        with self._running:
            if self.pending:
                asked = self._asked
                # In a session of its own, Ctrl-C does not stop it halfway.
                done = subprocess.run(
                    self._command, capture_output=True, check=False, start_new_session=True
                )
                said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                self.problem = (said or "the update was stopped") if done.returncode else ""
                self._done = asked


if __name__ == "__main__":
    try:
        rewrite(Path(sys.argv[1]), Assignment.read(Path(sys.argv[2])))
    except (UserError, OSError) as error:
        sys.exit(" ".join(str(error).split()))
