"""Times the commands on each assignment from a cold start, in seconds of wall time.

`grade` gets one submission: right as files, right as a notebook with 50 MB of saved output, with a
known mistake, and with an endless loop in the question that most others use. With --slow it
also gets 110 with a known mistake each, and is timed until grades.csv is written.
"""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

import click
import nbformat
from timing import BIN, run, time_grading, timed

from rlgrade.author.archive import write_folder
from rlgrade.author.demo import inserting
from rlgrade.author.samples import samples
from rlgrade.course import Course
from rlgrade.release.student import support_files

COURSE = Course(Path(__file__).resolve().parents[1])


def seconds(*arguments, cwd=COURSE.root, check=True):
    with timed() as spent:
        run(BIN / "rlgrade", *arguments, cwd=cwd, check=check)
    return spent.wall


def write(files, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)


def submissions(assignment):
    right = assignment.reference
    notebook = nbformat.read(assignment.public / f"{assignment.name}.ipynb", 4)
    notebook.cells += [nbformat.v4.new_code_cell(text) for text in right.values()]
    notebook.cells[-1].outputs = [nbformat.v4.new_output("stream", text="x" * 50 * 2**20)]
    users = {
        name: sum(name in assignment.helpers(other) for other in assignment.questions)
        for name in assignment.questions
    }
    return {
        "right": right,
        "notebook": {"work.ipynb": nbformat.writes(notebook)},
        "wrong": next(each for each in samples(assignment) if each.mistake).files,
        "hanging": inserting(assignment, max(users, key=users.get), "while True: pass"),
    }


def row(assignment, folder, slow):
    name = assignment.name
    write_folder(folder / "own", support_files(assignment))
    write(assignment.reference, folder / "own")
    yield seconds("check", cwd=folder / "own")
    for kind, files in submissions(assignment).items():
        write(files, folder / kind / "student")
        yield seconds("grade", name, folder / kind, "--out", folder / f"out-{kind}")
    if slow:
        wrong = itertools.cycle(each for each in samples(assignment) if each.mistake)
        for number, sample in enumerate(itertools.islice(wrong, 110)):
            write(sample.files, folder / "class" / f"s{number}")
        yield time_grading(name, folder / "class", folder / "out-class", COURSE.root).wall
        # A copy, which remembers no earlier release.
        for part in ("assignments", "solutions"):
            shutil.copytree(COURSE.root / part, folder / "course" / part)
        for _ in range(2):
            yield seconds("release", name, "--out", folder / "release", cwd=folder / "course")


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--slow", is_flag=True, help="Time a class and `release` too.")
def main(names, slow):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    seconds("--help")
    click.echo(f"--help: {seconds('--help'):.2f}")
    columns = [
        "check",
        "right",
        "notebook",
        "wrong",
        "hanging",
        *["110", "release", "again"] * slow,
    ]
    click.echo(f"{'':16}" + "".join(f"{column:>10}" for column in columns))
    for name in names or COURSE.names:
        with tempfile.TemporaryDirectory() as folder:
            times = row(COURSE.assignment(name), Path(folder), slow)
            click.echo(f"{name:16}" + "".join(f"{each:10.2f}" for each in times))


if __name__ == "__main__":
    main()
