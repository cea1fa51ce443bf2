"""Grades one class with rlgrade, a pytest process per student, nbgrader and Otter.

All run the same checks, and each is asked who is right. The peers are timed
on a sample, and scaled. Otter gets its own environment, which is installed on first use.
"""

import csv
import json
import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import click
import nbformat
from direct_checks import PUBLIC, ROOT, SECRET
from nbformat.v4 import new_code_cell, new_notebook
from planning_class import ENDLESS_EVERY, FILE, QUESTIONS, make_class, own_compute, write_class
from timing import BIN, Time, run, time_grading, timed

from rlgrade.calls.runner import ONE_THREAD
from rlgrade.course import Course
from rlgrade.course.seed import course_seed
from rlgrade.workers.pool import core_count

CORES = core_count()
OTTER = ROOT / "out/otter-venv/bin"
SETUP = f"import sys\nsys.path.append({str(ROOT / 'benchmarks')!r})\nimport direct_checks"
KERNEL = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
PYTEST_PLUGIN = """
import direct_checks, numpy, pytest, handed_in
student = pytest.fixture(name="student")(lambda: handed_in)
rng = pytest.fixture(name="hidden_rng", scope="session")(lambda: direct_checks.hidden_rng)
load = lambda: dict(numpy.load(direct_checks.PUBLIC / "cases.npz"))
cases = pytest.fixture(name="public_cases", scope="session")(load)
stuck = set()

@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    options = pyfuncitem.get_closest_marker("points").kwargs
    assert options.get("question") not in stuck
    try:
        with direct_checks.time_limit(options.get("seconds", direct_checks.SECONDS)):
            return (yield)
    except direct_checks.OutOfTime:
        stuck.add(options.get("question"))
        pytest.fail("out of time")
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


def with_rlgrade(students, folder, until_explained=False):
    write_class(students, folder / "class")
    spent = time_grading("planning", folder / "class", folder / "out", ROOT, until_explained)
    with (folder / "out/grades.csv").open(encoding="utf-8-sig") as file:
        return spent, {row["student"]: row["total"] == row["max"] for row in csv.DictReader(file)}


def with_pytest(students, folder):
    write_class(students, folder)
    # The hidden checks import the reference by the stub's name.
    for student in students:
        (folder / student / FILE).rename(folder / student / "handed_in.py")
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
        for name in QUESTIONS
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
            notebook.cells[1].source = students[student].text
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


def with_otter(students, folder):
    if not (OTTER / "otter").exists():
        run(sys.executable, "-m", "venv", OTTER.parent)
        run(OTTER / "pip", "install", "otter-grader==7.0.0", "ipykernel", "-e", ROOT)
    env = os.environ | {"PATH": f"{OTTER}{os.pathsep}{os.environ['PATH']}"}
    (folder / "tests").mkdir()
    for question in QUESTIONS:
        (folder / f"tests/{question}.py").write_text(OTTER_TEST.format(question=question))
    run(OTTER / "otter", "generate", cwd=folder, env=env)
    for student, submission in students.items():
        cells = [new_code_cell(SETUP), new_code_cell(submission.text)]
        (folder / student).mkdir()
        nbformat.write(new_notebook(cells=cells, metadata=KERNEL), folder / student / "hw.ipynb")

    def passes(student):
        command = (OTTER / "otter", "run", "hw.ipynb", "-a", folder / "autograder.zip")
        run(*command, cwd=folder / student, env=env)
        tests = json.loads((folder / student / "results.json").read_text())["tests"]
        return sum(test.get("score", 0) for test in tests) == len(QUESTIONS)

    with timed() as spent:
        passed = on_all_cores(passes, students)
    return spent, dict(zip(students, passed, strict=True))


GRADERS = {
    "rlgrade": with_rlgrade,
    "rlgrade, explained": partial(with_rlgrade, until_explained=True),
    "pytest process each": with_pytest,
    "nbgrader, one a core": partial(with_nbgrader, copies=CORES),
    "nbgrader autograde": with_nbgrader,
    "otter run": with_otter,
}


def in_new_folder(grade, students):
    with tempfile.TemporaryDirectory() as folder:
        return grade(students, Path(folder))


def measure(names, students, sample):
    """Return each grader's time for the class, and the students' own CPU time."""
    times = {}
    for name in names:
        group = students if "rlgrade" in name else dict(list(students.items())[:sample])
        spent, right = in_new_folder(GRADERS[name], group)
        scale = len(students) / len(group)
        times[name] = Time(spent.wall * scale, spent.cpu * scale)
        misjudged = sum(right[student] != group[student].right for student in group)
        click.echo(f"  {name:22}{times[name].wall:7.1f} s, {misjudged} of {len(group)} misjudged")
    some = list(students.values())[:sample]
    return times, statistics.fmean(own_compute(each.text) for each in some) * len(students)


@click.command(help=__doc__)
@click.option("--students", "size", default=300, show_default=True)
@click.option("--sample", default=ENDLESS_EVERY, show_default=True, help="For the peers.")
@click.option("--seed", default=0, show_default=True, help="Of the first class.")
@click.option("--classes", default=3, show_default=True, help="The median is reported.")
@click.option("--without", multiple=True, help="Leave out the peers with this in their name.")
def main(size, sample, seed, classes, without):
    # Every grader gets cached bytecode and one BLAS thread a process.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(ONE_THREAD, PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}")
    course_seed(Course(ROOT))
    names = [name for name in GRADERS if not any(word in name for word in without)]
    for name in set(names) - {"rlgrade, explained", "nbgrader autograde"}:
        in_new_folder(GRADERS[name], make_class(CORES))  # To warm up.
    runs = []
    for each in range(seed, seed + classes):
        click.echo(f"seed {each}")
        runs.append(measure(names, make_class(size, each), sample))

    def median(figure):
        return statistics.median(figure(times, compute) for times, compute in runs)

    for name in names:
        wall = median(lambda times, _, name=name: times[name].wall)
        over = median(lambda times, _, name=name: times[name].wall / times["rlgrade"].wall)
        cpu = median(lambda times, _, name=name: times[name].cpu / times["rlgrade"].cpu)
        click.echo(f"{name:22} wall {wall:6.1f} s, {over:4.1f}× rlgrade's; CPU {cpu:4.1f}×")
    theirs = median(lambda _, compute: 1000 * compute / size)
    ours = median(lambda times, compute: 1000 * (times["rlgrade"].cpu - compute) / size)
    click.echo(f"CPU a submission: {theirs:.0f} ms the student's, {ours:.0f} ms ours")


if __name__ == "__main__":
    main()
