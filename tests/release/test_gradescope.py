"""`run_autograder`, in a folder shaped like Gradescope's /autograder."""

import json
import os
import shutil
import sys
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from rlgrade.author.archive import write_folder, zipped
from rlgrade.release.audit import leaks, secrets_of
from rlgrade.release.gradescope import IN_DOUBT, autograder_files, results_json
from rlgrade.results import Result, Status
from small_course import AT_MOST_THREE, NAME, SEEN_ONCE, STUB, run, small_assignment, solution

SEED = "5eed" * 8


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return small_assignment(tmp_path_factory.mktemp("course"))


@pytest.fixture
def open_folder():
    """Unlike `tmp_path`, others may enter it, so only `run_autograder` keeps them out."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture
def root(assignment, open_folder):
    root = open_folder / "autograder"
    packed = zipped(autograder_files(assignment, SEED, "after_due_date"))
    write_folder(open_folder, {"upload.zip": packed, "autograder/submission_metadata.json": b"{}"})
    with zipfile.ZipFile(open_folder / "upload.zip") as archive:
        archive.extractall(root / "source")
        for script in ("setup.sh", "run_autograder"):
            (root / "source" / script).chmod(archive.getinfo(script).external_attr >> 16)
    shutil.copy(root / "source" / "run_autograder", root)
    return root


def submit(root, files, check=True, wrapper=()):
    write_folder(root / "submission", {name: text.encode() for name, text in files.items()})
    # This environment stands in for the one of setup.sh, which needs the network.
    (wheel,) = (root / "source").glob("*.whl")
    environment = os.environ | {"RLGRADE_PYTHON": sys.executable}
    assert wheel.name in (root / "source" / "setup.sh").read_text()
    run(*wrapper, root / "run_autograder", cwd=root, env=environment, check=check)
    path = root / "results" / "results.json"
    return json.loads(path.read_text()) if path.exists() else None


def test_a_doubt_and_a_file_passed_over_are_told_to_the_student():
    plain = Result("", Status.OK, graded=("a.py",))
    assert results_json(plain, "hidden")["output"] == ""
    doubted = replace(plain, doubts=("it imports torch",), passed_over=("draft.py",))
    assert results_json(doubted, "hidden")["output"].split("\n") == [
        *("In doubt: it imports torch", "Graded: a.py", "Passed over: draft.py", IN_DOUBT)
    ]


def test_scores_and_visibility(assignment, root):
    results = submit(root, {STUB: solution(assignment, SEEN_ONCE)})
    assert [
        (t["score"], t["max_score"], t["status"], t["visibility"]) for t in results["tests"]
    ] == [
        (0, 10, "failed", "visible"),
        (0, 30, "failed", "after_due_date"),
        (20, 20, "passed", "visible"),
        (40, 40, "passed", "after_due_date"),
    ]
    assert "Likely mistake: every state counts once" in results["tests"][0]["output"]
    assert "One bug costs once" in results["tests"][2]["output"]
    shown = "\n".join([results["output"], *(t["name"] + t["output"] for t in results["tests"])])
    assert not leaks(secrets_of(assignment, SEED), {"results": shown.encode()})


def test_what_is_visible_says_nothing_of_hidden_checks(assignment, root):
    def visible(mistake):
        tests = submit(root, {STUB: solution(assignment, mistake)})["tests"]
        return sum(t["score"] for t in tests), [t for t in tests if t["visibility"] == "visible"]

    (full, right), (less, wrong) = visible(None), visible(AT_MOST_THREE)
    assert (full, less) == (100, 70) and right == wrong


@pytest.mark.parametrize("landlock", [True, False])
def test_student_code_cannot_read_the_secrets_and_has_bounded_memory(root, landlock):
    wrapper = []
    if not landlock:
        unshare = Path(shutil.which("unshare") or "/bin/false")
        if os.geteuid() != 0 or run(unshare, "--mount", "true", cwd=root, check=False).returncode:
            pytest.skip("needs root and a mount namespace")
        as_user = Path(__file__).parents[1] / "as_user.py"
        wrapper = [unshare, "--mount", sys.executable, as_user, "without-landlock"]
    course = root / "source" / "course"
    paths = [course / "solutions" / NAME / STUB, course / ".rlgrade" / "seed"]
    paths.append(root / "submission_metadata.json")
    assert all(path.is_file() for path in paths)
    code = f"""
import scipy.special

def count_visits(states):
    refused = 0
    for path in {list(map(str, paths))}:
        try:
            open(path).read()
        except PermissionError:
            refused += 1
    raise ValueError(f"{{refused}} refused, {{scipy.special.expit(0)}}")

def Curiosity(states, beta):
    return bytearray(400 * 2**20)
"""
    tests = submit(root, {STUB: code}, wrapper=wrapper)["tests"]
    assert "3 refused, 0.5" in tests[0]["output"] and "MemoryError" in tests[2]["output"]


def test_an_unreadable_submission_is_told_why(root):
    results = submit(root, {"work.ipynb": "{"})
    assert results["score"] == 0 and "work.ipynb is not valid JSON" in results["output"]


def test_a_fault_of_the_grader_gives_no_score(assignment, root):
    checks = root / "source" / "course" / "solutions" / NAME / "test_hidden.py"
    checks.write_text(checks.read_text().replace("Counter(walk)", "None"))
    assert submit(root, {STUB: solution(assignment)}, check=False) is None
