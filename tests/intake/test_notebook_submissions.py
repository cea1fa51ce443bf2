"""A notebook gets the score that its code deserves, whatever has been done to it."""

import copy
import json
from pathlib import Path

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlgrade.author.generate import generated
from rlgrade.course import Course
from rlgrade.load.cells import parsed, python_of
from rlgrade.results import Status
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool
from small_course import (
    NOTEBOOK,
    SEEN_ONCE,
    STUB,
    cell,
    code_cell,
    filled,
    small_assignment,
    solution,
)
from toy import graded

COURSE = Course(Path(__file__).parents[2])
FIRST, SECOND = "answer-count_visits", "answer-Curiosity"


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return small_assignment(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def blank(assignment):
    return {name: (assignment.public / name).read_bytes() for name in (STUB, NOTEBOOK)}


@pytest.fixture
def right(assignment, blank):
    return filled(blank[NOTEBOOK], assignment, solution(assignment))


@pytest.fixture
def wrong(assignment, blank):
    return filled(blank[NOTEBOOK], assignment, solution(assignment, SEEN_ONCE))


def encoded(files):
    def encode(data):
        text = json.dumps(data) if isinstance(data, dict) else data
        return text.encode() if isinstance(text, str) else text

    return {name: encode(data) for name, data in files.items()}


@pytest.fixture(scope="module")
def grade(assignment):
    with Pool(assignment, Sandbox("if possible"), 1) as pool:
        yield lambda files: graded(assignment, pool, encoded(files))


def status_of(files, assignment):
    with Pool(assignment, Sandbox("if possible"), 1) as pool:
        result = graded(assignment, pool, encoded(files))
    return result.status, "; ".join([result.detail, *result.doubts])


def strip_metadata(cells):
    return [{"cell_type": each["cell_type"], "source": each["source"]} for each in cells]


def retype(kind, only=""):
    return lambda cells: [c | {"cell_type": kind} if c["id"].startswith(only) else c for c in cells]


def add(*sources):
    return lambda cells: [*map(code_cell, sources), *cells, *map(code_cell, sources)]


def begin_answers(line):
    return lambda cells: [
        c | {"source": line + c["source"]} if c["id"].startswith("answer") else c for c in cells
    ]


MANGLINGS = {
    "untouched": list,
    "duplicated": lambda cells: cells + cells,
    "reversed": lambda cells: cells[::-1],
    "only the answers are left": lambda cells: [c for c in cells if c["id"].startswith("answer")],
    "stripped": strip_metadata,
    "answers as text": retype("markdown", "answer"),
    "all raw": retype("raw"),
    "all code": retype("code"),
    "magics": add("!pip install torch\n%matplotlib inline\nfiles = !ls\nmath.sqrt?", "pip list"),
    "shell cell": add("%%bash\ndef count_visits(states): return 0"),
    "magics in answers": begin_answers("%load_ext autoreload\n!echo don't \\\n  (\n"),
    "timed answers": begin_answers("%%time\n"),
    "answers write the stub": begin_answers(f"%%writefile -a {STUB}\n"),
    "broken scratch work": add('x = """', "def f(:", 'def g():\n    """', "    return 3", "\ud800"),
    "endless scratch work": add("while True: pass", "input()", "import torch", "exit()"),
}


@pytest.mark.parametrize("mangle", MANGLINGS.values(), ids=MANGLINGS)
def test_mangling_changes_no_score(grade, right, wrong, mangle):
    assert grade({NOTEBOOK: {"cells": mangle(right["cells"])}}).total == 100
    first, second = grade({NOTEBOOK: {"cells": mangle(wrong["cells"])}}).questions
    assert (first.score, first.mistake.name, second.score) == (0, "seen_once", 60)


def test_the_notebooks_own_cells_earn_no_notes(grade, right, blank):
    assert grade({NOTEBOOK: right}).notes == ()
    assert grade({NOTEBOOK: blank[NOTEBOOK]}).total == 0


def test_a_deleted_answer_costs_only_itself(grade, right):
    right["cells"].remove(cell(right, SECOND))
    assert [question.score for question in grade({NOTEBOOK: right}).questions] == [40, 0]


def test_a_syntax_error_is_quoted_and_costs_only_itself(grade, right):
    cell(right, FIRST)["source"] = "def count_visits(states):\n    return dict(states"
    result = grade({NOTEBOOK: right})
    assert result.total == 60
    assert [note.source for note in result.notes] == ["return dict(states"]


def test_which_copy_of_an_answer_counts(grade, right, wrong, blank):
    def score(*later):
        return grade({NOTEBOOK: {"cells": [*right["cells"], *later]}}).total

    assert score(cell(wrong, FIRST)) == 60
    assert score(cell(json.loads(blank[NOTEBOOK]), FIRST)) == 100
    assert score(cell(wrong, FIRST) | {"cell_type": "markdown"}) == 100


@pytest.mark.parametrize("start", ["", "%%writefile tally.py\n"])
def test_helper_cells(grade, right, start):
    imports = "from tally import tally\n" if start else ""
    cell(right, FIRST)["source"] = f"{imports}def count_visits(states):\n    return tally(states)"
    helper = "from collections import Counter\ndef tally(items):\n    return Counter(items)"
    right["cells"].append(code_cell(start + helper))
    assert grade({NOTEBOOK: right}).total == 100


@pytest.mark.parametrize("name", ["Copy of hw (2).IPYNB", "work.ipynb.txt", "work.json", STUB])
def test_renamed(grade, right, name):
    assert grade({name: b"\xef\xbb\xbf" + json.dumps(right).encode()}).total == 100


def test_fifty_megabytes_of_output(grade, right):
    printed = {"output_type": "stream", "name": "stdout", "text": ["x" * 999 + "\n"] * 50_000}
    cell(right, FIRST)["outputs"] = [printed]
    assert grade({NOTEBOOK: right}).total == 100


def test_what_cannot_be_graded_says_why(assignment, right, blank):
    cut = json.dumps(right)[:-40]
    for files in ({NOTEBOOK: cut}, {NOTEBOOK: cut, STUB: blank[STUB]}):
        assert "curiosity.ipynb is not valid JSON" in status_of(files, assignment)[1]
    assert status_of({NOTEBOOK: "[1]"}, assignment)[0] == Status.UNREADABLE
    assert status_of({NOTEBOOK: ""}, assignment)[0] == Status.EMPTY
    assert status_of({NOTEBOOK: {"cells": [code_cell("x = 1")]}}, assignment)[0] == Status.MISSING
    huge = {"cells": [code_cell("x = 1\n" * 400_000)]}
    assert status_of({NOTEBOOK: huge}, assignment)[0] == Status.REFUSED


def test_of_both_forms_the_further_one_counts(assignment, grade, right, wrong, blank):
    script = solution(assignment)
    begun = copy.deepcopy(wrong)
    cell(begun, SECOND)["source"] = cell(json.loads(blank[NOTEBOOK]), SECOND)["source"]
    begun_script = "\n".join("".join(cell(begun, name)["source"]) for name in (FIRST, SECOND))
    for stub, notebook in [
        (blank[STUB], right),
        (script, blank[NOTEBOOK]),
        (script, right),
        (script, begun),
        (begun_script, right),
        (script, "{broken"),
        (script, wrong),
    ]:
        assert grade({f"hw/{STUB}": stub, f"hw/{NOTEBOOK}": notebook}).total == 100
    assert grade({"a.ipynb": wrong, "b.ipynb": right}).graded == ("b.ipynb",)


def test_python_that_resembles_a_magic_is_kept():
    code = "def f(a, b):\n    return (a\n        % b\n        != 0)\ncd = 1"
    assert python_of(f"!ls\n{code}") == f"pass\n{code}"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"!%?()'\\\n\t x=1", '"""', "%%time", "\0", "if x:"])).map("".join)
)
def test_a_cell_without_definitions_never_spoils_the_next(text):
    assert parsed(python_of(text) + "\n\npass\ndef f(): pass")[-1].name == "f"


@pytest.mark.parametrize("name", COURSE.names)
def test_each_assignments_notebook(name):
    assignment = COURSE.assignment(name)
    notebook = (assignment.public / f"{name}.ipynb").read_bytes()
    nbformat.validate(nbformat.reads(notebook, 4))
    stored = filled(notebook, assignment, *assignment.reference.values())
    points = [each["metadata"].get("nbgrader", {}).get("points", 0) for each in stored["cells"]]
    assert sum(points) == assignment.max + sum(assignment.settings.written.values())
    # The stubs come back untouched, in the whole folder.
    files = {stub: (assignment.public / stub).read_bytes() for stub in assignment.settings.files}
    with Pool(assignment, Sandbox("if possible"), 1) as pool:
        result = graded(assignment, pool, encoded(files | {f"{name}.ipynb": stored}))
    assert (result.total, result.notes, result.passed_over) == (assignment.max, (), ())


def test_the_notebook_is_the_same_every_time(assignment, blank):
    assert generated(assignment)[NOTEBOOK] == blank[NOTEBOOK]
