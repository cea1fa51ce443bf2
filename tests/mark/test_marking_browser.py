"""A class is marked in a browser by keyboard alone, in two tabs, with a kill in between."""

import zipfile

import pytest
from playwright.sync_api import expect

from classroom import RIGHT, SIXTY, Classroom, make_assignment
from lab_driver import EXECUTABLE, new_context
from mark_driver import fill_in, marking, press

pytestmark = pytest.mark.skipif(EXECUTABLE is None, reason="the browser is not on PATH")

RUBRIC = '[why]\nitems = [{ text = "Says so", points = 4 }, { text = "Says why", points = 6 }]'
CODE = {"ada_1_11": RIGHT, "bo_2_12": SIXTY, "cy_3_13": SIXTY + "# slow"}


def test_marks_made_by_key_reach_the_totals_the_feedback_and_the_uploads(tmp_path):
    room = Classroom(tmp_path, make_assignment(tmp_path / "course"))
    (room.assignment.secret / "rubric.toml").write_text(RUBRIC)
    room.hand_in({f"{name}_toy.py": code for name, code in CODE.items()})
    room.hand_in({f"{name}_answers.md": "## why\nIt is $x^2$.\n## how\nSo." for name in CODE})
    room.grade(layout="canvas")

    with new_context() as context:
        one, two, trouble = context.new_page(), context.new_page(), []
        one.on("pageerror", lambda error: trouble.append(error))
        with marking(room.out) as (url, server):
            for tab in (one, two):
                tab.goto(url)
                press(tab, "1")
            expect(one.locator("#answer math")).to_be_visible()
            press(one, "1", "2", "Enter", "1")
            fill_in(one, "c", "Say why, 1 2.")
            press(one, "Enter", "0")
            expect(one.locator("#score")).to_contain_text("3 of 3 marked")

            # The other tab still shows the first answer as unmarked.
            press(two, "2")
            expect(two.locator(".conflict button")).to_contain_text(["x 10", "y 6"])
            press(two, "x")
            expect(two.locator("#score")).to_contain_text("10 / 10")

            server.kill()
            server.wait()
            press(one, "f", "Enter")
            expect(one.locator("#trouble")).to_contain_text("Not saved")

        with marking(room.out) as (url, _):
            two.goto(url)
            press(two, "2", "a")
            two.keyboard.type("Clear")
            fill_in(two, "Tab", "5")
            expect(two.locator(".item")).to_have_count(1)
            press(two, "1", "Enter", "f", "Enter")
            fill_in(two, "p", "50")
            press(two, "Enter")
            expect(two.locator("#trouble")).to_contain_text("the most is 5")
            fill_in(two, "p", "1.5")
            press(two, "Enter", "g")
            fill_in(two, "p", "30")
            fill_in(two, "c", "A slip.")
            press(two, "h", "a", "Enter")
            expect(two.locator("#status")).to_have_text("Saved, and in the files")
            assert room.column() == {"1": "115", "2": "99", "3": "91.5"}

            # A regrade request, just before the end.
            fill_in(two, "/", "bo")
            fill_in(two, "2", "38")
            expect(two.locator("#score")).to_contain_text("107")
    assert not trouble

    assert [list(row.values())[-1] for row in room.rows("canvas.csv")][-3:] == [
        "115",
        "107",
        "91.5",
    ]
    assert "Say why, 1 2." in room.page("2") and "A slip." in room.page("3")
    with zipfile.ZipFile(room.out / "feedback.zip") as feedback:
        assert any(b"91.5 / 115" in feedback.read(name) for name in feedback.namelist())
