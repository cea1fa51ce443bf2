"""Grades one class with rlgrade, a pytest process per student, nbgrader and Otter.

All run the same checks, and each is asked who is right. nbgrader and Otter are timed
on a sample, and scaled. Otter gets its own environment, which is installed on first use.
"""

import csv
import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import click
import nbformat
from direct_checks import PUBLIC, ROOT, SECRET
from nbformat.v4 import new_code_cell, new_notebook
from planning_class import ASSIGNMENT, make_class, write_class
from timing import BIN, Time, run, timed

from rlgrade.course import Course
from rlgrade.course.seed import course_seed
from rlgrade.sandbox.settings import ONE_THREAD
from rlgrade.workers.pool import core_count

CORES = core_count()
OTTER = ROOT / "out/otter-venv/bin"
SETUP = f"import sys\nsys.path.append({str(ROOT / 'benchmarks')!r})\nimport direct_checks"
KERNEL = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
PYTEST_PLUGIN = """
import direct_checks, numpy, pytest, vi_and_pi
student = pytest.fixture(name="student")(lambda: vi_and_pi)
rng = pytest.fixture(name="hidden_rng", scope="session")(lambda: direct_checks.hidden_rng)
load = lambda: dict(numpy.load(direct_checks.PUBLIC / "cases.npz"))
cases = pytest.fixture(name="public_cases", scope="session")(load)
"""
OTTER_TEST = """
from otter.test_files import test_case
OK_FORMAT, name, points = False, "{question}", 1

@test_case()
def test_it(env):
    import direct_checks
    assert direct_checks.passes("{question}", env)
"""


def on_all_cores(work, items):
    with ThreadPoolExecutor(CORES) as threads:
        return list(threads.map(work, items))


def with_rlgrade(students, folder):
    write_class(students, folder / "class")
    with timed() as spent:
        run(
            BIN / "rlgrade",
            "grade",
            "planning",
            folder / "class",
            "--out",
            folder / "out",
            cwd=ROOT,
        )
    with (folder / "out/grades.csv").open(encoding="utf-8-sig") as file:
        return spent, {row["student"]: row["total"] == row["max"] for row in csv.DictReader(file)}


def with_pytest(students, folder):
    write_class(students, folder)
    (folder / "direct.py").write_text(PYTEST_PLUGIN)
    paths = os.pathsep.join(map(str, (".", folder, ROOT / "benchmarks")))
    env = os.environ | {"PYTHONPATH": paths, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [BIN / "pytest", "-q", "--tb=line", "-pdirect", "-pno:cacheprovider", "-pno:warnings"]
    command += [PUBLIC / "test_public.py", SECRET / "test_hidden.py"]

    def passes(student):
        return run(*command, cwd=folder / student, env=env, check=False).returncode == 0

    with timed() as spent:
        passed = on_all_cores(passes, students)
    return spent, dict(zip(students, passed, strict=True))


def marked(source, name, **flags):
    known = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
    return new_code_cell(source, metadata={"nbgrader": {**known, "grade_id": name, **flags}})


def with_nbgrader(students, folder, copies=1):
    """nbgrader uses one core. To use more, each copy gets a course and a share of the class."""
    tests = [
        marked(f"assert direct_checks.passes({name!r}, globals())", name, grade=True, points=1)
        for name in ASSIGNMENT.questions
    ]
    cells = [marked(SETUP, "setup", locked=True), marked("pass", "answer", solution=True), *tests]
    courses = [folder / str(core) for core in range(copies)]
    for core, course in enumerate(courses):
        (course / "source/hw").mkdir(parents=True)
        (course / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'bench'\n")
        nbformat.write(new_notebook(cells=cells, metadata=KERNEL), course / "source/hw/hw.ipynb")
        run(BIN / "nbgrader", "generate_assignment", "hw", cwd=course)
        notebook = nbformat.read(course / "release/hw/hw.ipynb", 4)
        for student in list(students)[core::copies]:
            notebook.cells[1].source = without_playground(students[student].text)
            (course / "submitted" / student / "hw").mkdir(parents=True)
            nbformat.write(notebook, course / "submitted" / student / "hw/hw.ipynb")

    def autograde(assignment):
        with timed() as spent:
            command = (BIN / "nbgrader", "autograde", assignment)
            on_all_cores(lambda course: run(*command, cwd=course, check=False), courses)
        return spent

    # Starting up is paid once for a class, so it must not be scaled with the sample.
    start, spent, right = autograde("nothing"), autograde("hw"), {}
    for course in courses:
        run(BIN / "nbgrader", "export", cwd=course)
        with (course / "grades.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["assignment"] == "hw"]
        right |= {row["student_id"]: row["score"] == row["max_score"] for row in rows}
    return Time(spent.wall - start.wall, spent.cpu - start.cpu), right


def without_playground(text):
    """A kernel would run the `__main__` block, which the other graders skip."""
    return text.replace("__name__ == '__main__'", "False")


def with_otter(students, folder):
    if not (OTTER / "otter").exists():
        run(sys.executable, "-m", "venv", OTTER.parent)
        run(OTTER / "pip", "install", "otter-grader==7.0.0", "ipykernel", "-e", ROOT)
    env = os.environ | {"PATH": f"{OTTER}{os.pathsep}{os.environ['PATH']}"}
    (folder / "tests").mkdir()
    for question in ASSIGNMENT.questions:
        (folder / f"tests/{question}.py").write_text(OTTER_TEST.format(question=question))
    run(OTTER / "otter", "generate", cwd=folder, env=env)
    for student, submission in students.items():
        cells = [new_code_cell(SETUP), new_code_cell(without_playground(submission.text))]
        (folder / student).mkdir()
        nbformat.write(new_notebook(cells=cells, metadata=KERNEL), folder / student / "hw.ipynb")

    def passes(student):
        command = (OTTER / "otter", "run", "hw.ipynb", "-a", folder / "autograder.zip")
        run(*command, cwd=folder / student, env=env)
        tests = json.loads((folder / student / "results.json").read_text())["tests"]
        return sum(test.get("score", 0) for test in tests) == len(ASSIGNMENT.questions)

    with timed() as spent:
        passed = on_all_cores(passes, students)
    return spent, dict(zip(students, passed, strict=True))


@click.command(help=__doc__)
@click.option("--students", "size", default=300, show_default=True)
@click.option("--sample", default=30, show_default=True, help="For nbgrader and Otter.")
@click.option("--seed", default=0, show_default=True, help="Of the class.")
def main(size, sample, seed):
    # Every grader gets cached bytecode and one BLAS thread a process.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(ONE_THREAD, PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}")
    course_seed(Course(ROOT))
    students = make_class(size, seed)
    some = dict(list(students.items())[:sample])
    graders = {
        "rlgrade": (with_rlgrade, students),
        "pytest process each": (with_pytest, students),
        "nbgrader autograde": (with_nbgrader, some),
        "nbgrader, one a core": (partial(with_nbgrader, copies=CORES), some),
        "otter run": (with_otter, some),
    }
    times = {}
    for name, (grade, group) in graders.items():
        for chosen in (dict(list(group.items())[:CORES]), group):  # The first run warms up.
            with tempfile.TemporaryDirectory() as folder:
                spent, right = grade(chosen, Path(folder))
        times[name] = Time(spent.wall * size / len(group), spent.cpu * size / len(group))
        ours = times["rlgrade"]
        misjudged = sum(right[student] != group[student].right for student in group)
        click.echo(
            f"{name:20} wall {times[name].wall:6.1f} s {times[name].wall / ours.wall:5.1f}×   "
            f"CPU {times[name].cpu:6.1f} s {times[name].cpu / ours.cpu:5.1f}×   "
            f"misjudged {misjudged} of {len(group)}"
        )
    floor = sum(each.compute for each in students.values()) / CORES
    click.echo(f"floor {floor:.1f} s on {CORES} cores; rlgrade takes {ours.wall / floor:.1f}× that")
    right_ones = {student: each for student, each in students.items() if each.right}
    with tempfile.TemporaryDirectory() as folder:
        on_right, _ = with_rlgrade(right_ones, Path(folder))
    for label, group, spent in (("all", students, ours), ("right", right_ones, on_right)):
        theirs = 1000 * sum(each.compute for each in group.values()) / len(group)
        own = 1000 * spent.cpu / len(group) - theirs
        click.echo(f"CPU a submission, {label}: {theirs:.0f} ms the student's, {own:.0f} ms ours")


if __name__ == "__main__":
    main()
