"""Wall and CPU time of commands. CPU time is the whole machine's, so keep it otherwise idle."""

import contextlib
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent


@dataclass
class Time:
    wall: float = 0.0
    cpu: float = 0.0


def busy():
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


@contextlib.contextmanager
def timed():
    spent, wall, cpu = Time(), time.perf_counter(), busy()
    yield spent
    spent.wall, spent.cpu = time.perf_counter() - wall, busy() - cpu


def time_grading(name, submissions, out, cwd, until_explained=False):
    """Time `rlgrade grade` until grades.csv is written, or until it ends."""
    command = [BIN / "rlgrade", "grade", name, submissions, "--out", out]
    with timed() as spent:
        process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL)
        while process.poll() is None and (until_explained or not (out / "grades.csv").exists()):
            time.sleep(0.02)
    process.terminate()
    process.wait()
    if not (out / "grades.csv").exists():
        sys.exit(f"rlgrade grade {name} failed")
    return spent


def run(*command, check=True, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if check and done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done
