"""`rlgrade init`, `rlgrade new`, and the guards on what `rlgrade generate` overwrites."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from rlgrade.author.archive import files_in, write_folder
from rlgrade.author.generate import generate, stale
from rlgrade.cli import main
from rlgrade.course import Course
from rlgrade.errors import UserError
from small_course import NAME, NOTEBOOK, STUB, filled, small_assignment, solution

CHECKOUT = Path(__file__).parents[2]


def rlgrade(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_init_copies_the_course_without_its_seed(tmp_path):
    assert rlgrade("init", tmp_path / "c").exit_code == 0
    course = Course(tmp_path / "c")
    assert course.names == Course(CHECKOUT).names
    assert not list(stale(course.assignment("planning")))
    assert not list(tmp_path.rglob(".rlgrade"))
    assert "exists already" in rlgrade("init", tmp_path / "c").output


def test_a_new_assignment_verifies(tmp_path):
    small_assignment(tmp_path)
    assert rlgrade("new", "week_2", "--course", tmp_path).exit_code == 0
    done = rlgrade("verify", "week_2", "--course", tmp_path, "-j", "1")
    assert done.exit_code == 0 and "2 mistakes in 3 forms" in done.output


@pytest.mark.parametrize("name", [NAME, "../up", "Week", "a-b", "random", "numpy", "experiment"])
def test_new_refuses_a_name_that_cannot_work(tmp_path, name):
    small_assignment(tmp_path)
    done = rlgrade("new", name, "--course", tmp_path)
    assert done.exit_code == 1 and name in done.output
    assert Course(tmp_path).names == [NAME]


@pytest.mark.parametrize("name", ["average", "lake"])
def test_the_walkthrough_verifies(tmp_path, name):
    page = (CHECKOUT / "docs" / "authoring.md").read_text()
    pattern = rf"`(\w+/{name}/[\w./]+)`[^`]*?:\n+```\w*\n(.*?)```"
    files = dict(re.findall(pattern, page, re.DOTALL))
    assert len(files) >= 7 and "".join(files.values()).count("\n") < 80
    small_assignment(tmp_path)
    write_folder(tmp_path / "solutions/_shared", files_in(CHECKOUT / "solutions/_shared"))
    rlgrade("new", name, "--course", tmp_path)
    (tmp_path / f"solutions/{name}/alternatives/counter.py").unlink()
    write_folder(tmp_path, {path: text.encode() for path, text in files.items()})
    for command in (["generate"], ["verify", "-j", "1"], ["run", "--solution", "--out", tmp_path]):
        done = rlgrade(*command, name, "--course", tmp_path)
        assert done.exit_code == 0, done.output


@pytest.mark.parametrize("work", ["stub", "code cell", "written answer"])
def test_generate_never_overwrites_work(tmp_path, work):
    assignment = small_assignment(tmp_path)
    path = assignment.public / (STUB if work == "stub" else NOTEBOOK)
    blank = path.read_text()
    if work == "stub":
        text = solution(assignment)
    elif work == "code cell":
        text = json.dumps(
            filled(blank, assignment, solution(assignment), written="YOUR ANSWER HERE")
        )
    else:
        text = blank.replace("YOUR ANSWER HERE", "It must.")
    path.write_text(text)
    with pytest.raises(UserError, match="someone has started"):
        generate(assignment)
    assert path.read_text() == text
    assert generate(assignment, force=True) == [path] and path.read_text() == blank


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("BEGIN SOLUTION", "BEGIN SOLUTON", 9), ("    ### BEGIN SOLUTION\n", "", 13)],
)
def test_a_doubtful_marker_is_an_error_with_its_line(tmp_path, old, new, line):
    reference = small_assignment(tmp_path).secret / STUB
    reference.write_text(reference.read_text().replace(old, new, 1))
    done = rlgrade("generate", "--course", tmp_path)
    assert done.exit_code == 1 and f"{STUB}, line {line}:" in done.output
