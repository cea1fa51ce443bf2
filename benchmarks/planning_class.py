"""A class for `planning`: ordinary styles, every file different, a third of them wrong."""

import ast
import contextlib
import random
import signal
import time
from dataclasses import dataclass

import direct_checks
import numpy as np

from rlgrade.author.samples import samples
from rlgrade.course import Course

ASSIGNMENT = Course(direct_checks.ROOT).assignment("planning")
FILE = "vi_and_pi.py"
# The peers cannot grade these at all: a failing import, a prompt, a second file.
UNRULY = ("alternative-script", "alternative-own_module")


@dataclass(frozen=True)
class Submission:
    text: str
    right: bool
    # CPU seconds inside the student's functions, over all checks.
    compute: float


class Endless(BaseException):
    pass


def own_compute(text):
    """Return the time in the student's functions, or None if a check does not end in a second."""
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

    def interrupt(*_):
        raise Endless

    signal.signal(signal.SIGPROF, interrupt)
    functions = {name: timed(names[name]) for name in ASSIGNMENT.questions}
    try:
        for question in ASSIGNMENT.questions:
            signal.setitimer(signal.ITIMER_PROF, 1)
            with np.errstate(all="ignore"), contextlib.redirect_stdout(None):
                direct_checks.passes(question, functions)
    except Endless:
        return None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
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


def make_class(size, seed=0):
    """Return submissions by student. Endless loops are left out, since the peers would hang."""
    chance = random.Random(seed)
    every = [each for each in samples(ASSIGNMENT) if each.name not in UNRULY]
    compute, students = {}, {}
    while len(students) < size:
        kind = "wrong" if len(students) % 3 == 2 else "right"
        sample = chance.choice([each for each in every if each.kind == kind])
        if sample.name not in compute:
            compute[sample.name] = own_compute(sample.files[FILE])
        if compute[sample.name] is not None:
            text = personal(sample.files[FILE], len(students))
            students[f"s{len(students):04}"] = Submission(
                text, kind == "right", compute[sample.name]
            )
    return students


def write_class(students, folder):
    for student, submission in students.items():
        (folder / student).mkdir(parents=True)
        (folder / student / FILE).write_text(submission.text)
    return folder
