"""The term's gradebook."""

import csv
import re
import shutil

import pytest
from click.testing import CliRunner

from classroom import FORTY, RIGHT, SIXTY, Classroom, make_assignment
from rlgrade.cli import main
from rlgrade.course import Course
from rlgrade.platforms.base import Handin
from rlgrade.policy.students import ClassMember
from rlgrade.policy.term_class import Enrolled, term_class
from rlgrade.policy.weighting import Weighting

NAMES = ("one", "two", "three")
RULE = 'deadline = "2027-0{}-10 12:00"\ntimezone = "UTC"\npenalty = "10%"\nper = "day"\n'


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = make_assignment(tmp_path_factory.mktemp("course")).course.root
    for name in NAMES:
        for part in ("assignments", "solutions"):
            shutil.copytree(root / part / "toy", root / part / name)
    return Course(root)


@pytest.fixture
def rooms(tmp_path, course):
    rooms = [Classroom(tmp_path / name, course.assignment(name)) for name in NAMES]
    for room, code in zip(rooms, (RIGHT, SIXTY, FORTY), strict=True):
        room.hand_in({"ada.py": code, "bo.py": RIGHT})
        room.grade()
    return rooms


def gradebook(rooms, policy=None, out=None):
    """The command's result, and the rows that it wrote."""
    root = rooms[0].root.parent
    options = ["--out", str(out or root / "term")]
    if policy:
        (root / "term.toml").write_text(policy)
        options += ["--policy", str(root / "term.toml")]
    result = CliRunner().invoke(main, ["gradebook", *(str(each.out) for each in rooms), *options])
    if result.exit_code:
        return result, None
    with (root / "term" / "grades.csv").open(newline="") as file:
        return result, {row["student"]: row for row in csv.DictReader(file)}


def test_without_a_policy_the_total_is_the_sum_and_what_waits_is_shown(rooms):
    rooms[0].grade_only({"cy.py": RIGHT, "di.py": SIXTY + "# slow"}, marks="student,why\nada,8\n")
    result, rows = gradebook(rooms)
    shown = {name: [row[each] for each in (*NAMES, "total")] for name, row in rows.items()}
    assert shown["ada"] == ["108", "60", "40", "208"] and shown["bo"] == ["", "100", "100", ""]
    assert (rows["di"]["held"], rows["cy"]["missing"]) == ("one", "two three")
    assert rows["ada"]["max"] == "310" and rows["ada"]["unmarked"] == "one two three"
    assert "one: held for a person: di" in result.output


def test_weights_and_dropping_the_lowest(rooms):
    weights = "[weights]\none = 2\ntwo = 1\nthree = 1\n"
    assert gradebook(rooms, weights)[1]["ada"]["total"] == "75"
    ada = gradebook(rooms, "drop_lowest = 1\n")[1]["ada"]
    assert (ada["total"], ada["dropped"]) == ("80", "three")
    ada = gradebook(rooms, f'drop_lowest = 1\nnever_drop = ["three"]\n{weights}')[1]["ada"]
    assert (ada["total"], ada["dropped"]) == ("80", "two")


def test_of_unequal_weights_the_one_that_hurts_most_is_dropped():
    weighting = Weighting(weights={"a": 1, "b": 10, "c": 10}, drop_lowest=1)
    total, dropped = weighting.total({"a": 1, "b": 5, "c": 10}, dict.fromkeys("abc", 10))
    assert dropped == ("b",) and total == pytest.approx(100 * 10.1 / 11)


def test_late_days_are_spent_in_the_order_of_the_deadlines_and_only_where_they_help(rooms):
    times = ["2027-01-12 11:00", "2027-02-12 11:00", "2027-03-10 11:00"]
    for month, (room, time) in enumerate(zip(rooms, times, strict=True), 1):
        sheet = f"student,submitted,override\nada,{time},\nbo,{time},{'50' * (month == 1)}\n"
        room.grade(policy=RULE.format(month), marks=sheet)
    rows = gradebook(rooms[::-1], "late_days = 3")[1]
    shown = {name: [row[each] for each in (*NAMES, "late days used")] for name, row in rows.items()}
    assert shown == {"ada": ["100", "54", "40", "3"], "bo": ["50", "100", "100", "2"]}


@pytest.mark.parametrize(
    ("policy", "said"),
    [
        ("drop = 1", "unknown field `drop`"),
        ("drop_lowest = 3", "leaves no assignment"),
        ("late_days = -1", "late_days"),
        ("[weights]\none = 1\ntwo = 1", "gives three no weight"),
        ("[weights]\nonce = 1", "names once"),
        ("[weights]\none = 0\ntwo = 0\nthree = 0", "leaves no assignment"),
    ],
)
def test_a_faulty_policy_is_refused(rooms, policy, said):
    result, _ = gradebook(rooms, policy)
    assert result.exit_code == 1 and said in result.output


def test_it_does_not_write_over_an_assignments_grades(rooms):
    result, _ = gradebook(rooms, out=rooms[0].out)
    assert "holds the grades of one" in result.output and rooms[0].column()["ada"] == "100"


def enrolled(layout, *people):
    return [
        Enrolled(ClassMember(id, name, (Handin(layout, id, name, "".join(email)),), None), layout)
        for id, name, *email in people
    ]


@pytest.mark.parametrize(
    ("first", "second", "pairs"),
    [
        (["Moodle", ("1", "Al"), ("2", "Bo")], ["Moodle", ("2", "Al"), ("3", "Bo")], ["12", "23"]),
        (
            ["Canvas", ("1", "Al"), ("2", "Bo")],
            ["Canvas", ("1", "Jo"), ("3", "Bo")],
            ["11", "2", "3"],
        ),
        (["Canvas", ("1", "Al")], ["Gradescope", ("1", "Bo"), ("7", "Al")], ["17", "1"]),
        (["Moodle", ("1", "Al"), ("2", "Al")], ["Moodle", ("3", "Al")], ["1", "2", "3"]),
        (["Gradescope", ("1", "Al", "A@x.edu")], ["plain", ("a@x.edu", "")], ["1a@x.edu"]),
    ],
)
def test_a_student_is_found_in_each_folder_and_never_taken_for_another(first, second, pairs):
    rows = term_class({"one": enrolled(*first), "two": enrolled(*second)})
    assert ["".join(part.student.id for part in row.parts.values()) for row in rows] == pairs


def test_written_questions_alone_count_before_any_is_marked(rooms, tmp_path, course):
    root = shutil.copytree(course.root, tmp_path / "course")
    settings = root / "assignments/three/assignment.toml"
    settings.write_text(re.sub(r"points = \d+", "points = 0", settings.read_text()))
    room = Classroom(tmp_path / "essay", Course(root).assignment("three"))
    room.grade_only({"ada_1_1_toy.py": RIGHT}, layout="canvas")
    assert room.column("max") == {"1": "15"} and len(room.rows("canvas.csv")) == 1
    for weight, total in ((1, ""), (0, "100")):
        _, rows = gradebook([rooms[0], room], f"[weights]\none = 1\nthree = {weight}")
        assert rows["ada"]["total"] == total
