"""Grade a made-up class from a Canvas zip, grade it again unchanged, and report time and memory.

    python benchmarks/regrade.py --students 300 --keep /tmp/class

The class is drawn from the assignment's right styles and known mistakes, with some late, broken
and missing work. With --keep, its report and feedback stay there to be looked at.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import click

from rlgrade.author.samples import samples
from rlgrade.course import Assignment, Course

FIRST = "Ada Björn Chloé Dmitri Emeka Fatima Grace Hiro Inés José Kwame Lucía Mei Noor Omar Wei"
LAST = "Adeyemi Berg Costa Dubois García Haddad Ito Kim Li Müller Novák Okafor Patel Rossi Silva"
POLICY = """deadline = "2027-01-15 23:59:59"
timezone = "America/New_York"
penalty = "10%"
per = "day"
"""


def make_class(assignment: Assignment, size: int, folder: Path) -> None:
    rng = random.Random(0)
    known = list(samples(assignment))
    right = [sample for sample in known if sample.kind == "right"]
    wrong = [sample for sample in known if sample.kind != "right"]
    rng.shuffle(wrong)
    # In a real class, a few mistakes are far commoner than the rest.
    weights = [1 / rank for rank in range(1, len(wrong) + 1)]
    roster = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Submitted"]]
    with zipfile.ZipFile(folder / "submissions.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(1000, 1000 + size):
            first, last = rng.choice(FIRST.split()), rng.choice(LAST.split())
            day = 15 + (rng.random() < 0.06)
            sent = f"2027-01-{day} {rng.randrange(24):02}:{rng.randrange(60):02}"
            roster.append([f"{last}, {first}", str(number), f"00{number}", f"u{number}", "A", sent])
            prefix = f"{last}{first}".lower() + ("_LATE" if day > 15 else "") + f"_{number}"
            luck = rng.random()
            sample = rng.choice(right) if luck > 0.55 else rng.choices(wrong, weights)[0]
            if luck < 0.01:
                archive.writestr(f"{prefix}_1_homework.zip", "a download that broke off")
            elif luck > 0.03:
                for index, (name, text) in enumerate(sample.files.items()):
                    archive.writestr(f"{prefix}_{index}_{name}", f"{text}\n# {number}\n")
    with (folder / "roster.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(roster)
    (folder / "policy.toml").write_text(POLICY)


def measure(label: str, arguments: list[str], folder: Path) -> None:
    """CPU time and memory are the command's own, without the judging processes' servers."""
    start = time.perf_counter()
    command = [sys.executable, "-c", "from rlgrade.cli import main; main()", *arguments]
    run = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(run.pid, 0)
    if status:
        raise click.ClickException(f"{label}: rlgrade failed")
    click.echo(
        f"{label}: {time.perf_counter() - start:.2f} s, "
        f"{usage.ru_utime + usage.ru_stime:.2f} CPU s, {usage.ru_maxrss / 1024:.0f} MB"
    )


@click.command(help=__doc__)
@click.option("--name", default="planning", show_default=True)
@click.option("--students", default=300, show_default=True)
@click.option("--jobs", "-j", default=2, show_default=True)
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path))
def main(name: str, students: int, jobs: int, keep: Path | None) -> None:
    course = Course.find()
    with tempfile.TemporaryDirectory() as temporary:
        folder = keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        make_class(course.assignment(name), students, folder)
        arguments = ["grade", name, "submissions.zip", "--course", str(course.root), f"-j{jobs}"]
        arguments += ["--roster", "roster.csv", "--policy", "policy.toml"]
        measure("first run", [*arguments, "--again"], folder)
        for _ in range(3):
            measure("unchanged", arguments, folder)


if __name__ == "__main__":
    main()
