"""The `student` fixture serves any plain function or class, confined or in this process."""

import dataclasses
import subprocess
import sys

import pytest

from rlgrade.errors import UserError
from rlgrade.judge.student import CallFailed, Student
from rlgrade.load.plan import Plan
from rlgrade.results import Reason, Status
from rlgrade.sandbox.launch import Spawner
from rlgrade.sandbox.remote import RemoteRunner
from rlgrade.sandbox.settings import Sandbox
from rlgrade.terminal import result_text
from rlgrade.workers.pool import Pool
from toy import job, make_course, scores

REFERENCE = """
import random

import numpy as np

LIMITS = {"low": (0, 1)}


def echo(value, **options):
    ### BEGIN SOLUTION
    return (value, options) if options else value
    ### END SOLUTION


def bump(items, key):
    ### BEGIN SOLUTION
    items[key] += 1
    ### END SOLUTION


def draw():
    ### BEGIN SOLUTION
    sources = (random, random.Random(), np.random, np.random.default_rng())
    return tuple(source.random() for source in sources)
    ### END SOLUTION


class Stack:
    def __init__(self):
        ### BEGIN SOLUTION
        self.items = []
        ### END SOLUTION

    def push(self, item):
        self.items.append(item)

    def apply(self, function):
        return [function(item) for item in self.items]

    def __len__(self):
        return len(self.items)

    def __iter__(self):
        return iter(self.items)
"""
PUBLIC = '''
from rlgrade.judge.student import CallFailed

@pytest.fixture(scope="session")
def shared():
    return {"table": np.zeros(2), "count": 0}

@pytest.mark.points(1)
def test_plain_data(student):
    """Plain data comes back as it went."""
    value = {(1, "a"): [None, True, 2**70, 1.5, b"x", {3}], "z": (1j, frozenset())}
    assert student.echo(value) == value
    assert student.echo(1, label=2) == (1, {"label": 2})
    assert student.echo(np.arange(4, dtype="i2").reshape(2, 2).T).tolist() == [[0, 2], [1, 3]]
    assert student.LIMITS == {"low": (0, 1)}

@pytest.mark.points(1)
@pytest.mark.parametrize("again", [1, 2])
def test_changes(student, shared, again):
    """Changes come back, and last for check {again} alone."""
    table = shared["table"]
    student.bump(shared, "count")
    student.bump(shared, "table")
    student.bump(items=table, key=0)
    assert shared["count"] == 1 and shared["table"] is table and table.tolist() == [2, 1]

@pytest.mark.points(1)
def test_held(student):
    """Held values change on the other side."""
    held = student.hold([1])
    student.bump(held, 0)
    assert student.fetch(held) == [2]
    with pytest.raises(CallFailed) as caught:
        student.bump(held, 5)
    assert caught.value.error == "IndexError"
    with pytest.raises(AssertionError, match="changed its argument number 1"):
        student.bump(frozen(np.zeros(1)), 0)

@pytest.mark.points(1)
def test_draw(student):
    """Draws differ."""
    assert len({*student.draw(), *student.draw()}) == 8

def square(x):
    return x * x

@pytest.mark.points(1)
def test_class(student):
    """A class has its methods and attributes."""
    stack = student.Stack()
    stack.push(3)
    stack.items = [*stack.items, 4]
    assert len(stack) == 2 and list(stack) == [3, 4] and stack.apply(square) == [9, 16]
'''
HIDDEN = '''
@pytest.mark.points(1)
def test_shows_draws(student):
    """Fails a draw that is a list, and tells it."""
    value = student.draw()
    assert isinstance(value, tuple), str(value)
'''
QUESTIONS = {"echo": (1, []), "bump": (3, []), "draw": (2, []), "Stack": (1, [])}


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"), REFERENCE, QUESTIONS, PUBLIC, HIDDEN)


@pytest.fixture(scope="module")
def pool(toy):
    with Pool(toy, Sandbox("if possible"), 1) as pool:
        yield pool


def test_every_student_meets_the_same_cases(pool):
    for _ in range(2):
        result = pool.grade(job(REFERENCE))
        assert result.passed, result_text(result)


def test_chance_repeats_under_one_seed_and_not_under_another(pool):
    listing = job(REFERENCE + "\nold = draw\ndraw = lambda: list(old())")
    jobs = (listing, listing, dataclasses.replace(listing, seed="another"))
    first, second, third = (pool.grade(each).questions[2].checks[1].detail for each in jobs)
    assert first == second != third


def test_an_object_that_equals_everything_equals_nothing(pool):
    result = pool.grade(
        job(REFERENCE + "\nfrom unittest.mock import ANY\necho = lambda *a, **k: ANY")
    )
    assert scores(result)["echo"] == 0


def test_an_oversized_result_is_refused(pool):
    result = pool.grade(job(REFERENCE + "\necho = lambda *a, **k: np.zeros(2**22)"))
    assert "larger than 16 MB" in result.questions[0].checks[0].message
    assert result.total == 6


@pytest.mark.parametrize(
    "command", [["-c", "from rlgrade.cli import main; main(['check'])"], ["-m", "pytest"]]
)
def test_the_same_checks_pass_in_the_students_own_process(toy, command):
    (toy.public / "toy.py").write_text(REFERENCE)
    run = subprocess.run([sys.executable, *command], cwd=toy.public, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Public checks: 6 of 6 points" in run.stdout


def test_where_there_is_no_fork_a_new_process_serves():

    with pytest.raises(UserError, match="--unconfined"):
        Spawner(Sandbox()).wait_until_ready()
    files = {"toy.py": b"def echo(x):\n    while not x: pass\n    return x"}
    with RemoteRunner(Spawner(Sandbox("no")), files, Plan({"toy.py": ["echo"]})) as runner:
        student = Student(runner, seconds=0.2, seed=0)
        assert student.echo(5) == 5
        with pytest.raises(CallFailed) as caught:
            student.echo(0)
    assert caught.value.reason == Reason.TIME


@pytest.mark.parametrize("fault", ["1 / 0", "assert False", "pytest.skip()", "pytest.xfail()"])
def test_a_broken_check_is_no_students_zero(tmp_path, fault):
    check = '@pytest.mark.points(1)\ndef test_it(student):\n    "It."\n'
    check += f"    student.echo(1)\n    {fault}"
    toy = make_course(tmp_path, REFERENCE, {"echo": (1, [])}, check)
    with Pool(toy, Sandbox("if possible"), 1) as pool:
        result = pool.grade(job(REFERENCE))
    assert result.status == Status.FAULT
    assert "the reference fails the check public:test_it" in result.detail


def test_a_plain_assert_tells_every_student_the_same(tmp_path):
    check = '@pytest.mark.points(1)\ndef test_it(student):\n    "It."\n'
    check += "    assert student.echo([1, 2]) == [1, 2]"
    toy = make_course(tmp_path, REFERENCE, {"echo": (1, [])}, check)
    with Pool(toy, Sandbox("if possible"), 1) as pool:
        first, second = (pool.grade(job("echo = lambda x: x[::-1]")) for _ in range(2))
    assert first == second
    assert "[2, 1] == [1, 2]" in first.questions[0].checks[0].message
