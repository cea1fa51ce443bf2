"""What the hidden part of a test cell calls under `nbgrader autograde`.

nbgrader shows that part in its feedback, so it holds only a call. The notebook that nbgrader is
running is graded from its file, as `rlgrade grade` would, whatever has happened in the kernel.
"""

import functools
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path

from rlgrade.course import Course
from rlgrade.grading.submission import grade_folder
from rlgrade.release.cell import cell_feedback
from rlgrade.results import Result, Status
from rlgrade.sandbox.launch import python_command
from rlgrade.sandbox.settings import Sandbox

# An exception would be recorded as a zero. Our SaveGrades takes this for "ask a person", and in a
# course without that step nbgrader reports the submission and records nothing.
NO_SCORE = math.inf


def score(course: str, name: str, question: str) -> float:
    """Print a question's feedback, and return its score for nbgrader's partial credit."""
    result = _result(os.environ.get("RLGRADE_COURSE", course), name)
    print(cell_feedback(result, question))
    if result.held:
        return NO_SCORE
    earned = sum(each.score for each in result.questions if each.name == question)
    # nbgrader gives up on a score that rounding has taken over the cell's points.
    return round(float(earned), 6)


@functools.cache
def _result(course: str, name: str) -> Result:
    from IPython.core.getipython import get_ipython

    # A cell may have changed the working folder.
    shell = get_ipython()
    folder = shell.starting_dir if shell else str(Path.cwd())
    # In another process, because one warning on this one's stderr would score zero.
    command = [*python_command(__name__), course, name, folder]
    done = subprocess.run(command, capture_output=True, cwd=folder, check=False)
    return Result("", Status.FAULT) if done.returncode else pickle.loads(done.stdout)


def main(course: str, name: str, folder: str) -> None:
    # nbgrader has run this code unconfined already, so there is nothing to refuse.
    result = grade_folder(
        Course.find(Path(course)).assignment(name), Path(folder), Sandbox("if possible")
    )
    sys.stdout.buffer.write(pickle.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
