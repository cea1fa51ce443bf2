"""The students' zip, its kit and its notebook, and that no secret is in them."""

import base64
import io
import json
import shutil
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from packaging.requirements import Requirement

from rlgrade.author.archive import under, write_folder, zipped
from rlgrade.author.generate import generate
from rlgrade.author.leaks import secret_lines, telling_lines
from rlgrade.course import Course
from rlgrade.course.libraries import installed_version
from rlgrade.errors import UserError
from rlgrade.release import student
from rlgrade.release.audit import audit, leaks
from rlgrade.release.student import student_files
from rlgrade.release.wheels import KIT_LAYERS, kit_wheel
from small_course import (
    NAME,
    NOTEBOOK,
    STUB,
    cell,
    code_cell,
    filled,
    run,
    small_assignment,
    solution,
)

COURSE = Course(Path(__file__).parents[2])
SEED = "5eed" * 8


@pytest.fixture
def assignment(tmp_path):
    return small_assignment(tmp_path / "course")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The bin/ of an environment that has only the kit, and what it and the assignments require."""
    root = tmp_path_factory.mktemp("student")
    venv.create(root, symlinks=True)
    name, data = kit_wheel()
    (root / name).write_bytes(data)
    options = ("--no-deps", "--no-index", "--no-compile", "--disable-pip-version-check")
    run("python", "-m", "pip", "--python", root / "bin/python", "install", *options, name, cwd=root)
    packages = Path(sysconfig.get_path("purelib", vars={"base": root}))
    (kit,) = metadata.distributions(path=[str(packages)])
    declared = [line for each in COURSE.assignments(None) for line in each.settings.requires]
    pending = [*kit.requires, *filter(installed_version, declared)]
    for need in map(Requirement, pending):
        if need.marker is None or need.marker.evaluate({"extra": ""}):
            ours = metadata.distribution(need.name)
            pending += ours.requires or ()
            for top in {file.parts[0] for file in ours.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(ours.locate_file(top))
    return root / "bin"


def test_a_student_can_work_with_the_kit_alone(assignment, programs, tmp_path):
    folder = tmp_path / "homework"
    write_folder(folder, student_files(assignment))
    notebook = filled((folder / NOTEBOOK).read_bytes(), assignment, solution(assignment))
    shutil.rmtree(tmp_path / "course")

    def rlgrade(*arguments, check=True):
        return run(programs / "rlgrade", *arguments, cwd=folder, check=check)

    assert "0 of 30 points" in rlgrade("check", check=False).text
    assert "No such command" in rlgrade("grade", check=False).text
    (folder / NOTEBOOK).write_text(json.dumps(notebook))
    assert f"Using {NOTEBOOK}" in rlgrade("run").text
    assert (folder / "out" / "bonus.png").exists()
    (folder / NOTEBOOK).unlink()
    (folder / STUB).write_text(solution(assignment))
    assert (
        "Public checks: 30 of 30 points"
        in run(programs / "python", "-Pm", "pytest", cwd=folder).text
    )


def test_the_kit_is_whole_and_holds_no_grader(programs):
    names = zipfile.ZipFile(io.BytesIO(kit_wheel()[1])).namelist()
    assert not [name for name in names if name.startswith(("rlgrade/author", "rlgrade/release"))]
    # The notebook's module needs IPython, which whatever runs a notebook has.
    paths = [Path(n) for n in names if n.endswith(".py") and n != "rlgrade/notebook.py"]
    modules = [".".join(path.with_suffix("").parts) for path in paths]
    run(programs / "python", "-c", f"import {', '.join(modules)}", cwd=programs)


def test_the_kit_is_the_lower_layers_of_the_import_contract():
    settings = tomllib.loads((COURSE.root / "pyproject.toml").read_text())
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    lower = " ".join(layers[layers.index("sandbox") + 1 :]).replace("|", " ")
    assert set(KIT_LAYERS.split()) == set(lower.split())


@pytest.fixture(scope="module")
def answers():
    return [line for each in COURSE.assignments(None) for line in secret_lines(each)]


@pytest.mark.parametrize("name", COURSE.names)
def test_each_assignments_zip_runs_and_holds_no_secret(
    name, programs, answers, tmp_path, monkeypatch
):
    monkeypatch.setattr(student, "_lab_runtime", dict)  # The lab's tests build it.
    assignment = COURSE.assignment(name)
    files = student_files(assignment)
    hidden = (assignment.secret / "test_hidden.py").read_text().split("\n")
    shared = "".join(path.read_text() for path in assignment.public.glob("*.py"))
    hidden = telling_lines([line for line in hidden if "student." in line], shared)
    assert not audit(assignment, SEED, files) and not leaks([*hidden, *answers], files)

    write_folder(tmp_path, files | {n: text.encode() for n, text in assignment.reference.items()})
    # One process for both, since starting is most of the cost.
    both = "from rlgrade.cli import main\ntry: main(['check'])\nfinally: import experiment"
    run(programs / "python", "-c", both, cwd=tmp_path)


def test_only_what_is_named_or_linked_goes_in(assignment):
    docs = assignment.public.parents[1] / "docs"
    write_folder(docs, {"images/walk.png": b"picture", "private.md": b"no"})
    write_folder(assignment.public, {"draft.py": b"", "figures.py": b"", "map.png": b"map"})
    with (assignment.public / "experiment.py").open("a") as file:
        file.write("import figures\n")
    handout = assignment.public / "README.md"
    links = "![a](../../docs/images/walk.png) ![b](map.png) [c](https://a.org/b.pdf) `f[0](x.y)`\n"
    handout.write_text(handout.read_text() + links)
    generate(assignment)
    files = student_files(assignment)
    assert {name for name in files if not name.startswith("kit/")} == {
        *("START.md", "README.md", "assignment.toml", "requirements.txt", STUB, NOTEBOOK),
        *("test_public.py", "experiment.py", "figures.py", "map.png", "docs/images/walk.png"),
        "answers.md",
    }
    assert files["README.md"].decode().endswith(links.replace("../../", ""))
    assert b"data:image/png;base64," + base64.b64encode(b"picture") in files[NOTEBOOK]
    handout.write_text(f"{handout.read_text()} [answer](../../solutions/{NAME}/{STUB})")
    with pytest.raises(UserError, match="outside its own folder"):
        student_files(assignment)


def test_the_notebook_runs_beside_the_zip_as_on_a_hosted_service(assignment, tmp_path):
    files = student_files(assignment)
    write_folder(tmp_path / "hosted", {f"{NAME}.zip": zipped(under(NAME, files))})
    stored = filled(files[NOTEBOOK], assignment, solution(assignment))
    right = cell(stored, "answer-count_visits")["source"]
    cell(stored, "answer-count_visits")["source"] = "def count_visits(states):\n    return 1 / 0"
    stored["cells"].insert(stored["cells"].index(cell(stored, "check-all")), code_cell(right))
    notebook = nbformat.reads(json.dumps(stored), 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path / "hosted"}}).execute()

    ((failure,),) = [each.traceback for each in cell(notebook, "check-count_visits").outputs]
    assert "cell line 2, in count_visits: return 1 / 0" in failure
    assert "30 of 30 points" in cell(notebook, "check-all").outputs[0].text
    assert "image/png" in cell(notebook, "experiment").outputs[0].data
