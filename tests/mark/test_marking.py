"""The marking page as a browser's requests reach it, and what its marks do to the grades."""

import dataclasses
import json
import random
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from werkzeug.test import Client

from classroom import FORTY, RIGHT, SIXTY, Classroom, StandIn, make_assignment
from rlgrade.errors import UserError
from rlgrade.mark.app import marking_app
from rlgrade.mark.equations import markdown_html
from rlgrade.mark.graded_class import GradedClass
from rlgrade.mark.updater import Updater
from rlgrade.output.closing import closing_text
from rlgrade.output.reopen import assignment_of, rewrite
from rlgrade.results import Diagnosis

RUBRIC = """format = 1
[why]
answer = 'Because $x^2$ is secret.'
items = [{ text = "Says so", points = 4 }, { text = "Says why", points = 6 }]
"""
OURS = {"Origin": "http://localhost"}
WHY = "written?question=why&student="
FIRST, SECOND = "item why 1", "item why 2"


def work(student, code=RIGHT, why="It is so."):
    return {f"{student}/toy.py": code, f"{student}/answers.md": f"## why\n{why}\n## how\nThus."}


class Tab:
    """A marker with a server of their own, who sees one screen and fills in its forms."""

    def __init__(self, room, name="sam"):
        updater = Updater(room.out, room.assignment)
        updater.ask = lambda: None
        graded = GradedClass(room.out, room.assignment)
        self.client = Client(marking_app(graded, updater, "secret", name))

    def open(self, screen=""):
        response = self.client.get(f"/secret/{screen}", follow_redirects=True)
        assert response.status_code == 200, response.text
        self.url, self.page = response.request.url, BeautifulSoup(response.text, "html.parser")
        self.text = " ".join(self.page.get_text().split())
        return self

    def send(self, column, **fields):
        form = self.page.select_one(f'form[data-column="{column}"]')
        if "choose" in fields:
            form = self.page.select_one(".conflict")
            fields["choose"] = form.select("button")[fields["choose"]]["value"]
        hidden = {each["name"]: each["value"] for each in form.select("[type=hidden]")}
        return self.client.post(self.url, data=hidden | fields, headers=OURS)

    def save(self, column, **fields):
        response = self.send(column, **fields)
        assert response.status_code == 200, response.text
        return self.open(self.url.partition("/secret/")[2])


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    assignment = make_assignment(tmp_path_factory.mktemp("course"))
    (assignment.secret / "rubric.toml").write_text(RUBRIC)
    return assignment


@pytest.fixture
def room(tmp_path, assignment):
    room = Classroom(tmp_path, assignment)
    room.hand_in(work("ada") | work("bo", SIXTY) | work("cy", SIXTY + "# slow"))
    room.grade()
    return room


def totals(room):
    rewrite(room.out, room.assignment)
    return room.column()


def test_an_items_points_change_for_everyone_and_its_text_stays_secret_until_shown(room):
    tab = Tab(room).open(WHY + "ada").save("why", items=[FIRST, SECOND])
    tab.open(WHY + "bo").save("why", items=[FIRST], text="-0.5")
    assert totals(room) == {"ada": "110", "bo": "63.5", "cy": ""}
    assert "Says so" not in room.page("bo")
    tab.save(FIRST, text="Says so", points="2", shown="on")
    assert totals(room) == {"ada": "108", "bo": "61.5", "cy": ""}
    assert "Says so (+2)" in room.page("ada") and "Says why" not in room.page("ada")
    assert "in use" in tab.send(FIRST, text="").text


def test_a_rubric_follows_its_file_until_it_is_used(room, tmp_path):
    shutil.copytree(room.assignment.course.root, tmp_path / "course")
    room.assignment = assignment_of(room.out, tmp_path / "course")
    rubric, tab = room.assignment.secret / "rubric.toml", Tab(room)
    rubric.write_text(RUBRIC.replace("points = 4", "points = 3"))
    tab.open(WHY + "ada").save("why", items=[FIRST])
    rubric.unlink()
    assert "Says so" in Tab(room).open(WHY + "ada").text and totals(room)["ada"] == "103"


def test_a_question_without_a_rubric_takes_points_and_new_items(room):
    tab = Tab(room).open("written?question=how").save("how", text="2,5")
    tab.open("written?question=how&after=ada").save("item how new", text="Clear", points="5")
    tab.save("how", items=tab.page.select_one("[name=items]")["value"])
    assert totals(room) == {"ada": "102.5", "bo": "65", "cy": ""}


@pytest.mark.parametrize(
    "fields",
    [{"text": "11"}, {"text": "-1"}, {"text": "nan"}, {"items": "item how 1"}, {"student": "zed"}],
)
def test_a_mark_that_does_not_fit_is_refused(room, fields):
    assert Tab(room).open(WHY + "ada").send("why", **fields).status_code == 400
    assert totals(room)["ada"] == "100"


def test_two_markers_who_disagree_are_both_kept_until_one_is_picked(room):
    sam, kim = Tab(room).open(WHY + "ada"), Tab(room, "kim").open(WHY + "ada")
    sam.save("why", text="3")
    assert re.search("These disagree.* 3 sam.* 7 kim", kim.save("why", text="7").text)
    assert "disagree" in kim.save("why", text="8").text
    Tab(room).open("student?student=ada").save("override", text="1").save("override", text="")
    assert "two marks disagree on why: 3 (sam) and 8 (kim)" in closing_text(room.grade(None))
    room.grade(None, accept_all=True)
    assert room.column()["ada"] == ""
    assert "disagree" not in kim.save("why", choose=0).text and totals(room)["ada"] == "103"


def test_whatever_two_tabs_do_no_mark_is_replaced_unseen(room):
    rng, tabs = random.Random(0), [Tab(room, name).open(WHY + "ada") for name in ("sam", "kim")]
    seen, given = set(), set()
    for step in range(1, 25):
        tab = rng.choice(tabs)
        if shown := tab.page.select_one('[data-column="why"] [name=text]')["value"]:
            seen.add(shown)
        given.add(text := f"{step / 4:g}")
        tab.save("why", text=text)
        standing = GradedClass(room.out, room.assignment).roll.book.standing("ada", "why")
        assert {entry.text for entry in standing} == given - seen


def test_the_page_shows_a_sheets_mark_and_never_writes_to_the_sheet(room):
    sheet = room.out / "marks.csv"
    sheet.write_text("student,why\nada,3\nbo,4\n")
    tab = Tab(room).open(WHY + "ada")
    assert "3 / 10" in tab.text
    tab.save("why", text="5")
    assert "still in a sheet: why of ada" in closing_text(room.grade(None))
    assert room.column()["ada"] == "105" and sheet.read_text() == "student,why\nada,3\nbo,4\n"

    sheet.write_text("student,why\nada,9\n")
    assert totals(room) == {"ada": "", "bo": "60", "cy": ""}
    assert re.search("These disagree.* 5 sam.* 9 .*marks.csv", tab.open(WHY + "ada").text)
    sheet.write_text("student,why\nada,5\n")
    assert totals(room)["ada"] == "105"


def test_a_typo_in_a_sheet_is_shown_and_marking_goes_on(room):
    tab = Tab(room)
    (room.out / "marks.csv").write_text("student,why\nada,30\n")
    assert "'30' does not fit" in tab.open(WHY + "bo").save("why", text="2").text
    (room.out / "marks.csv").unlink()
    assert totals(room)["bo"] == "62"


def test_a_mark_that_is_saved_during_a_run_is_in_that_runs_grades(room, monkeypatch):
    grade, tab = StandIn.grade, Tab(room).open(WHY + "ada")
    monkeypatch.setattr(StandIn, "grade", lambda *a: tab.save("why", text="6") and grade(*a))
    room.grade_only(work("di"))
    assert room.column()["ada"] == "106" and "di" in tab.open("students").text.split()


@pytest.mark.parametrize("in_sheet", [False, True])
def test_a_mark_on_an_answer_that_was_replaced_is_flagged(room, in_sheet):
    if in_sheet:
        room.grade(marks="student,why\nada,5\nbo,5\n")
    else:
        Tab(room).open(WHY + "ada").save("why", text="5").open(WHY + "bo").save("why", text="5")
    outcome = room.grade_only(work("ada", why="Better.") | work("bo", RIGHT))
    assert "ada: the mark for why was given before a newer attempt" in closing_text(outcome)
    assert room.column() == {"ada": "", "bo": "105", "cy": ""}
    if in_sheet:
        room.grade(None, accept=["ada"])
    else:
        tab = Tab(room).open("written?question=why")
        assert "Better." in tab.text and "Keep it" in tab.text
        tab.save("why", text="5")
    assert totals(room)["ada"] == "105"


def test_an_override_of_work_that_was_replaced_is_flagged(room):
    Tab(room).open("student?student=bo").save("override", text="70")
    room.grade_only(work("bo"))
    assert room.column()["bo"] == ""


def test_marks_stay_with_a_student_whom_a_roster_gives_another_id(tmp_path, assignment):
    room = Classroom(tmp_path, assignment)
    room.hand_in({"boolebo_102_9002_toy.py": RIGHT})
    room.grade_only({"ada lovelace.py": SIXTY + "# slow"}, name="first")
    tab = Tab(room).open("student").save("comment", text="Seen.")
    tab.save("accepted", text=tab.page.select_one("[data-key=a]")["value"])
    tab.open("written?question=why").save("why", text="7")
    roster = 'Student,ID,SIS User ID,SIS Login ID,Section\n"Lovelace, Ada",101,1,al,A\n'
    room.grade(roster=roster + '"Boole, Bo",102,2,bb,A', layout="canvas")
    assert room.column() == {"101": "67", "102": "100"} and "Seen." in room.page("101")


def test_the_queue_shows_what_the_student_may_not_see_and_settles_a_doubt(room, monkeypatch):
    def explained(self, job, grade=StandIn.grade):
        result = grade(self, job)
        *rest, last = result.questions
        checks = (dataclasses.replace(last.checks[0], hidden=True, detail="expected 9"),)
        return dataclasses.replace(
            result, questions=(*rest, dataclasses.replace(last, checks=checks))
        )

    monkeypatch.setattr(StandIn, "grade", explained)
    room.grade(again=True)
    tab = Tab(room).open("student")
    for part in ("square ran out of time.", "expected 9", "return x + x"):
        assert part in tab.text
    assert "expected 9" not in tab.client.get("/secret/feedback?student=cy").text
    tab.save("square override", text="35")
    assert totals(room)["cy"] == "95" and tab.open("student").url.endswith("/secret/")


def test_a_groups_score_follows_the_group_and_settles_no_doubt(room, monkeypatch):
    def named(self, job, grade=StandIn.grade):
        result, adds = grade(self, job), Diagnosis("adds", "it adds", "")
        questions = [
            dataclasses.replace(each, mistake=adds) if job.scored and not each.passed else each
            for each in result.questions
        ]
        return dataclasses.replace(result, questions=tuple(questions))

    monkeypatch.setattr(StandIn, "grade", named)
    room.grade(again=True)
    tab = Tab(room).open("group").save("group square adds", text="30")
    tab.save("group square adds comment", text="A slip.")
    assert totals(room) == {"ada": "100", "bo": "90", "cy": ""}
    assert "everyone with this mistake" in room.page("bo") and "A slip." in room.page("bo")
    room.grade_only(work("bo", FORTY) | work("di", SIXTY) | work("ed", SIXTY))
    tab.open("student?student=ed").save("square override", text="10")
    assert room.column()["di"] == "90" and "A slip." not in room.page("bo")
    assert totals(room) == {"ada": "100", "bo": "40", "cy": "", "di": "90", "ed": "70"}


def test_no_file_is_rewritten_from_a_run_that_was_cut_short(room, monkeypatch):
    monkeypatch.setattr(StandIn, "each", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        room.grade_only(work("bo"))
    with pytest.raises(UserError, match="not graded yet: bo"):
        totals(room)
    assert "not been graded yet" in Tab(room).open("student?student=bo").text


def test_a_folder_of_the_first_version_can_be_marked(tmp_path, assignment):
    room = Classroom(tmp_path, assignment)
    shutil.copytree(Path(__file__).parents[1] / "output" / "format_1", room.out)
    before = {row["student"]: float(row["total"]) for row in room.rows()}
    room.assignment = assignment_of(room.out, assignment.course.root)
    Tab(room).open("student?student=102").save("extra credit", text="2")
    assert float(totals(room)["102"]) == before["102"] + 2


def test_marks_of_a_newer_format_are_refused(room):
    Tab(room)
    with sqlite3.connect(room.out / "marks.sqlite") as database:
        database.execute("INSERT INTO entries (entry) VALUES (?)", ['{"column":"x","format":2}'])
    database.close()
    with pytest.raises(UserError, match="newer rlgrade"):
        room.grade()


def test_only_our_own_page_with_the_secret_gets_in(room):
    tab = Tab(room).open(WHY + "ada")
    form, url = {"student": "ada", "column": "why", "text": "1"}, f"/secret/{WHY}ada"
    refused = [
        *(tab.client.get(path) for path in ("/", "/secre/", "/static/mark.js", "/é/students")),
        tab.client.get(url, headers={"Host": "school.example"}),
        tab.client.post(url, data=form),
        tab.client.post(url, data=form, headers={"Origin": "http://localhost:8888"}),
        tab.client.post(url, data=form, headers={"Origin": "null"}),
    ]
    assert {(each.status_code, "secret" in each.text) for each in refused} == {(403, False)}
    assert totals(room)["ada"] == "100"


def test_students_text_and_files_stay_inert(room):
    tag = "<script>alert(1)</script>"
    cells = [
        {"cell_type": "markdown", "source": f"## how\n{tag} \ud83d"},
        {"cell_type": "code", "source": f"# {tag}"},
    ]
    files = work("<b>&", SIXTY + f"# {tag}", rf"{tag} $\text{{{tag}}}$ [a](javascript:alert(1))")
    files |= {"<b>&/a.svg": tag, "<b>&/a.html": tag, "<b>&/n.ipynb": json.dumps({"cells": cells})}
    room.grade_only(files)
    tab, who = Tab(room), "student=%3Cb%3E%26"
    screens = [f"written?question={name}&{who}" for name in ("why", "how")]
    for screen in (*screens, f"student?{who}", f"group?{who}"):
        assert tag in tab.open(screen).text.replace("\xa0", " ")
        assert len(tab.page.select("script")) == 1 and not tab.page.select("[href^=javascript]")
    assert "script-src 'self'" in tab.client.get(tab.url).headers["Content-Security-Policy"]
    for name in ("a.svg", "a.html"):
        sent = tab.client.get(f"/secret/file?{who}&name={name}")
        assert sent.mimetype == "application/octet-stream" and sent.text == tag
    assert tab.client.get(f"/secret/file?{who}&name=../../../grades.csv").status_code == 404


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"$a < \frac{1}{\gamma}$", "<mo>&lt;</mo><mfrac>"),
        (r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$", "<mtable"),
        (r"$\href{x}{y}$", "<mi>y"),
        (r"$x^$", r"\(x^\)"),
        (r"$\newcommand{\a}{\a\a}\a$", r"\newcommand"),
    ],
)
def test_equations_become_mathml_or_stay_as_typed(text, shown):
    assert shown in markdown_html(text) and "href" not in markdown_html(text)


@pytest.mark.parametrize(("most", "expected"), [(20, [120, 72, 74]), (5, [105, 63, 71])])
def test_marks_keep_their_share_when_the_points_change(room, tmp_path, most, expected):
    room.grade_only(work("di", FORTY), marks="student,why,double override\ndi,2,30\n")
    tab = Tab(room).open(WHY + "ada").save("why", items=[FIRST, SECOND])
    tab.open(WHY + "bo").save("why", items=[FIRST], text="2")
    course = shutil.copytree(room.assignment.course.root, tmp_path / "course")
    settings = course / "assignments/toy/assignment.toml"
    settings.write_text(settings.read_text().replace("why = 10", f"why = {most}"))
    room.assignment = assignment_of(room.out, course)
    assert any("scaled in proportion, for: why" in note for note in room.grade(None).notes)
    ada, bo, di = (float(totals(room)[name]) for name in ("ada", "bo", "di"))
    assert [ada, bo, di] == expected
    Tab(room).open(WHY + "bo").save("why", items=[], text="3")
    assert totals(room)["bo"] == "63"


def test_a_sheets_mark_keeps_its_share_when_it_is_confirmed(room, tmp_path):
    room.grade(marks="student,why\nada,4\n")
    course = shutil.copytree(room.assignment.course.root, tmp_path / "course")
    settings = course / "assignments/toy/assignment.toml"
    settings.write_text(settings.read_text().replace("why = 10", "why = 20"))
    room.assignment = assignment_of(room.out, course)
    room.grade_only(work("ada", why="It is otherwise."))
    room.grade(None, accept=["ada"])
    room.grade(None)
    assert room.column()["ada"] == "108"
