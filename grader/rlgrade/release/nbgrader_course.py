"""An nbgrader course folder: we write `source/`, and nbgrader makes `release/` from it."""

import os
import shutil
import subprocess
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from rlgrade.author.archive import files_in, under, write_folder
from rlgrade.author.notebook import notebook_bytes, notebook_cells, notebook_name
from rlgrade.course import SETTINGS, Assignment
from rlgrade.errors import UserError
from rlgrade.output.files import read_if_there
from rlgrade.release.forms import render
from rlgrade.release.student import support_files
from rlgrade.sandbox.launch import python_command

CONFIG = "nbgrader_config.py"
GRADEBOOK = "gradebook.db"
INSTALL = "nbgrader is not installed: pip install 'nbgrader>=0.9.5'"


def source_files(assignment: Assignment) -> dict[str, bytes]:
    """The contents of source/NAME. Only the notebook holds anything secret."""
    course = str(assignment.course.root)
    hidden = {
        question: render("hidden-tests.py", course=course, name=assignment.name, question=question)
        for question in assignment.questions
    }
    notebook = notebook_bytes(notebook_cells(assignment, assignment.reference, hidden))
    # No stubs: autograde would put them over a student's own files.
    stubs = assignment.settings.files
    files = {name: data for name, data in support_files(assignment).items() if name not in stubs}
    return files | {notebook_name(assignment): notebook}


def course_state(assignment: Assignment, root: Path) -> dict[str, bytes]:
    """What `write_course` reads and writes in `root`, and the path that its notebook holds."""
    state = {name: read_if_there(root / name) for name in (CONFIG, GRADEBOOK)}
    for step in ("source", "release"):
        state |= under(step, files_in(root / step / assignment.name))
    return state | {"course": bytes(assignment.course.root)}


def write_course(assignment: Assignment, root: Path) -> dict[str, bytes] | None:
    """Add the assignment to the course in `root`, which keeps its gradebook and submissions.

    Return the files that nbgrader released, or None if it is not installed.
    """
    files = source_files(assignment)
    source = root / "source" / assignment.name
    if source.exists() and not (source / SETTINGS).exists():
        raise UserError(f"{source} is another assignment of that name, and was left as it is")
    shutil.rmtree(source, ignore_errors=True)
    write_folder(source, files)
    if not (root / CONFIG).exists():
        write_folder(root, {CONFIG: render(CONFIG).encode()})
    if not find_spec("nbgrader"):
        return None
    command = [*python_command("nbgrader"), "generate_assignment", "--force", assignment.name]
    # nbgrader makes its gradebook with the program alembic, and our environment may not be active.
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    environment = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"`nbgrader generate_assignment` failed in {root}:\n{done.stderr}")
    return files_in(root / "release" / assignment.name)
