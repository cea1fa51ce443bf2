"""The bundled course: every assignment verifies, and the demonstration class runs."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from rlgrade.author.verify import verify
from rlgrade.cli import main
from rlgrade.course import Course

COURSE = Course(Path(__file__).parents[2])


@pytest.mark.parametrize("name", COURSE.names)
def test_verify_passes(name):
    assert verify(COURSE.assignment(name), ["a seed for tests"]).misses == ()


@pytest.mark.parametrize("name", COURSE.names)
def test_plain_pytest_works_inside_the_course(name):
    command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", f"assignments/{name}"]
    run = subprocess.run(command, cwd=COURSE.root, capture_output=True, text=True)
    assert "Public checks: 0 of" in run.stdout


def test_the_demonstration_class(tmp_path):
    arguments = ["demo", "planning", "--course", str(COURSE.root), "--out", str(tmp_path)]
    run = CliRunner().invoke(main, arguments)
    assert run.exit_code == 0, run.output
    assert str(tmp_path / "feedback") in run.output
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = {row["student"]: (row["total"], row["status"]) for row in csv.DictReader(file)}
    assert rows["unruly-renamed-and-zipped"] == rows["unruly-top-level-code"] == ("100", "ok")
    assert rows["unruly-syntax-error"] == ("70", "ok")
    assert rows["unruly-endless-loop"] == ("", "held")
    assert rows["unruly-two-versions"] == ("100", "ok")
    assert rows["unruly-empty-file"] == ("0", "empty")
