"""The whole way with the real nbgrader: once with its autograder, and once with ours."""

import html
import json
import re
import shutil
from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

from nbgrader_driver import exported, gradebook, nbgrader
from rlgrade.author.archive import files_in
from rlgrade.author.leaks import squeeze
from rlgrade.cli import main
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
    small_assignment,
    solution,
)

# One bug costs once, and a question can earn part of its points.
SCORES = {"ada": 100, "bob": 60, "cyd": 70}
WRITTEN = """<script>go()</script> <img src=x onerror=go()> [a](javascript:go())

![pasted](attachment:a.png) ![linked](b.png) ![lost](attachment:lost.png) $a_1 < b_1$"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    assignment = small_assignment(root)
    options = ["--out", root / "out", "--course", root, "-j", "1"]
    done = CliRunner().invoke(main, ["release", NAME, *options])
    assert done.exit_code == 0, done.output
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
    cell(work["ada"], "written-fading").update(
        source=WRITTEN, attachments={"a.png": {"image/png": "AAAA"}}
    )
    script = code_cell("from IPython.display import HTML\nHTML('<script>go()</script>')")
    script["outputs"] = [
        {"output_type": "display_data", "metadata": {}, "data": {"text/html": "<script></script>"}}
    ]
    work["ada"]["cells"].append(script)
    work["bob"]["cells"].insert(5, code_cell("%cd /"))
    for student, notebook in work.items():
        folder = course / "submitted" / student / NAME
        shutil.copytree(course / "release" / NAME, folder)
        (folder / NOTEBOOK).write_text(json.dumps(notebook))
        (folder / "b.png").write_bytes(b"picture")
        (folder / "timestamp.txt").write_text("2030-01-02 03:04:05.000000 UTC")
    secrets = secrets_of(assignment, course_seed(Course(root)))
    return SimpleNamespace(root=root, assignment=assignment, course=course, secrets=secrets)


@pytest.fixture
def course(released, tmp_path):
    return shutil.copytree(released.course, tmp_path / "nbgrader")


def grade(released, submissions, course):
    options = ("--out", course.parent / "out", "--nbgrader", course, "--course", released.root)
    done = CliRunner().invoke(main, list(map(str, ("grade", NAME, submissions, *options, "-j1"))))
    assert done.exit_code == 0, done.output


def feedback(released, course):
    """Each student's page, which must hold no secret. Those of ada hold her own right answer."""
    nbgrader("generate_feedback", NAME, cwd=course)
    pages = {
        path.parts[-3]: path.read_text() for path in course.glob(f"feedback/*/{NAME}/{NAME}.html")
    }
    texts = {
        name: html.unescape(re.sub(r"<[^>]*>", "", page)).encode() for name, page in pages.items()
    }
    own = squeeze(solution(released.assignment))
    assert not leaks([each for each in released.secrets if squeeze(each) not in own], texts)
    return {name: text.decode() for name, text in texts.items()}


def test_the_release_holds_no_secret(released):
    assert leaks(released.secrets, files_in(released.course / "source"))
    files = files_in(released.course / "release" / NAME)
    assert not leaks(released.secrets, files)
    assert STUB not in files and b"autograde" not in files[NOTEBOOK]


def assert_shown_and_inert(course, student):
    """The page is made by the same template code as formgrader's."""
    page = BeautifulSoup(
        (course / "feedback" / student / NAME / f"{NAME}.html").read_text(), "html.parser"
    ).body
    assert not page.select("script, [onerror], [href^=javascript]")
    assert "<script>go()</script>" in page.text and r"\(a_1 < b_1\)" in page.text
    assert {"pasted", "linked"} <= {each["alt"] for each in page.select("img[src^='data:']")}


def test_validate(course):
    right, wrong = (f"submitted/{student}/{NAME}/{NOTEBOOK}" for student in ("ada", "bob"))
    assert "passes all the tests" in nbgrader("validate", right, cwd=course, stdout=True)
    text = nbgrader("validate", wrong, cwd=course, stdout=True)
    assert "VALIDATION FAILED ON 2 CELL(S)" in text and "the walk a, b, a gave" in text


def test_stock_autograde_gives_our_scores(released, course):
    # A submission that cannot be read is for a person, and must not become a zero.
    held = shutil.copytree(course / "submitted" / "bob", course / "submitted" / "held") / NAME
    (held / "more.zip").write_bytes(b"no zip")
    nbgrader("autograde", NAME, cwd=course)
    assert exported(course).items() >= SCORES.items()
    with gradebook(course) as book:
        grade = book.find_grade("check-Curiosity", NAME, NAME, "held")
        assert grade.auto_score is None and grade.needs_manual_grade
    assert "Likely mistake: every state counts once" in feedback(released, course)["bob"]
    assert_shown_and_inert(course, "ada")


def test_the_exchange_brings_our_feedback_back_to_the_student(released, course, tmp_path):
    shutil.rmtree(course / "submitted")
    exchange, home = tmp_path / "exchange", tmp_path / "home"
    exchange.mkdir()
    home.mkdir()
    shared = (
        *(f"--Exchange.root={exchange}", f"--Exchange.cache={tmp_path / 'cache'}"),
        "--CourseDirectory.course_id=default_course",
    )
    nbgrader("release_assignment", NAME, *shared, cwd=course)
    nbgrader("fetch_assignment", NAME, *shared, cwd=home)
    shutil.copy(released.course / "submitted" / "bob" / NAME / NOTEBOOK, home / NAME)
    nbgrader("submit", NAME, *shared, cwd=home)
    nbgrader("collect", NAME, *shared, cwd=course)
    grade(released, course / "submitted", course)
    nbgrader("generate_feedback", NAME, *shared, cwd=course)
    nbgrader("release_feedback", NAME, *shared, cwd=course)
    nbgrader("fetch_feedback", NAME, *shared, cwd=home)
    (page,) = (home / NAME / "feedback").glob(f"*/{NAME}.html")
    assert "Score: 60.0 /" in page.read_text() and "every state counts once" in page.read_text()


def test_each_answer_is_beside_its_score_and_a_doubt_is_no_score(released, course):
    files = {
        "mail/final.py": solution(released.assignment).encode(),
        "mail/draft.py": b"def count_visits(states):\n    return 'draft'",
        "mail/answers.txt": b"By Ada\n\n1. Fading\nIt would distract.",
        "mail/out/bonus.png": b"picture",
    }
    checks = (CheckResult("id", "title", True, 40, True),)
    result = Result(
        "ada",
        Status.OK,
        questions=(QuestionResult("count_visits", checks),),
        doubts=("it imports torch",),
        graded=("mail/final.py",),
        passed_over=("mail/draft.py",),
    )
    write_gradebook(course, released.assignment, [(result, files)])
    with gradebook(course) as book:
        grade = book.find_grade("check-count_visits", NAME, NAME, "ada")
        assert grade.auto_score is None and grade.needs_manual_grade
    text = (course / "autograded" / "ada" / NAME / NOTEBOOK).read_text()
    shown = {each["id"]: "".join(each["source"]) for each in json.loads(text)["cells"]}
    assert shown["answer-count_visits"].endswith("    return counts")
    assert "It would distract." in shown["written-fading"]
    assert all(each in text for each in ("By Ada", "data:image/png", "it imports torch"))
    assert "warnings.warn" not in text, "the older work in submitted/ is shown"


def test_our_grader_fills_the_gradebook_and_spares_manual_marks(released, course):
    def hand_in(student, name, text):
        (course / "submitted" / student / NAME).mkdir(parents=True, exist_ok=True)
        (course / "submitted" / student / NAME / name).write_text(text)

    right = json.loads((course / "submitted" / "ada" / NAME / NOTEBOOK).read_text())
    hand_in("twice", "renamed.ipynb", json.dumps(right | {"cells": right["cells"] * 2}))
    hand_in("script", STUB, solution(released.assignment))
    hand_in("script", "answers.md", "It would distract for ever.")
    hand_in("broken", NOTEBOOK, "{")
    grade(released, course / "submitted", course)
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
    grade(released, course / "submitted", course)
    expected = {"ada": 100, "bob": 103, "cyd": 85, "twice": 100, "script": 100, "broken": 0}
    assert exported(course) == expected
    with gradebook(course) as book:
        assert not book.find_submission(NAME, "bob").needs_manual_grade
        assert book.find_comment("answer-count_visits", NAME, NAME, "bob").comment is None
    pages = feedback(released, course)
    assert "Why three?" in pages["cyd"] and "One bug costs once" in pages["cyd"]
    assert "It would distract for ever." in pages["script"]
    assert "is not valid JSON" in pages["broken"]
    assert_shown_and_inert(course, "ada")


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
