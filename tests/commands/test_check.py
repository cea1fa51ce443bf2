"""`rlgrade check` and `rlgrade run`, in a student's folder."""

import os
import signal
import subprocess
import sys

import pytest

from toy import make_course

REFERENCE = """
def double(x):
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION


def quadruple(x):
    ### BEGIN SOLUTION
    return double(double(x))
    ### END SOLUTION


def given():
    return 1
"""
CHECKS = """
@pytest.mark.points(1)
def test_double(student):
    "Doubles γ."
    assert student.double(1) == 2

@pytest.mark.points(1)
def test_quadruple(student):
    "Quadruples."
    assert student.quadruple(1) == 4
"""


@pytest.fixture
def rlgrade(tmp_path):
    questions = {"double": (1, ()), "quadruple": (1, ("double",))}
    folder = make_course(tmp_path, REFERENCE, questions, CHECKS, seconds=0.1).public
    (folder / "toy.ipynb").unlink()

    def run(code, *arguments, **options):
        (folder / "toy.py").write_text(code)
        command = [f"{sys.prefix}/bin/rlgrade", *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=60, **options)
        return done.returncode, (done.stdout + done.stderr).decode(errors="replace")

    run.folder = folder
    return run


def test_failing_and_not_running_have_their_own_statuses(rlgrade):
    assert rlgrade(REFERENCE, "check")[0] == 0
    assert rlgrade("", "check")[0] == 1
    assert rlgrade(REFERENCE, "check", "-q", "triple")[0] == 2
    (rlgrade.folder / "conftest.py").write_text("import absent")
    status, text = rlgrade(REFERENCE, "check")
    assert status == 2 and "No module named 'absent'" in text


def test_a_pipe_needs_no_unicode_locale(rlgrade):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "✗ Doubles γ" in rlgrade("", "check", env=os.environ | ascii_only)[1]
    assert rlgrade(REFERENCE, "check", env=os.environ | {"PYTHONIOENCODING": "cp1252"})[0] == 0


def test_an_endless_loop_ends_with_sigint_ignored(rlgrade):
    endless = REFERENCE.replace("return 2 * x", "while True: pass")
    status, text = rlgrade(
        endless, "check", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)
    )
    assert status == 1 and "ran for more than 0.1 s\n      toy.py, line 4, in double" in text


def test_a_failed_helper_is_named_first(rlgrade):
    _, text = rlgrade(REFERENCE.replace("2 * x", "3 * x"), "check", "-q", "quadruple")
    assert text.startswith("✗ quadruple   0/1\n  This may use double, which failed too.")
    assert "0 of 1 points" in text


def test_an_experiment_limits_prints_and_names_what_is_missing(rlgrade):
    (rlgrade.folder / "experiment.py").write_text(
        "def run(student, out):\n"
        "    print(sum(map(student.double, range(5000))), student.given())\n"
        "    return {}"
    )
    chatty = REFERENCE.replace("return 2 * x", "print(x); return 2 * x")
    status, text = rlgrade(chatty, "run", "--out", "out")
    assert status == 0 and text.count("\n") < 110 and "24995000 1" in text
    status, text = rlgrade(REFERENCE.replace("given", "gone"), "run", "--out", "out")
    assert status == 1 and text.startswith("Error: given is not defined")
