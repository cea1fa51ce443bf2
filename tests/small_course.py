"""A course with one quick assignment, the template of `rlgrade new`, and work to hand in for it."""

import json
import subprocess
import sys

from rlgrade.author.start import start_assignment
from rlgrade.course import Course
from rlgrade.course.stub_parts import stub_parts
from rlgrade.explain.edits import apply_edit

NAME = "curiosity"
STUB = "curiosity.py"
NOTEBOOK = "curiosity.ipynb"
SEEN_ONCE = ({"counts.get(state, 0) + 1": "1"}, "count_visits")
# Right for the public check's walk, and wrong for the hidden one's.
AT_MOST_THREE = ({"counts.get(state, 0) + 1": "min(3, counts.get(state, 0) + 1)"}, "count_visits")


def small_assignment(root):
    return start_assignment(Course(root), NAME)


def solution(assignment, mistake=None):
    files = apply_edit(assignment.reference, *mistake, "") if mistake else assignment.reference
    return "".join(line for line in files[STUB].splitlines(True) if "###" not in line)


def filled(notebook, assignment, *codes, written="So that the true reward decides."):
    """The notebook's JSON, with the definitions in `codes` in their answer cells."""
    stored = json.loads(notebook)
    for code in codes:
        answers = dict(stub_parts(code, assignment.questions, assignment.settings.files))
        for each in stored["cells"]:
            kind, _, name = each["id"].partition("-")
            if kind == "answer" and name in answers:
                each["source"] = answers[name]
            elif kind == "written":
                each["source"] = written
    return stored


def cell(stored, cell_id):
    return next(each for each in stored["cells"] if each["id"] == cell_id)


def code_cell(source, cell_id="added"):
    blank = {"metadata": {}, "outputs": [], "execution_count": None}
    return {"cell_type": "code", "id": cell_id, "source": source, **blank}


def run(*command, cwd, check=True, env=None):
    """Run a program. One named by text is from this environment."""
    program, *arguments = command
    if isinstance(program, str):
        program = f"{sys.prefix}/bin/{program}"
    done = subprocess.run(
        [program, *arguments], cwd=cwd, env=env, text=True, capture_output=True, check=False
    )
    done.text = done.stdout + done.stderr
    assert not (check and done.returncode), done.text
    return done
