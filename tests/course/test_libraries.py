"""`requires` reaches every form of an assignment, and nothing is graded without it."""

import subprocess
import sys
from importlib import metadata

import pytest
from click.testing import CliRunner

from rlgrade.author.generate import generated
from rlgrade.cli import main
from rlgrade.course import Assignment
from rlgrade.course.libraries import missing, module_names
from rlgrade.errors import UserError
from rlgrade.release.gradescope import autograder_files
from rlgrade.release.student import student_files
from rlgrade.release.undeclared import undeclared_imports
from small_course import NAME, NOTEBOOK, STUB, small_assignment, solution


def requiring(root, line):
    settings = small_assignment(root).public / "assignment.toml"
    settings.write_text(f"requires = [{line!r}]\n{settings.read_text()}")
    return Assignment.read(settings.parent)


def test_it_reaches_students_and_gradescope(tmp_path):
    assignment = requiring(tmp_path, "hypothesis>=6")
    assert student_files(assignment)["requirements.txt"].endswith(b"\nhypothesis>=6\n")
    assert b'%pip install --quiet \\"hypothesis>=6\\"' in generated(assignment)[NOTEBOOK]
    files = autograder_files(assignment, "seed", "hidden")
    assert files["requirements.txt"] == b"hypothesis>=6\n"
    assert f"hypothesis=={metadata.version('hypothesis')}\n" in files["constraints.txt"].decode()


@pytest.mark.parametrize("command", ["grade class", "check", "run", "verify", "release"])
def test_without_it_a_command_stops_and_says_what_to_install(tmp_path, monkeypatch, command):
    assignment = requiring(tmp_path, "numpy<1")
    (tmp_path / "class/al").mkdir(parents=True)
    (tmp_path / "class/al" / STUB).write_text(solution(assignment))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    first, *rest = command.split()
    run = CliRunner().invoke(main, [first, NAME, *rest])
    assert run.exit_code and 'pip install "numpy<1"' in run.output
    assert not (tmp_path / "out/grades.csv").exists()


def test_verifying_a_whole_course_says_what_it_left_out(tmp_path):
    requiring(tmp_path, "no-such-library")
    run = CliRunner().invoke(main, ["verify", "--course", str(tmp_path)])
    assert run.exit_code == 0 and f"Not verified: {NAME} needs no-such-library" in run.output


@pytest.mark.parametrize("line", ["--pre", "a @ file:///a", 'a; os_name=="nt"', "a b", ""])
def test_only_names_and_versions_are_taken(tmp_path, line):
    with pytest.raises(UserError, match="`requires` has"):
        requiring(tmp_path, line)


def test_names_and_versions():
    assert missing(["NumPy >= 2", "numpy < 2", "no-such-library"]) == ["numpy<2", "no-such-library"]
    assert module_names(["pillow", "no-such-library"]) == ["PIL"]


def test_an_undeclared_import_is_found(tmp_path):
    assignment = requiring(tmp_path, "hypothesis")
    code = "import hypothesis\ndef f():\n import scipy, mypy\ntry: import ruff\nexcept: pass\n"
    (assignment.public / "figures.py").write_text(code)
    (assignment.secret / "cases.py").write_text(code)
    found = [text.rpartition("/")[2].partition(":")[0] for text in undeclared_imports(assignment)]
    assert found == ["figures.py imports mypy", "figures.py imports scipy", "cases.py imports mypy"]


def test_the_grader_does_not_import_pytorch():
    code = "import sys, rlgrade.judge, rlgrade.sandbox.server; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
