"""Whose a mark is, when the class changes around it."""

import pytest

from rlgrade.platforms.base import Handin
from rlgrade.policy.mark_log import Logged, MarkLog
from rlgrade.policy.markbook import Markbook
from rlgrade.policy.students import ClassMember

TEAM = Handin("Moodle", "team")


def book(folder, *ids):
    students = [ClassMember(each, "", (TEAM,), None) for each in ids]
    return Markbook(MarkLog(folder / "marks.sqlite"), students, {})


def test_a_teams_mark_goes_to_each_member_once_a_roster_names_them(tmp_path):
    book(tmp_path, "team").add([Logged("why", "3", student="team")])
    book(tmp_path, "al", "bo").add([Logged("why", "4", student="bo", replaces=(1,))])
    marks = book(tmp_path, "al", "bo")
    assert [[each.text for each in marks.standing(id, "why")] for id in ("al", "bo")] == [
        ["3"],
        ["4"],
    ]


def test_a_members_own_mark_does_not_pass_to_the_rest_of_the_team(tmp_path):
    book(tmp_path, "al", "bo").add([Logged("override", "0", student="bo")])
    marks = book(tmp_path, "al")
    assert not marks.standing("al", "override") and marks.strangers == {"bo"}


@pytest.mark.parametrize(
    ("column", "text", "scaled"),
    [
        ("why", "3,5", "7"),
        ("why", "-1", "-2"),
        ("why", "5/4", "10/8"),
        ("why override", "3", "6"),
        ("group why adds", "3", "6"),
        ("why comment", "See line 3", "See line 3"),
        ("group why adds comment", "3", "3"),
        ("override", "3", "3"),
    ],
)
def test_only_a_questions_scores_follow_its_points(tmp_path, column, text, scaled):
    log = MarkLog(tmp_path / "marks.sqlite")
    Markbook(log, [], {"why": 4}).add([Logged(column, text)])
    assert Markbook(log, [], {"why": 8}).latest("", column).text == scaled
