"""Written answers, as people type them, and that their text stays text."""

import base64
import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlgrade.course import Course
from rlgrade.intake import pictures
from rlgrade.intake.answers import NO_ANSWER, blank_answers, written_answers
from rlgrade.intake.markdown import MAX_CHARACTERS, safe_html
from rlgrade.release import student
from small_course import cell

COURSE = Course(Path(__file__).parents[2])
PICTURE = "data:image/png;base64," + base64.b64encode(b"picture").decode()
NAMES = ("stopping", "turning", "cost")


def read(planning, text, name="answers.md", **others):
    return written_answers({f"ada/{name}": text.encode(), **others}, planning)


def notebook(planning):
    return json.loads((planning.public / "planning.ipynb").read_text())


@pytest.mark.parametrize(
    "heading",
    [
        "### Written: `{name}` (4 points)\n",
        "# {number}. {Name}\n",
        "###### Question {number}: {NAME}",
        "##{name}",
        "{Name}\n-----",
        "**{Name}**",
        "{number}) {name} [4 pts]",
        "Q{number} ({name}):",
        "{Name}: ",
    ],
)
@pytest.mark.parametrize("name", ["answers.md", "Answers (1).TXT", "report.md"])
def test_a_heading_in_any_style_starts_its_answer(planning, heading, name):
    text = "Ada Lovelace\r\n\r\n"
    for number, each in reversed(list(enumerate(NAMES, 1))):
        title = heading.format(number=number, name=each, Name=each.title(), NAME=each.upper())
        text += f"{title}\nAbout {number} things.\n\n"
    expected = {each: f"About {number} things." for number, each in enumerate(NAMES, 1)}
    assert read(planning, text, name) == expected | {"": "Ada Lovelace"}


@pytest.mark.parametrize(
    "line",
    ["{1}: yes", "**{1}.** yes", "## On {1} here\nyes", "## {0}\nyes", "Q{0}. yes", "{0}. yes"],
)
def test_a_label_or_a_number_starts_an_answer_and_stays_in_it(planning, line):
    parts = {name: line.format(number, name) for number, name in enumerate(NAMES, 1)}
    assert read(planning, "\n".join(parts.values()), "answers.txt") == parts


def test_what_only_looks_like_a_heading_stays_in_its_answer(planning):
    first = "1. One\n2. Two\n3. Three\n\nCost: high\n\n### The cost\n\n```\n# turning\n```"
    found = read(planning, f"## stopping\n{first}\n## cost\nLow.")
    assert found == {"stopping": first, "cost": "Low."}
    assert read(planning, "1. One\n2. Two") == {"": "1. One\n2. Two"}


@pytest.mark.parametrize("name", COURSE.names)
def test_the_untouched_zip_holds_no_answer(name, monkeypatch):
    monkeypatch.setattr(student, "_lab_runtime", dict)
    monkeypatch.setattr(student, "kit_wheel", lambda: ("kit.whl", b""))
    assignment = COURSE.assignment(name)
    files = student.student_files(assignment)
    assert written_answers(files, assignment) == {}
    files["answers.md"] = files["answers.md"].replace(NO_ANSWER.encode(), b"So.")
    assert written_answers(files, assignment) == dict.fromkeys(assignment.settings.written, "So.")


@pytest.mark.parametrize("metadata", [True, False])
def test_a_notebooks_answers_are_found_wherever_they_were_typed(planning, metadata):
    stored = notebook(planning)
    cells = stored["cells"]
    cell(stored, "written-stopping").update(
        source="See ![it](attachment:a%20b.png)",
        attachments={"a b.png": {"image/png": PICTURE.partition(",")[2] + "\n"}},
    )
    below = cells.index(cell(stored, "written-turning")) + 1
    cells.insert(below, {"cell_type": "markdown", "source": "In a new cell."})
    cells[below + 1]["source"].append("\n\nIn the question's cell.")
    cells.insert(0, {"cell_type": "markdown", "source": "I worked with Bob."})
    if not metadata:
        for each in cells:
            each.update(id=None, metadata={})
    assert read(planning, json.dumps(stored), "work.ipynb") == {
        "stopping": f"See ![it]({PICTURE})",
        "turning": "In a new cell.",
        "cost": "In the question's cell.",
        "": "I worked with Bob.",
    }


def test_different_answers_in_two_files_are_both_kept(planning):
    stored = notebook(planning)
    cell(stored, "written-cost")["source"] = "Fewer."
    others = {"a.ipynb": json.dumps(stored).encode(), "broken.ipynb": b"{"}
    assert read(planning, "# cost\nFewer.", **others) == {"cost": "Fewer."}
    both = read(planning, "# cost\nMore.", **others)["cost"]
    assert all(each in both for each in ("More.", "Fewer.", "answers.md", "a.ipynb"))
    assert read(planning, blank_answers(planning), **others) == {"cost": "Fewer."}


@pytest.mark.parametrize(
    "link",
    [
        "![a](out/plot.png)",
        '![a](./out/plot.png "title")',
        r"![a](C:\Users\ada\Plot.PNG)",
        "![a][p]\n\n[p]: out/plot.png",
        '<center><img width=300 src="out/plot.png"></center>',
        "<center>\n![a](out/plot.png)\n</center>",
        f"<img src='{PICTURE}'>",
        "| a |\n|---|\n| ![a](out/plot.png) |",
    ],
)
def test_a_linked_picture_is_shown(planning, link):
    text = read(planning, f"# cost\n{link}", **{"ada/out/plot.png": b"picture"})["cost"]
    assert f'<img src="{PICTURE}"' in safe_html(text)


def test_a_link_to_no_picture_stays_as_it_was_typed(planning):
    text = "![a](lost.png) <img src=x onerror=go()> [b](answers.md)"
    assert read(planning, text) == {"": text}


def test_limits_lose_no_text(planning, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_CHARACTERS", 2 * len(PICTURE))
    text = read(planning, "![](a.png) " * 5, **{"a.png": b"picture"})[""]
    assert (text.count(PICTURE), text.count("a.png")) == (2, 3)
    long = "[<b>" * MAX_CHARACTERS
    assert read(planning, long) == {"": long} and "<b>" not in safe_html(long)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("$a_1 * b_1 * c < d$", r"\(a_1 * b_1 * c &lt; d\)"),
        (r"so \(a_1 \{ b_1\)", r"\(a_1 \{ b_1\)"),
        ("$$\na \\\\\n- b\n$$", "\\[a \\\\\n- b\\]"),
        (r"\[ a_1 + b_1 \]", r"\[a_1 + b_1\]"),
        (r"\begin{align}a \\ b\end{align}", r"\begin{align}a \\ b\end{align}"),
    ],
)
def test_equations_are_kept(typed, shown):
    assert shown in safe_html(typed)


class Tags(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag not in ("script", "iframe", "svg", "style")
        for name, value in attrs:
            assert name in ("href", "src", "alt", "rel", "class", "start", "style")
            assert name != "href" or value.startswith("https://")
            assert name != "src" or value.startswith("data:image/")


PIECES = [
    *("<script>go()</script>", "<img src=x onerror=go()>", "<svg onload=go()>", "<![x", "<!--"),
    *("[a](javascript:go())", "[a](JaVa&#115;cript:go())", "<javascript:go()>", "![a](/logout)"),
    *("![a](https://example.org/a.png)", f"[a]({PICTURE})", f'![" onload="go()]({PICTURE})'),
    *("$", "$$", r"\(", r"\)", r"\[", r"\]", r"\begin{align}", r"\end{align}", " (1)", "`", "```"),
    *("\n", "\n\n", "\r", "    ", "> ", "# cost\n", "1. ", '"', "[a]: ", "[a]", "kept"),
]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_stays_text_and_none_is_lost(planning, text):
    found = read(planning, text)
    assert "".join(found.values()).count("kept") == text.count("kept")
    for each in (text, *found.values()):
        Tags().feed(safe_html(each))
