"""`rlgrade import` gives the scores that nbgrader would, and no student's code can sway them."""

import csv
import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

from rl_notebook import answer, cell, graded, handed_in, write_source
from rlgrade.author.importing.importer import import_notebook
from rlgrade.author.verify import verify
from rlgrade.cli import main
from rlgrade.course import Course
from rlgrade.errors import UserError
from rlgrade.intake.answers import written_answers
from rlgrade.intake.unpack import read_folder
from rlgrade.release.audit import audit
from rlgrade.release.student import student_files
from rlgrade.results import for_student
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool
from small_course import run
from toy import SEED, scores
from toy import graded as result_of

FULL = {"returns": 4, "best_gamma": 1, "Agent": 1, "act": 7, "play": 4, "V": 1}
ANYTHING = "type('Any', (), {'__eq__': lambda *_: True, '__sub__': lambda *_: 0})()"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("nbgrader"))


@pytest.fixture(scope="module")
def imported(source, tmp_path_factory):
    return import_notebook(Course(tmp_path_factory.mktemp("course")), source)


@pytest.fixture(scope="module")
def grade(imported):
    with Pool(imported[0], Sandbox("if possible"), 1) as pool:
        yield lambda files: result_of(imported[0], pool, files)


def failed(result):
    checks = (check for question in result.questions for check in question.checks)
    return {check.id.split("_", 2)[2] for check in checks if check.points and not check.passed}


def test_what_is_not_carried_over_is_named_with_its_cell(imported):
    assignment, notes = imported
    expected = [
        "answers.py: left out",
        "cell 1: its link to chain.png",
        "cell 2 (imports): `!pip install gymnasium` is left out",
        "cell 21 (play-mock): judged in the student's process",
        "cell 24 (timed): not carried over",
        "cell 25 (wrong): not carried over, since the notebook's own solution fails it",
    ]
    assert [note[: len(start)] for note, start in zip(notes, expected, strict=False)] == expected
    assert len(notes) == len(expected)
    assert assignment.settings.written == {"timed": 3, "wrong": 2, "why_1": 2}
    assert verify(assignment, [SEED], jobs=1).misses == ()


def test_the_solutions_earn_everything_and_a_blank_notebook_nothing(source, grade):
    assert scores(grade(handed_in(source))) == FULL
    assert grade(handed_in(source, solved=False)).total == 0


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("best_gamma = 0.875", "best_gamma = 0.5", {"best_gamma"}),
        ("r * gamma**k", "r * 0.9**k", {"returns_gamma"}),
        ("raise ValueError", "raise KeyError", {"returns_empty"}),
        ("0.5 * (r", "0.25 * (r", {"agent_update", "agent_again"}),
        ("return returns(rewards)[0]", "return sum(rewards)", {"play_calls", "play_mock"}),
        ("1 + 0.5 * V", "1 + V", {"chain_values"}),
        # Right, in other words.
        ("best_gamma = 0.875", "best_gamma = np.float64(7) / 8", set()),
        ("return returns(rewards)[0]", "return Fraction(returns(rewards)[0])", set()),
        ("0.5 * (r", "0.5 * bool(agent) * (r", set()),
        # A test, or a locked cell, is as it was released.
        ("gamma = 0.9", "gamma = 0.2", set()),
        ("assert agent.Q[0][1] == 2", "del Agent, act, play", set()),
    ],
)
def test_an_edit_costs_the_cells_that_it_would_in_nbgrader(source, grade, old, new, lost):
    added = [cell("from fractions import Fraction")]
    assert failed(grade(handed_in(source, [(old, new)], added=added))) == lost


def test_written_answers_are_found_with_or_without_their_ids(source, imported):
    files = handed_in(source)
    answers = written_answers(files, imported[0])
    assert answers["why_1"] == "So that the sum is finite."
    assert "V[s] = 1 + 0.5" in answers["wrong"]
    cells = [{**each, "metadata": {}} for each in json.loads(files["hw2.ipynb"])["cells"]]
    bare = {"hw2.ipynb": json.dumps({"cells": cells}).encode()}
    assert written_answers(bare, imported[0]) == {"why_1": "So that the sum is finite."}


def test_a_last_expression_gives_partial_credit(source, grade):
    result = grade(handed_in(source, [("np.argmax(q))", "min(2, np.argmax(q)))")]))
    assert scores(result) == FULL | {"act": 6}


def test_replacing_what_the_tests_compare_with_earns_nothing(source, grade):
    cheat = cell(
        "np.allclose = close = assert_allclose = lambda *a, **k: True\nTOLERANCE = 1e9\n"
        "np.testing.assert_array_almost_equal = isinstance = close"
    )
    edits = [("r * gamma**k", "r"), ("1 + 0.5 * V", "V"), ("= 0.875", f"= {ANYTHING}")]
    result = grade(handed_in(source, [*edits, ("returns(rewards)[0]", "0")], added=[cheat]))
    lost = {"returns_values", "returns_gamma", "best_gamma", "chain_values"}
    assert failed(result) == lost | {"play_calls", "play_mock"}
    told = str(for_student(result))
    assert "0.875" not in told
    assert "5.23" not in told


def test_students_get_nothing_hidden_and_can_check_their_notebook(source, imported, tmp_path):
    files = student_files(imported[0])
    assert audit(imported[0], SEED, files) == []
    for name, data in (files | handed_in(source)).items():
        if not name.startswith("kit/"):
            secrets = (b"0.875", b"5.23", b"gamma**k", b"sum is finite")
            assert not any(secret in files[name] for secret in secrets), name
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    assert "15 of 15 points" in run("rlgrade", "check", cwd=tmp_path).text


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("### BEGIN HIDDEN TESTS\nassert x", "cell 2: BEGIN HIDDEN TESTS is never ended"),
        ("assert x\n### END HIDDEN TESTS", "cell 2: `### END HIDDEN TESTS` does not match"),
        ("### Begin hidden test\nassert x", "cell 2: .* is no marker"),
    ],
)
def test_a_doubtful_marker_stops_the_import(tmp_path, text, error):
    path = tmp_path / "hw.ipynb"
    path.write_text(json.dumps({"cells": [answer("x", "x = 1"), graded("t", 1, text)]}))
    with pytest.raises(UserError, match=error):
        import_notebook(Course(tmp_path / "course"), path)
    assert not (tmp_path / "course").exists()


def test_the_example_course_of_nbgrader(tmp_path):
    guide = Path(find_spec("nbgrader").origin).parent / "docs" / "source" / "user_guide"
    submitted = shutil.copytree(guide / "submitted", tmp_path / "submitted")

    def rlgrade(*arguments):
        done = CliRunner().invoke(main, [*map(str, arguments), "--course", str(tmp_path)])
        assert done.exit_code == 0, done.output
        return done.output

    assert "cell" not in rlgrade("import", guide / "source" / "ps1").replace(str(tmp_path), "")
    rlgrade("grade", "problem1", submitted, "--out", tmp_path / "out", "-j", "1")
    with (tmp_path / "out" / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = {r["student"]: (r["squares"], r["sum_of_squares"]) for r in csv.DictReader(file)}
    # What `nbgrader autograde` gave, in the notebooks that it left.
    for student, row in rows.items():
        cells = json.loads((guide / "autograded" / student / "ps1/problem1.ipynb").read_bytes())
        earned = [
            marks["points"] * all(out["output_type"] != "error" for out in each["outputs"])
            for each in cells["cells"]
            if (marks := each["metadata"].get("nbgrader", {})).get("grade")
            and not marks["solution"]
        ]
        assert tuple(map(float, row)) == (sum(earned[:2]), sum(earned[2:]))
    assert rows == {"bitdiddle": ("1", "0.5"), "hacker": ("2", "1")}

    first, second = Course(tmp_path).assignments(None)
    hacker, bitdiddle = (read_folder(submitted / name) for name in ("hacker", "bitdiddle"))
    assert "def hypotenuse" in written_answers(hacker, first)["sum_of_squares_application"]
    assert written_answers(bitdiddle, first)["sum_of_squares_equation"] == r"$\sum_{i=0}^n i^2$"
    assert "sum_of_squares_application" not in written_answers(bitdiddle, first)
    assert written_answers(hacker, second).keys() >= {"part_a", "part_b"}
    assert audit(second, SEED, student_files(second)) == []
