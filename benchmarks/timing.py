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


def run(*command, check=True, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if check and done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done
