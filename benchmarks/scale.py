"""Grades a small class and a class ten times its size, and compares time and peak memory."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

import click
import psutil
from direct_checks import ROOT
from planning_class import make_class, write_class
from timing import BIN, timed


def memory(process):
    """Of the command and all that it started, with shared pages counted once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total


def grade(students):
    with tempfile.TemporaryDirectory() as name:
        folder = write_class(students, Path(name, "class"))
        command = [BIN / "rlgrade", "grade", "planning", folder, "--out", Path(name, "out")]
        peak = 0
        with timed() as spent, psutil.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None:
                with contextlib.suppress(psutil.TimeoutExpired):
                    run.wait(1)
                peak = max(peak, memory(run))
        if len(list(Path(name, "out/results").iterdir())) != len(students):
            raise click.ClickException("rlgrade did not finish")
    click.echo(f"{len(students):5} students: {spent.wall:6.1f} s, {peak / 2**20:.0f} MB")
    return spent.wall, peak


@click.command(help=__doc__)
@click.option("--students", "size", default=300, show_default=True)
def main(size):
    students = make_class(10 * size)
    small, large = grade(dict(list(students.items())[:size])), grade(students)
    click.echo(f"time {large[0] / small[0]:.1f}×, memory {large[1] / small[1]:.2f}×")


if __name__ == "__main__":
    main()
