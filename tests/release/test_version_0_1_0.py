"""A course and an nbgrader release that version 0.1.0 made still work.

version_0_1_0/ holds what its `new` and `release` wrote, with .txt added so that tools leave it be.
"""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from nbgrader_driver import exported, gradebook, nbgrader
from rlgrade.author.archive import files_in, under, write_folder
from rlgrade.cli import main
from rlgrade.course import Course
from small_course import NAME, NOTEBOOK, SEEN_ONCE, STUB, filled, solution


@pytest.fixture
def assignment(tmp_path):
    files = files_in(Path(__file__).with_name("version_0_1_0"))
    write_folder(tmp_path, {name.removesuffix(".txt"): data for name, data in files.items()})
    return Course(tmp_path).assignment(NAME)


def test_it_verifies_and_grades(assignment, tmp_path):
    def rlgrade(*arguments):
        done = CliRunner().invoke(main, [*map(str, arguments), "--course", tmp_path, "-j", "1"])
        assert done.exit_code == 0, done.output
        return done.output

    assert "2 mistakes in 3 forms" in rlgrade("verify", NAME)
    write_folder(tmp_path / "class", {"bob.py": solution(assignment, SEEN_ONCE).encode()})
    rlgrade("grade", NAME, tmp_path / "class", "--out", tmp_path / "out")
    assert "60" in (tmp_path / "out" / "grades.csv").read_text().splitlines()[1].split(",")


def test_its_notebook_works_under_stock_autograde(assignment, tmp_path, monkeypatch):
    course = tmp_path / "nbgrader"
    public = files_in(assignment.public)
    del public[STUB], public[NOTEBOOK]
    write_folder(course, under(f"source/{NAME}", public))
    nbgrader("generate_assignment", NAME, cwd=course)
    blank = (course / "release" / NAME / NOTEBOOK).read_bytes()
    notebook = filled(blank, assignment, solution(assignment, SEEN_ONCE))
    write_folder(course, {f"submitted/bob/{NAME}/{NOTEBOOK}": json.dumps(notebook).encode()})
    monkeypatch.setenv("RLGRADE_COURSE", str(tmp_path))
    nbgrader("autograde", NAME, cwd=course)
    assert exported(course) == {"bob": 60}

    # Its configuration has no step that holds a score, so nbgrader must stop and record none.
    shutil.copytree(course / "submitted" / "bob", course / "submitted" / "cyd")
    monkeypatch.setenv("RLGRADE_COURSE", "/")
    text = nbgrader("autograde", NAME, "--student", "cyd", cwd=course, status=1)
    assert "partial credit cannot be greater" in text
    with gradebook(course) as book:
        assert book.find_grade("check-Curiosity", NAME, NAME, "cyd").auto_score is None
