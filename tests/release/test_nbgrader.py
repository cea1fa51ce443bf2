"""The whole way with the real nbgrader: once with its autograder, and once with ours."""

import csv
import html
import json
import re
import shutil
from types import SimpleNamespace

import pytest
from nbgrader.api import Gradebook

from rlgrade.author.archive import read_folder
from rlgrade.author.leaks import squeeze
from rlgrade.course import Course
from rlgrade.course.seed import course_seed
from rlgrade.errors import UserError
from rlgrade.release.audit import leaks, secrets_of
from rlgrade.release.nbgrader_course import write_course
from rlgrade.release.nbgrader_gradebook import check_course, write_gradebook
from rlgrade.results import CheckResult, QuestionResult, Result, Status
from small_course import (
    AT_MOST_THREE,
    NAME,
    NOTEBOOK,
    SEEN_ONCE,
    STUB,
    cell,
    code_cell,
    filled,
    run,
    small_assignment,
    solution,
)

# One bug costs once, and a question can earn part of its points.
SCORES = {"ada": 100, "bob": 60, "cyd": 70}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    assignment = small_assignment(root)
    run("rlgrade", "release", NAME, "--out", "out", "-j", "1", cwd=root)
    course = root / "out" / "nbgrader"
    blank = (course / "release" / NAME / NOTEBOOK).read_bytes()
    work = {
        "ada": filled(blank, assignment, solution(assignment)),
        "bob": filled(blank, assignment, solution(assignment, SEEN_ONCE)),
        # From the zip, whose notebook has no checksums.
        "cyd": filled(
            (assignment.public / NOTEBOOK).read_bytes(),
            assignment,
            solution(assignment, AT_MOST_THREE),
        ),
    }
    noisy = cell(work["ada"], "answer-count_visits")
    noisy["source"] = noisy["source"].replace(
        "    return counts", "    import warnings; warnings.warn('careful')\n    return counts"
    )
    work["bob"]["cells"].insert(5, code_cell("%cd /"))
    for student, notebook in work.items():
        folder = course / "submitted" / student / NAME
        shutil.copytree(course / "release" / NAME, folder)
        (folder / NOTEBOOK).write_text(json.dumps(notebook))
        (folder / "timestamp.txt").write_text("2030-01-02 03:04:05.000000 UTC")
    secrets = secrets_of(assignment, course_seed(Course(root)))
    return SimpleNamespace(root=root, assignment=assignment, course=course, secrets=secrets)


@pytest.fixture
def course(released, tmp_path):
    return shutil.copytree(released.course, tmp_path / "nbgrader")


def exported(course):
    run("nbgrader", "export", cwd=course)
    with (course / "grades.csv").open() as file:
        return {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}


def feedback(released, course):
    """Each student's page, which must hold no secret. Those of ada hold her own right answer."""
    run("nbgrader", "generate_feedback", NAME, cwd=course)
    pages = {
        path.parts[-3]: path.read_text() for path in course.glob(f"feedback/*/{NAME}/{NAME}.html")
    }
    texts = {
        name: html.unescape(re.sub(r"<[^>]*>", "", page)).encode() for name, page in pages.items()
    }
    own = squeeze(solution(released.assignment))
    assert not leaks([each for each in released.secrets if squeeze(each) not in own], texts)
    return {name: text.decode() for name, text in texts.items()}


def gradebook(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}")


def test_the_release_holds_no_secret(released):
    assert leaks(released.secrets, read_folder(released.course / "source"))
    files = read_folder(released.course / "release" / NAME)
    assert not leaks(released.secrets, files)
    assert STUB not in files and b"autograde" not in files[NOTEBOOK]


def test_validate(course):
    right, wrong = (f"submitted/{student}/{NAME}/{NOTEBOOK}" for student in ("ada", "bob"))
    assert "passes all the tests" in run("nbgrader", "validate", right, cwd=course).text
    text = run("nbgrader", "validate", wrong, cwd=course).text
    assert "VALIDATION FAILED ON 2 CELL(S)" in text and "the walk a, b, a gave" in text


def test_stock_autograde_gives_our_scores(released, course):
    # Two different answers are for a person to choose between, and must not become a zero.
    both = shutil.copytree(course / "submitted" / "bob", course / "submitted" / "both")
    (both / NAME / STUB).write_text(solution(released.assignment))
    done = run("nbgrader", "autograde", NAME, cwd=course, check=False)
    assert (
        done.returncode
        and "error processing assignment 'curiosity' for student 'both'" in done.text
    )
    assert not (course / "autograded" / "both" / NAME).exists()
    assert exported(course).items() >= SCORES.items()
    assert "Likely mistake: every state counts once" in feedback(released, course)["bob"]


def test_our_grader_fills_the_gradebook_and_spares_manual_marks(released, course, tmp_path):
    def grade():
        options = ("--out", tmp_path / "out", "--nbgrader", course, "-j", "1")
        run(
            "rlgrade", "grade", NAME, course / "submitted", *options, cwd=released.root, check=False
        )

    def hand_in(student, name, text):
        (course / "submitted" / student / NAME).mkdir(parents=True, exist_ok=True)
        (course / "submitted" / student / NAME / name).write_text(text)

    right = json.loads((course / "submitted" / "ada" / NAME / NOTEBOOK).read_text())
    hand_in("twice", "renamed.ipynb", json.dumps(right | {"cells": right["cells"] * 2}))
    hand_in("script", STUB, solution(released.assignment))
    hand_in("script", "answers.md", "It would distract for ever.")
    hand_in("broken", NOTEBOOK, "{")
    grade()
    with gradebook(course) as book:
        assert book.find_grade("check-Curiosity", NAME, NAME, "broken").auto_score is None
        assert book.find_submission(NAME, "ada").timestamp.year == 2030
        written = book.find_grade("written-fading", NAME, NAME, "bob")
        assert written.needs_manual_grade
        written.manual_score, written.needs_manual_grade = 3, False
        book.find_grade("check-count_visits", NAME, NAME, "cyd").manual_score = 25
        book.find_comment("answer-count_visits", NAME, NAME, "cyd").manual_comment = "Why three?"
        book.db.commit()

    hand_in("bob", NOTEBOOK, json.dumps(right))
    grade()
    expected = {"ada": 100, "bob": 103, "cyd": 85, "twice": 100, "script": 100, "broken": 0}
    assert exported(course) == expected
    with gradebook(course) as book:
        assert not book.find_submission(NAME, "bob").needs_manual_grade
        assert book.find_comment("answer-count_visits", NAME, NAME, "bob").comment is None
    pages = feedback(released, course)
    assert "Why three?" in pages["cyd"] and "One bug costs once" in pages["cyd"]
    assert "It would distract for ever." in pages["script"]
    assert "is not valid JSON" in pages["broken"]


def test_the_courses_late_penalty_applies_and_a_fault_is_no_zero(released, course):
    with (course / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    with gradebook(course) as book:
        book.update_or_create_assignment(NAME, duedate="2030-01-01 00:00:00 UTC")
    checks = (CheckResult("id", "title", True, 40, True),)
    late = Result("ada", Status.OK, questions=(QuestionResult("count_visits", checks),))
    works = [(late, {}), (Result("bob", Status.FAULT, "a secret"), {})]
    write_gradebook(course, released.assignment, works)
    with gradebook(course) as book:
        assert book.find_submission(NAME, "ada").late_submission_penalty == 40
        assert book.find_grade("check-Curiosity", NAME, NAME, "bob").needs_manual_grade
    assert "a secret" not in (course / "autograded" / "bob" / NAME / NOTEBOOK).read_text()


def test_releasing_again_keeps_marks_and_other_assignments(released, course):
    write_gradebook(course, released.assignment, [(Result("ada", Status.EMPTY), {})])
    with gradebook(course) as book:
        book.find_grade("written-fading", NAME, NAME, "ada").manual_score = 2
        book.db.commit()
    assert NOTEBOOK in write_course(released.assignment, course)
    with gradebook(course) as book:
        assert book.find_submission(NAME, "ada").score == 2
    (course / "source" / NAME / "assignment.toml").unlink()
    with pytest.raises(UserError, match="another assignment"):
        write_course(released.assignment, course)
    assert (course / "source" / NAME / NOTEBOOK).exists()


def test_a_folder_that_is_no_course_is_refused_and_left_alone(released, tmp_path):
    with pytest.raises(UserError, match="is no nbgrader course"):
        check_course(tmp_path, released.assignment)
    assert not list(tmp_path.iterdir())
