"""One line of assignment.toml changes a question's points, or drops it, and all else follows."""

import json
import re

import pytest
from click.testing import CliRunner

from rlgrade.author.generate import generate
from rlgrade.author.rubric import read_rubrics
from rlgrade.author.verify import verify
from rlgrade.cli import main
from rlgrade.course import Assignment
from rlgrade.course.stubs import make_stub
from rlgrade.errors import UserError
from rlgrade.release.audit import audit
from rlgrade.release.student import student_files
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool
from small_course import run, small_assignment
from toy import SEED, job, make_course, scores

BODIES = {
    "total": "return sum(value for value in values) + 0 * len(values)",
    "mean": "return total(values) / len(values) + 0 * len(values)",
    "spread": "return max(abs(value - mean(values)) for value in values)",
    "largest": "return max(value * 1.0 for value in values) + 0",
}
REFERENCE = "\n\n".join(
    f"def {name}(values):\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION\n"
    for name, body in BODIES.items()
)
QUESTIONS = {"total": (3, []), "mean": (3, ["total"]), "spread": (3, ["mean"]), "largest": (3, [])}
MISTAKES = """
from rlgrade.mistakes import Mistake

MISTAKES = [
    Mistake("least", question="largest", title="t", hint="h", edit={"max(": "min("}),
    Mistake("one_more", question="mean", title="t", hint="h", edit={"0 * len(values)": "1"}),
]
"""


def checks(points, values, answers):
    return "".join(
        f'@pytest.mark.points({points})\ndef test_{name}(student):\n    """Works."""\n'
        f"    expect_close(student.{name}({values}), {answer})\n"
        for name, answer in zip(BODIES, answers, strict=True)
    )


@pytest.fixture
def toy(tmp_path):
    public, hidden = checks(1, [1, 2, 6], [9, 3, 3, 6]), checks(2, [2, 4], [6, 3, 1, 4])
    return make_course(tmp_path, REFERENCE, QUESTIONS, public, hidden, MISTAKES)


def change(assignment, pattern, new):
    path = assignment.public / "assignment.toml"
    path.write_text(re.sub(pattern, new, path.read_text(), flags=re.MULTILINE))
    return Assignment.read(assignment.public)


def generated(assignment):
    generate(assignment)
    return Assignment.read(assignment.public)


def unzipped(assignment, folder):
    files = student_files(assignment)
    assert audit(assignment, SEED, files) == []
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.mark.parametrize(
    ("name", "how", "given"),
    [("total", "0", True), ("mean", "", True), ("spread", "", False), ("largest", "0", False)],
)
def test_a_question_is_dropped_and_can_be_brought_back(toy, tmp_path, name, how, given):
    before = {path: path.read_bytes() for path in toy.public.glob("*.*")}
    line = f"{name} = {{ points = 0 }}\n" if how else ""
    changed = generated(change(toy, f"^{name} = .*\n", line))
    assert verify(changed, [SEED], jobs=1).misses == ()
    kit = unzipped(changed, tmp_path / "a" / "b" / "kit")
    for file in ("toy.py", "toy.ipynb"):
        text = (kit / file).read_text()
        assert [each for each in BODIES if BODIES[each] in text] == [name] * given
        assert (f"def {name}" in text) == given
    headings = re.findall(rf"`{name}` \((.*)\)", (kit / "README.md").read_text())
    assert headings == ["given"] * given
    assert Assignment.read(kit).questions == changed.questions

    (toy.public / "assignment.toml").write_bytes(before[toy.public / "assignment.toml"])
    generate(Assignment.read(toy.public))
    assert {path: path.read_bytes() for path in before} == before


def test_students_check_with_the_new_points(toy, tmp_path):
    change(toy, "^mean = .*\n", "")
    changed = generated(change(toy, "^total = { points = 3", "total = { points = 12"))
    kit = unzipped(changed, tmp_path / "a" / "b" / "kit")
    assert "`total` (12 points)" in (kit / "README.md").read_text()
    (kit / "toy.py").write_text(REFERENCE)
    assert "6 of 6 points. Hidden checks are worth 12 more" in run("rlgrade", "check", cwd=kit).text
    assert "Public checks: 6 of 6 points" in run("pytest", "-pno:cacheprovider", cwd=kit).text


def test_grading_follows_at_once_and_forgives_the_todo_of_a_dropped_question(toy):
    change(toy, "^mean = .*\n", "")
    changed = change(toy, "^largest = { points = 3", "largest = { points = 0.7")
    old_stub = make_stub(REFERENCE, "toy.py", solved=["total", "spread", "largest"])
    with Pool(changed, Sandbox("if possible"), 1) as pool:
        assert scores(pool.grade(job(old_stub))) == {"total": 3, "spread": 3, "largest": 0.7}
        # `spread` used `total` only through the dropped `mean`.
        wrong = pool.grade(job(REFERENCE.replace("sum(", "min(").replace("* 1.0", "% 5 * 3")))
        assert scores(wrong) == {"total": 0, "spread": 3, "largest": pytest.approx(0.7 / 3)}


def test_points_that_were_changed_in_the_handout_too_are_scaled(toy):
    handout = toy.public / "README.md"
    handout.write_text(handout.read_text().replace("`total` (3", "`total` (6"))
    change(toy, "^total = { points = 3", "total = { points = 6")
    said = CliRunner().invoke(main, ["generate", "--course", str(toy.course.root)]).output
    assert "total: its checks are scaled from 3 points to 6" in said


def test_a_todo_that_never_was_a_question_stays_one(tmp_path):
    public = checks(1, [1], [1] * 4).partition("@pytest.mark.points(1)\ndef test_mean")[0]
    toy = make_course(tmp_path, REFERENCE, {"total": (1, [])}, public)
    assert (toy.public / "toy.py").read_text().count("TODO") == 4
    with pytest.raises(UserError, match="`uses` names maen"):
        change(toy, r"uses = \[\]", 'uses = ["maen"]')


@pytest.mark.parametrize(("line", "points"), [("fading = 10", [10]), ("fading = 0", []), ("", [])])
def test_a_written_question_follows(tmp_path, line, points):
    changed = generated(change(small_assignment(tmp_path), "^fading = 4", line))
    files = student_files(changed)
    cells = json.loads(files["curiosity.ipynb"])["cells"]
    written = [cell["metadata"]["nbgrader"] for cell in cells if cell["id"] == "written-fading"]
    assert [each["points"] for each in written] == points
    assert (b"Why must the bonus fade" in files["README.md"]) == bool(points)
    assert (b"`fading` (10 points)" in files.get("answers.md", b"")) == bool(points)


def test_a_rubric_is_scaled_to_its_question(tmp_path):
    changed = change(small_assignment(tmp_path), "^fading = 4", "fading = 10")
    items = ", ".join(f'{{ text = "{text}", points = {n} }}' for text, n in [("a", 1), ("b", 3)])
    (changed.secret / "rubric.toml").write_text(f"[fading]\nitems = [{items}]\n")
    for assignment in (changed, generated(changed)):
        assert [item.points for item in read_rubrics(assignment)["fading"].items] == [2.5, 7.5]


def test_an_answer_may_be_a_value(tmp_path):
    reference = "### BEGIN SOLUTION\nbest = 0.875\n### END SOLUTION\n"
    check = '@pytest.mark.points(1)\ndef test_best(student):\n    "Is right."\n'
    toy = make_course(
        tmp_path, reference, {"best": (1, [])}, check + "    assert student.best > 0.8"
    )
    assert verify(toy, [SEED], jobs=1).misses == ()
    cells = json.loads((toy.public / "toy.ipynb").read_text())["cells"]
    assert "answer-best" in [cell["id"] for cell in cells]
    assert "0.875" not in str(cells)
