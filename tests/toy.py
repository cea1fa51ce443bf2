"""Makes small courses for tests of the engine."""

import textwrap

from rlgrade.author.generate import generate
from rlgrade.course import Course
from rlgrade.grade.job import Job
from rlgrade.grading.submission import Grading

SEED = "a seed for tests"
HEADER = """
import numpy as np
import pytest

from rlgrade.judge.expect import *
"""


def make_course(root, reference, questions, public, hidden="", mistakes=None, seconds=2):
    """Write a course with one assignment, `toy`. `questions` maps names to (points, uses)."""
    settings = f'format = 1\ntitle = "Toy"\nfiles = ["toy.py"]\nseconds = {seconds}\n[questions]\n'
    handout = "# Toy\n"
    for name, (points, uses) in questions.items():
        settings += f"{name} = {{ points = {points}, uses = {list(uses)} }}\n"
        handout += f"\n### `{name}` ({points} points)\n\nWrite it.\n"
    files = {
        "assignments/toy/assignment.toml": settings,
        "assignments/toy/README.md": handout,
        "assignments/toy/test_public.py": HEADER + textwrap.dedent(public),
        "assignments/toy/experiment.py": "def run(student, out):\n    return {}\n",
        "solutions/toy/toy.py": reference,
        "solutions/toy/test_hidden.py": HEADER + textwrap.dedent(hidden),
    }
    if mistakes:
        files["solutions/toy/mistakes.py"] = mistakes
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))
    assignment = Course(root).assignment("toy")
    generate(assignment)
    return assignment


def job(text, file="toy.py", **others):
    files = {file: textwrap.dedent(text), **{f"{name}.py": code for name, code in others.items()}}
    return Job("student", {name: code.encode() for name, code in files.items()}, SEED)


def graded(assignment, pool, files):
    """The result of all that a student handed in, explained."""
    grading = Grading(assignment, pool, SEED)
    return grading.explain(grading.score("student", files), files)


def scores(result):
    return {question.name: question.score for question in result.questions}
