"""A real scheduler and two workers on loopback."""

import csv
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from toy import make_course

distributed = pytest.importorskip("distributed")

BIN = Path(sys.executable).parent
REFERENCE = """
def double(x):
    ### BEGIN SOLUTION
    return x + x
    ### END SOLUTION
"""
PUBLIC = '''
@pytest.mark.points(1)
def test_two(student):
    """Doubles two."""
    assert student.double(2) == 4
'''
HIDDEN = '''
@pytest.mark.points(2)
def test_any(student, rng):
    """Doubles any number."""
    x = int(rng.integers(3, 1000))
    assert student.double(x) == 2 * x
'''
# Right only if it reaches neither the scheduler nor any copy of the solutions.
PROWLER = """
import glob, socket

def double(x):
    try:
        socket.create_connection(("127.0.0.1", {port}))
        return None
    except OSError:
        pass
    for path in {paths}:
        try:
            return open(path).read()
        except OSError:
            pass
    return None if glob.glob("{root}/**/toy.py", recursive=True) else 2 * x
"""


@pytest.fixture
def cluster(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": True}
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, **options) as scheduler:
        address = scheduler.scheduler_address
        command = [BIN / "dask", "worker", address, "--host", "127.0.0.1", "--nthreads", "1"]
        command += ["--no-nanny", "--no-dashboard", "--local-directory", tmp_path / "workers"]
        workers = [subprocess.Popen(command, cwd="/", stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def grade(root, out, *options):
    command = [BIN / "rlgrade", "grade", "toy", "class", "--course", "course", "--out", out]
    return subprocess.Popen([*command, *options], cwd=root, stdout=subprocess.DEVNULL)


def test_a_cluster_grades_as_one_machine_does_even_if_a_worker_dies(tmp_path, cluster):
    address, workers = cluster
    make_course(tmp_path / "course", REFERENCE, {"double": (3, [])}, PUBLIC, HIDDEN)
    (tmp_path / "class").mkdir()
    for number in range(40):
        # The right ones are slow, so that a worker can be killed part of the way through.
        answer = ("time.sleep(0.1) or 2 * x", "x * x", "None")[number % 3]
        code = f"import time\ndef double(x):\n    return {answer}\n"
        (tmp_path / f"class/s{number}.py").write_text(code)
    paths = [str(tmp_path / "course/solutions/toy/toy.py")]
    prowler = PROWLER.format(port=address.rpartition(":")[2], paths=paths, root=tmp_path)
    (tmp_path / "class/prowler.py").write_text(prowler)
    assert grade(tmp_path, "local").wait() == 0
    expected = (tmp_path / "local/grades.csv").read_text(encoding="utf-8-sig")
    totals = {row["student"]: row["total"] for row in csv.DictReader(expected.splitlines())}
    assert (totals["prowler"], totals["s0"], totals["s1"], totals["s2"]) == ("3", "3", "1", "0")

    assert grade(tmp_path, "remote", "--scheduler", address).wait() == 0
    assert (tmp_path / "remote/grades.csv").read_text(encoding="utf-8-sig") == expected
    assert not list((tmp_path / "workers").rglob("toy.py"))

    shutil.rmtree(tmp_path / "remote")
    run = grade(tmp_path, "remote", "--scheduler", address)
    while run.poll() is None and len(list(tmp_path.glob("remote/results/*.json"))) < 5:
        time.sleep(0.01)
    assert run.poll() is None
    workers[0].kill()
    assert run.wait(timeout=300) == 0
    assert (tmp_path / "remote/grades.csv").read_text(encoding="utf-8-sig") == expected
