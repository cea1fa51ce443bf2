"""Points that may not be the student's fault are held, and an ordinary bug's are not."""

import sys
import textwrap
from dataclasses import replace

import pytest

from rlgrade.grade.job import Job
from rlgrade.load.limits import grading_warnings
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool
from toy import SEED, job, make_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

REFERENCE = """
def double(x):
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION
"""
CHECK = '''
@pytest.mark.points(1)
def test_double(student):
    """Doubles a number."""
    expect_close(student.double({0}), 2 * {0})
'''


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    checks = CHECK.format(3), CHECK.format(7654)
    root = tmp_path_factory.mktemp("course")
    toy = make_course(root, REFERENCE, {"double": (2, [])}, *checks, seconds=0.5)
    with Pool(toy, Sandbox(), 1) as pool:
        yield lambda work: pool.grade(replace(work, explain=False))


def source(top, inside, result="2 * x"):
    return f"{top}\ndef double(x):\n{textwrap.indent(inside, '    ')}\n    return {result}\n"


# The top of the file, the start of the function, and words of the doubt.
FORESEEN = [
    ("import absent as ab", "ab.f()", "does not have: absent"),
    ("", "from absent.part import f", "does not have: absent"),
    ("from absent import *", "f()", "does not have: absent"),
    ("import absent\nTABLE = absent.f()", "TABLE[0]", "line 2 needs a module"),
    ("from absent import jit\n@jit", "pass", "needs a module"),
    ("try:\n    import absent\nexcept ImportError:\n    absent = None", "absent.f()", "module"),
    ("", "try:\n    import absent\nexcept ImportError:\n    return None", "module"),
    ("from multiprocessing import Pool", "Pool(2).close()", "another process"),
    ("import multiprocessing as mp\nPOOL = mp.Pool(2)", "POOL.close()", "another process"),
    (
        "import concurrent.futures as f",
        "f.ProcessPoolExecutor().submit(abs, 1).result()",
        "process",
    ),
    ("import subprocess", "subprocess.run(['true'])", "another process"),
    ("import os", "os.fork() or os._exit(0)", "does not allow"),
    ("import os", "assert os.system('true') == 0", "another process"),
    ("import socket", "socket.socket().close()", "socket"),
    ("import os", "os.symlink('toy.py', 'link')", "a link"),
    ("import resource", "resource.setrlimit(resource.RLIMIT_NOFILE, (9, 9))", "a limit"),
    ("", "open('{outside}/log', 'w')", "outside its own folder"),
    ("", "open('{outside}/absent/data')", "file or folder"),
]
UNFORESEEN = [
    ("", "while True: pass", "ran out of time"),
    ("", "bytearray(10**10)", "memory"),
    ("BIG = bytearray(10**10)", "len(BIG)", "memory"),
    (f"K = {'+'.join('1' * 50_000)}", "K", "could not read"),
]


@pytest.mark.parametrize(("top", "inside", "cause"), FORESEEN + UNFORESEEN, ids=lambda x: x[:30])
def test_an_obstacle_is_a_doubt(grade, tmp_path, top, inside, cause):
    result = grade(job(source(top, inside.format(outside=tmp_path))))
    assert result.held and cause in " ".join(result.doubts)


@pytest.mark.parametrize(("top", "inside", "cause"), FORESEEN)
def test_the_kit_warns_of_it(top, inside, cause):
    text = source(top, inside.format(outside="/home/ann"))
    assert grading_warnings({"toy.py": text.encode()}, ["double"])


def test_the_kit_does_not_warn_of_what_no_question_uses():
    top = "import absent, os, scipy, subprocess, utils\ndef plot():\n    subprocess.run(absent.f())"
    text = source(top, "os.makedirs('logs')\nscipy.f(utils.g())\nprint('/done')")
    assert grading_warnings({"toy.py": text.encode(), "utils.py": b""}, ["double"]) == []


def test_a_file_that_cannot_be_decoded_is_a_doubt(grade):
    result = grade(Job("student", {"toy.py": source("", "pass").encode("utf-16-le")}, SEED))
    assert "could not read" in result.doubts[0]


@pytest.mark.parametrize(
    ("top", "inside"),
    [
        ("import absent", "x += 1"),
        ("import absent", "misspelt"),
        ("import absent\nabsent.plot()\nimport subprocess\nsubprocess.run(['true'])", "misspelt"),
        ("import absent", "if x < 0:\n    absent.f()\nx += 1"),
        ("def plot():\n    import absent", "1 / 0"),
        ("try:\n    from absent import f\nexcept ImportError:\n    f = lambda x: x", "x = f(1)"),
        ("", "from numpy import zeroes"),
        ("", "import numpy.linalge"),
        ("from multiprocessing.pool import ThreadPool", "x = ("),
    ],
)
def test_an_ordinary_bug_is_no_doubt(grade, top, inside):
    result = grade(job(source(top, inside)))
    assert (result.total, result.doubts) == (0, ())


def test_there_is_no_doubt_when_no_point_is_lost(grade):
    result = grade(job(source("import absent\nK = 2\nK = absent.f()", "pass", "K * x")))
    assert (result.total, result.doubts) == (2, ())


@pytest.mark.parametrize("inside", ["__import__(f'm{x}')", "open(f'f{x}')"])
def test_a_doubt_holds_nothing_of_a_hidden_input(grade, inside):
    result = grade(job(source("", f"if x != 3:\n    {inside}")))
    assert result.doubts and "7654" not in " ".join(result.doubts)
