"""The feedback page, the report and the closing table."""

import dataclasses
import re
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest

from classroom import RIGHT, SIXTY, Classroom, StandIn, make_assignment
from rlgrade.output import pictures
from rlgrade.output.closing import closing_text
from rlgrade.output.feedback import feedback_page
from rlgrade.output.results import Stored, decode_result, encode_result
from rlgrade.results import (
    CheckResult,
    Comparison,
    Diagnosis,
    Note,
    QuestionResult,
    Reason,
    Result,
    Status,
)

HOSTILE = '<script>alert("x")</script>\x1b[2J'
VALUES = Comparison("V", ("state",), (3,), (0.0, 2.5, 3.0), (1.0, 2.5, 4.0), (True, False, True))
ADDS = Diagnosis("adds", "The number is added to itself", "What is 3 squared?")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text = re.sub(r"\s+", " ", self.text + data)


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return make_assignment(tmp_path_factory.mktemp("course"))


def failing(student, reason=Reason.WRONG, mistake=None, message="", comparison=None):
    double = CheckResult("d", "Doubles.", True, 60, True)
    square = CheckResult("s", "Squares.", False, 40, False, reason, message, comparison)
    questions = (QuestionResult("double", (double,)), QuestionResult("square", (square,), mistake))
    return Result(student, Status.OK, "", questions)


def test_a_page_tells_score_failure_mistake_and_hint_and_needs_no_other_file(assignment):
    result = failing("ada", mistake=ADDS, message="you gave 6", comparison=VALUES)
    page = Page(feedback_page(result, assignment))
    for part in ("60 / 100", "square 0 / 40", "Squares.", "you gave 6", ADDS.title, ADDS.hint):
        assert part in page.text
    assert "state 2: yours 3, expected 4" in page.text
    assert "svg" in page.tags and not page.links


def test_students_text_stays_text(assignment):
    comparison = dataclasses.replace(VALUES, what=HOSTILE)
    result = failing(HOSTILE, message=HOSTILE, comparison=comparison)
    note = Note(HOSTILE, 3, HOSTILE, "half a pair: \ud83d")
    result = dataclasses.replace(result, detail=HOSTILE, notes=(note,))
    html = feedback_page(result, assignment)
    assert "script" not in Page(html).tags and '<script>alert("x")' in Page(html).text
    assert b"\x1b" not in html.encode()
    assert decode_result(encode_result(Stored("key", result), "toy")).result.detail == HOSTILE


def test_a_result_file_gives_the_result_back():
    result = failing("ada", mistake=ADDS, message="you gave 6", comparison=VALUES)
    stored = Stored("key", result, explained=True)
    assert decode_result(encode_result(stored, "toy")) == stored


def test_higher_values_are_drawn_higher():
    low, same, high = pictures.plot(VALUES).pairs
    assert (low.given_y, high.expected_y) == (pictures.HEIGHT, 0)
    assert same.given_y == same.expected_y and low.x < same.x < high.x
    assert [label for label, _ in pictures.plot(VALUES).ticks] == ["0", "1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("shape", "given", "expected", "shown"),
    [
        ((2,), (0, 1), (1, 1), "yours01 expected11"),
        ((2, 1), (1.00001, 2.0), (1.00002, 2.0), "row 0: yours1.00001 expected1.00002"),
        ((2,), (1e308, 0.5), (-1e308, 0.5), "yours1e+3080.5"),
    ],
)
def test_policies_and_tables_are_shown_as_cells(assignment, shape, given, expected, shown):
    comparison = Comparison("Q", (), shape, given, expected, (True, False))
    html = feedback_page(failing("ada", comparison=comparison), assignment)
    assert shown in Page(html).text and html.count('class="wrong"') == 1


def test_the_report_groups_the_class_and_links_to_each_page(tmp_path, assignment, monkeypatch):
    kinds = {
        "al #1": {"mistake": ADDS},
        "=1+1": {"mistake": ADDS},
        "<img src=x>\x1b": {"message": HOSTILE},
        "di": {"message": HOSTILE},
        "ed": {"reason": Reason.TIME},
        "flo": {"reason": Reason.FORM},
    }
    monkeypatch.setattr(StandIn, "grade", lambda _, job: failing(job.student, **kinds[job.student]))
    room = Classroom(tmp_path, assignment)
    room.hand_in({f"{student}.py": RIGHT for student in kinds})
    outcome = room.grade()

    def members(named):
        return [[line.grade.student for line in g.lines] for g in outcome.digest.groups(named)]

    assert members(named=True) == [["=1+1", "al #1"]]
    assert members(named=False) == [["<img src=x>\x1b", "di"], ["ed"], ["flo"]]
    assert [each.count for each in outcome.digest.histogram(100)] == [0] * 6 + [6] + [0] * 4

    page = Page((room.out / "report.html").read_text())
    assert ADDS.title in page.text and "Doubles. (hidden)100%" in page.text
    assert "Squares.0%" in page.text and not page.tags & {"script", "img"}
    linked = {room.out / unquote(link) for link in page.links if not link.startswith("#")}
    assert linked == {*room.out.glob("feedback/*"), *room.out.glob("work/*/*")}
    assert "'=1+1" in room.column()
    assert "<img src=x>\ufffd" in closing_text(outcome)


def test_undiagnosed_failures_are_grouped_by_their_wrong_numbers(tmp_path, assignment, monkeypatch):
    gave = {"al": "you gave 25.6956", "bo": "you gave 4.99736", "cy": "you gave 25.7001"}
    monkeypatch.setattr(StandIn, "grade", lambda _, j: failing(j.student, message=gave[j.student]))
    room = Classroom(tmp_path, assignment)
    room.hand_in({f"{student}.py": RIGHT for student in gave})
    groups = room.grade().digest.groups(named=False)
    assert [[line.grade.student for line in g.lines] for g in groups] == [["al", "cy"], ["bo"]]


def test_different_exceptions_are_different_groups(tmp_path, assignment, monkeypatch):
    raised = {"al": "NameError: x\n  line 3", "bo": "KeyError: 1", "cy": "NameError: x\n  line 9"}
    monkeypatch.setattr(
        StandIn, "grade", lambda _, j: failing(j.student, Reason.RAISED, message=raised[j.student])
    )
    room = Classroom(tmp_path, assignment)
    room.hand_in({f"{student}.py": RIGHT for student in raised})
    groups = room.grade().digest.groups(named=False)
    assert [[line.grade.student for line in g.lines] for g in groups] == [["al", "cy"], ["bo"]]


def test_the_report_lists_identical_code_whatever_its_files_are_called(tmp_path, assignment):
    room = Classroom(tmp_path, assignment)
    room.hand_in({"al.py": RIGHT, "bo/hw.py": RIGHT.replace("\n", "\r\n"), "cy.py": RIGHT + "#"})
    room.grade()
    report = Page((room.out / "report.html").read_text())
    assert "to the byte 2 al · bo " in report.text


def test_a_total_that_awaits_written_marks_does_not_look_final(tmp_path, assignment):
    room = Classroom(tmp_path, assignment)
    room.hand_in({"al.py": RIGHT, "bo.py": RIGHT})
    room.grade(marks="student,how comment\nal,See me\n")
    for part in ("100 so far", "15 of the 115 points have not been marked", "See me"):
        assert part in Page(room.page("al")).text
    outcome = room.grade(marks="student,why,how\nal,7,5\nbo,10,\n")
    assert "112 / 115" in Page(room.page("al")).text and "110 so far" in Page(room.page("bo")).text
    assert "why (7 of 10)" in closing_text(outcome)
    assert "why (7 of 10)" in (room.out / "report.html").read_text()


def test_a_page_gives_one_score_for_a_question_and_the_reason_for_a_penalty(tmp_path, assignment):
    room = Classroom(tmp_path, assignment)
    room.hand_in({"al.py": SIXTY})
    room.grade(
        marks="student,square override,submitted\nal,30,2027-01-16 09:30\n",
        policy='deadline = "2027-01-15 12:00"\ntimezone = "UTC"\npenalty = "10%"\nper = "day"',
    )
    text = Page(room.page("al")).text
    assert "square 30 / 40" in text and "square 0 / 40" not in text
    assert "Handed in 16 Jan 2027, 09:30" in text and "10% of the score for each day begun" in text


@pytest.mark.parametrize("end", ["", "."])
def test_a_doubt_ends_in_one_full_stop(tmp_path, assignment, monkeypatch, end):
    doubted = dataclasses.replace(failing("al"), doubts=(f"square is slow{end}",))
    monkeypatch.setattr(StandIn, "grade", lambda *_: doubted)
    room = Classroom(tmp_path, assignment)
    room.hand_in({"al.py": RIGHT})
    for text in (
        closing_text(room.grade()),
        room.page("al"),
        (room.out / "report.html").read_text(),
    ):
        assert "square is slow." in text and "slow.." not in text
