"""A class for `planning`: every file different, a third of them wrong, one in 50 endless."""

import ast
import contextlib
import random
import textwrap
import time
from dataclasses import dataclass

import direct_checks
import numpy as np
from planning_styles import BUGS, ENDLESS, STYLES

FILE = "vi_and_pi.py"
QUESTIONS = [signature.partition("(")[0] for signature in STYLES]
# Any sample that is a multiple of this has the class's share of endless loops.
ENDLESS_EVERY = 50


@dataclass(frozen=True)
class Submission:
    text: str
    right: bool


def own_compute(text):
    """Return the CPU seconds inside the student's functions, over all checks."""
    names, spent = {"__name__": "student"}, []
    exec(text, names)

    def timed(function):
        def call(*args, **kwargs):
            args = [np.array(each) if isinstance(each, np.ndarray) else each for each in args]
            started = time.process_time()
            try:
                return function(*args, **kwargs)
            finally:
                spent.append(time.process_time() - started)

        return call

    functions = {name: timed(names[name]) for name in QUESTIONS}
    for question in QUESTIONS:
        with np.errstate(all="ignore"), contextlib.redirect_stdout(None):
            direct_checks.passes(question, functions)
    return sum(spent)


def personal(text, number):
    """Give the code local names of its own, so that no two files compile alike."""
    tree = ast.parse(text)
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
        local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        local -= {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        for node in names:
            node.id += f"_{number}" * (node.id in local)
    return ast.unparse(tree) + "\n"


def in_some_style(chance, edit):
    while True:
        bodies = {
            head: textwrap.indent(chance.choice(each), "    ") for head, each in STYLES.items()
        }
        text = "import numpy as np\n" + "".join(f"def {h}:\n{body}\n" for h, body in bodies.items())
        # An exact solve has no use for `tol`, so that dropping it would be no bug.
        harmless = edit == BUGS[0] and "linalg.inv" in text
        if edit[0] in text and not harmless:
            return text.replace(*edit, 1)


def make_class(size, seed=0):
    """Return submissions by student."""
    chance = random.Random(seed)
    students = {}
    for number in range(size):
        endless, wrong = number % ENDLESS_EVERY == 20, number % 3 == 2
        edit = ENDLESS if endless else chance.choice(BUGS) if wrong else ("", "")
        text = personal(in_some_style(chance, edit), number)
        students[f"s{number:04}"] = Submission(text, not (endless or wrong))
    return students


def write_class(students, folder):
    for student, submission in students.items():
        (folder / student).mkdir(parents=True)
        (folder / student / FILE).write_text(submission.text)
    return folder
