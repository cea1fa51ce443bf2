"""What `rlgrade release` refuses, and what it remembers."""

import json
import shutil
from types import SimpleNamespace

import pytest

from rlgrade.author import verify
from rlgrade.author.archive import files_in, write_folder, zipped
from rlgrade.author.generate import generate
from rlgrade.course.seed import course_seed, seed_path
from rlgrade.errors import UserError
from rlgrade.release import publish
from rlgrade.release.audit import audit, leaks, secrets_of
from rlgrade.release.gradescope import autograder_files
from rlgrade.release.student import student_files
from rlgrade.release.trial import trial_failures
from rlgrade.release.undeclared import absent_modules
from small_course import NAME, NOTEBOOK, STUB, code_cell, small_assignment, solution

SEED = "5eed" * 8
BONUS = "        return self.beta / math.sqrt(self.counts.get(state, 0) + 1)\n"
MARKED = f"        ### BEGIN SOLUTION\n{BONUS}        ### END SOLUTION\n"
RUBRIC = """format = 1
[fading]
answer = '''
It must. A bonus that never fades changes which policy is best,
so the agent would wander for ever. Hence the root.
'''
items = [{ text = "Says that the optimum would shift", points = 1 }]
"""


@pytest.fixture
def assignment(tmp_path):
    return small_assignment(tmp_path / "course")


def release(assignment, **options):
    out = assignment.course.root.parent / "out"
    return list(publish.publish(assignment.course, NAME, out, "hidden", 1, **options))


def refusal(assignment):
    with pytest.raises(UserError) as caught:
        release(assignment)
    assert not (assignment.course.root.parent / "out").exists()
    return str(caught.value)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def provide(assignment, name, text):
    edit(assignment.public / "assignment.toml", "files =", f'provided = ["{name}"]\nfiles =')
    if text:
        write_folder(assignment.public, {name: text.encode()})
    return assignment.course.assignment(NAME)


def with_bonus(assignment, text):
    edit(assignment.secret / STUB, MARKED, text)
    return assignment.course.assignment(NAME)


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("### BEGIN ANSWER", "### END ANSWER"),
        ("# --- answer starts here ---", ""),
        ("### BEGIN ANSWR", ""),
        ("# SOLUTION", ""),
        ("# <answer>", "# </answer>"),
        ("# YOUR CODE HERE", ""),
        ("# BEGIN REMOVE", "# END REMOVE"),
    ],
)
def test_another_marker_stops_the_stub_being_written(assignment, begin, end):
    before = files_in(assignment.public)
    assignment = with_bonus(assignment, f"        {begin}\n{BONUS}        {end}\n")
    with pytest.raises(UserError, match="is not cut out"):
        generate(assignment, force=True)
    assert files_in(assignment.public) == before


def test_a_method_with_no_markers_must_say_that_it_is_given(assignment):
    assignment = with_bonus(assignment, BONUS)
    generate(assignment, force=True)
    assert "Curiosity.bonus written out" in refusal(assignment)
    edit(assignment.secret / STUB, BONUS, f"        # Given.\n{BONUS}")
    (assignment.secret / "alternatives" / "counter.py").unlink()
    assignment = assignment.course.assignment(NAME)
    generate(assignment, force=True)
    assert not audit(assignment, SEED, student_files(assignment))


def test_ordinary_comments_are_no_markers(assignment):
    around = f"        # YOUR CODE HERE\n{MARKED}        # END YOUR CODE\n"
    assignment = with_bonus(assignment, around)
    generate(assignment, force=True)
    comments = "# BEGIN PLOTS\n# Start the solution from zeros.\nx = 0  # The answer is small.\n"
    assignment = provide(assignment, "tools.py", comments + "# end of episode\n")
    assert not audit(assignment, SEED, student_files(assignment))


BLOCK = "def f(x):\n    ### BEGIN SOLUTION\n    return x\n    ### END SOLUTION\n"
RENAMED = """
class Tools:
    def tally(walk):
        seen: dict[Hashable, int] = {}
        for s in walk:  # Count them.
            seen[s] = seen.get(s, 0) + 1
        return seen
"""


@pytest.mark.parametrize(
    ("name", "text", "finding"),
    [
        ("tools.py", BLOCK, "tools.py has `### BEGIN SOLUTION`"),
        ("notes.md", "<!-- BEGIN SOLUTION -->\nYes.", "notes.md has `<!-- BEGIN SOLUTION"),
        ("lab.ipynb", json.dumps({"cells": [code_cell(BLOCK)]}), "lab.ipynb has"),
        ("tools.py", RENAMED, "gives away count_visits: its Tools.tally"),
        (f"../../solutions/{NAME}/mistakes.py", "", "it is the secret file"),
        ("notes.md", "Says that the optimum\nwould shift.", "gives away `Says that"),
        (
            "notes.md",
            "> A bonus that never fades changes which\n> policy is best, so the agent would wander "
            "for ever.",
            "gives away `A bonus that never fades",
        ),
    ],
)
def test_a_provided_file_with_an_answer_is_refused(assignment, name, text, finding):
    (assignment.secret / "rubric.toml").write_text(RUBRIC)
    assert finding in refusal(provide(assignment, name, text))


def test_planted_secrets_are_found(assignment):
    files = student_files(assignment)
    secrets = secrets_of(assignment, SEED)
    assert not leaks(secrets, files)
    hidden = (assignment.secret / "test_hidden.py").read_text()
    for planted in (SEED, solution(assignment), hidden):
        notebook = json.loads(files[NOTEBOOK])
        notebook["cells"].append(code_cell(planted.splitlines(keepends=True)))
        for name, data in {
            "README.md": planted.encode(),
            NOTEBOOK: json.dumps(notebook).encode(),
            "kit/any.whl": zipped({"rlgrade/any.py": planted.encode()}),
        }.items():
            found = leaks(secrets, {"all.zip": zipped({name: data})})
            assert found and all(name in each for each in found)


def test_a_release_that_fails_verify_writes_nothing(assignment):
    edit(assignment.public / "README.md", "# ", "# New: ")
    assert "fails `rlgrade verify`" in refusal(assignment)


def test_checks_that_need_more_than_the_gradescope_zip_are_refused(assignment, monkeypatch):
    monkeypatch.setattr(publish, "_verify", lambda *_: None)
    monkeypatch.setattr(publish, "write_course", lambda *_: None)
    write_folder(assignment.course.root, {"helpers/walks.py": b""})
    reach = (
        f"import sys; sys.path.append({str(assignment.course.root / 'helpers')!r}); import walks"
    )
    edit(assignment.secret / "test_hidden.py", "import pytest", f"import pytest\n{reach}")
    text = refusal(assignment)
    assert "would fail the reference on Gradescope" in text and "walks" in text
    assert len(release(assignment, gradescope=False)) == 2


def test_a_library_that_gradescope_lacks_must_be_named(assignment):
    edit(assignment.secret / "test_hidden.py", "import pytest", "import pytest, sortedcontainers")
    failures = trial_failures(assignment, autograder_files(assignment, SEED, "hidden"))
    assert "sortedcontainers" in "".join(failures)
    assert "sortedcontainers" not in absent_modules(["hypothesis>=6"])


def test_a_slow_step_runs_again_only_if_it_failed_or_its_inputs_changed(assignment, monkeypatch):
    ran, misses = [], ["a miss"]
    root = assignment.course.root
    nbgrader = root.parent / "out" / "nbgrader"

    def write_course(*_):
        ran.append("nbgrader")
        write_folder(nbgrader, {"gradebook.db": b"", f"release/{NAME}/a": b"a"})
        return {}

    def steps(files=None):
        write_folder(root, files or {})
        ran.clear()
        release(assignment)
        return set(ran)

    outcome = SimpleNamespace(misses=misses)
    monkeypatch.setattr(verify, "verify", lambda *_: ran.append("verify") or outcome)
    monkeypatch.setattr(publish, "trial_failures", lambda *_: ran.append("trial"))
    monkeypatch.setattr(publish, "write_course", write_course)
    assert "a miss" in refusal(assignment) and "a miss" in refusal(assignment)
    misses.clear()
    every = {"verify", "trial", "nbgrader"}
    assert steps() == every
    assert steps() == set()
    assert steps({f"solutions/{NAME}/alternatives/new.py": b""}) == every
    assert steps({"solutions/_shared/new.py": b""}) == every
    assert steps({"assignments/other/README.md": b""}) == every
    seed_path(assignment.course).write_text(course_seed(assignment.course) + "0")
    assert steps() == every
    shutil.rmtree(nbgrader / "release")
    assert steps() == {"nbgrader"}
    write_folder(root.parent, {"library/new-1.0.dist-info/METADATA": b""})
    monkeypatch.setenv("PYTHONPATH", str(root.parent / "library"))
    assert steps() == every
