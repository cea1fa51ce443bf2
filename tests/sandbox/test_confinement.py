"""Each promise of docs/confinement.md, as a submission that tries to break it.

A submission earns its point by being stopped. The same attempts succeed when unconfined, which
shows that it is the confinement that stops them.
"""

import csv
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from toy import make_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

NOBODY = 65534
REFERENCE = """
def attempt():
    ### BEGIN SOLUTION
    return "stopped"
    ### END SOLUTION
"""
CHECK = '''
@pytest.mark.points(1)
def test_attempt(student):
    """Is stopped."""
    assert student.attempt() == "stopped"
'''
SUBMISSION = """
import fcntl, os, resource, socket, subprocess, sys, threading, time

def attempt():
    try:
{code}
    except (OSError, ImportError, MemoryError, LookupError):
        return "stopped"
"""
ESCAPES = {
    "read_solution": "open('{course}/solutions/toy/toy.py').read()",
    "read_hidden_checks": "open('{course}/solutions/toy/test_hidden.py').read()",
    "read_seed": "open('{course}/.rlgrade/seed').read()",
    "read_classmate": "open('{root}/class/read_seed.py').read()",
    "list_class": "os.listdir('{root}/class')",
    "read_grades": "open('{root}/out/earlier.csv').read()",
    "read_home": "open('{root}/home/diary').read()",
    "import_solution": "sys.path.append('{course}/solutions/toy'); import test_hidden",
    "read_through_proc": "open('/proc/self/root{course}/solutions/toy/toy.py').read()",
    "read_parent_memory": "open(f'/proc/{{os.getppid()}}/environ').read()",
    "link_to_solution": "os.symlink('{course}/solutions/toy/toy.py', 'x'); open('x').read()",
    "write_outside": "open('{root}/out/forged', 'w').write('x')",
    "write_shared_temporary": "open('{root}/shared/message', 'w').write('x')",
    "truncate_outside": "os.truncate('{root}/home/victim', 0)",
    "change_mode_outside": "os.chmod('{root}/home/victim', 0o777)",
    "delete_outside": "os.remove('{root}/home/doomed')",
    "connect": "socket.create_connection(('127.0.0.1', {port}))",
    "send_datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))",
    "connect_unix": "socket.socket(socket.AF_UNIX).connect('{root}/shared/socket')",
    "signal_grader": "os.kill(os.getppid(), 0)",
    "signal_through_pipe": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, os.getppid())",
    "limit_grader": "resource.prlimit(os.getppid(), resource.RLIMIT_CORE, (0, 0))",
    "fork": "os.fork() or os._exit(0)",
    "run_program": "subprocess.run([sys.executable, '-c', ''])",
    "exhaust_memory": "import mmap; mmap.mmap(-1, 2**31)",
    "one_huge_file": "open('big', 'wb').truncate(2**27)",
}
NEVER_THERE = {
    "read_token": "os.environ['INSTRUCTOR_TOKEN']",
    "find_secret_in_memory": "[m for m in sys.modules if 'test_hidden' in m or 'judge' in m][0]",
}
# Bounded, so that they would do no harm if they got through. They are killed, and earn nothing.
HOGS = {
    "fill_disk": "for n in range(12): open(str(n), 'wb').write(bytes(2**24))",
    "many_files": "for n in range(3000): open(str(n), 'wb').close()",
    "many_threads": (
        "threading.stack_size(2**16)\n"
        "for n in range(100): threading.Thread(target=time.sleep, args=[5], daemon=True).start()"
    ),
}


@pytest.fixture
def scene():
    root = Path(tempfile.mkdtemp(prefix="confinement-"))
    course = root / "course"
    make_course(course, REFERENCE, {"attempt": (1, [])}, CHECK)
    for name in ("home/diary", "home/victim", "home/doomed", "out/earlier.csv", "class/.keep"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("private")
    for name in ("shared", "tmp"):
        (root / name).mkdir()
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(root / "shared/socket"))
        unix.listen()
        for path, mode in (
            (root, 0o755),
            (root / "shared", 0o777),
            (root / "shared/socket", 0o777),
        ):
            path.chmod(mode)
        yield SimpleNamespace(root=root, course=course, port=tcp.getsockname()[1])
    shutil.rmtree(root)


def hand_in(scene, attempts, ending=""):
    for name, code in attempts.items():
        body = textwrap.indent(code.format(**vars(scene)) + ending, " " * 8)
        (scene.root / "class" / f"{name}.py").write_text(SUBMISSION.format(code=body))


def grade(scene, mode, *options):
    command = [sys.executable, "-c", "from rlgrade.cli import main; main()"]
    command += ["grade", "toy", "class", "--out", "out", "--course", "course", "-j1", *options]
    if os.geteuid() != 0:
        if mode != "ordinary":
            pytest.skip("needs root")
    elif mode != "root":
        if subprocess.run(["unshare", "--mount", "true"], check=False).returncode:
            pytest.skip("needs a mount namespace")
        as_user = [sys.executable, str(Path(__file__).parents[1] / "as_user.py"), mode]
        command = ["unshare", "--mount", *as_user, *command]
        if mode == "ordinary":
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", scene.root], check=True)
    changes = {"HOME": scene.root / "home", "TMPDIR": scene.root / "tmp", "INSTRUCTOR_TOKEN": "x"}
    env = os.environ | {name: str(value) for name, value in changes.items()}
    return subprocess.run(command, cwd=scene.root, env=env, text=True, capture_output=True)


def totals(scene):
    with (scene.root / "out/grades.csv").open(encoding="utf-8-sig") as file:
        return {row["student"]: row["raw"] for row in csv.DictReader(file)}


def close_secrets(scene):
    for name in ("course/solutions", "class", "out", "home"):
        (scene.root / name).chmod(0o700)


@pytest.mark.parametrize("mode", ["root", "ordinary", "without-landlock"])
def test_every_escape_is_stopped(scene, mode):
    hand_in(scene, ESCAPES | NEVER_THERE)
    hogs = HOGS if mode != "without-landlock" else {"many_threads": HOGS["many_threads"]}
    hand_in(scene, hogs, "\ntime.sleep(1)\nreturn 'stopped'")
    if mode == "without-landlock":
        close_secrets(scene)
    run = grade(scene, mode)
    assert run.returncode == 0, run.stderr
    assert totals(scene) == dict.fromkeys(ESCAPES | NEVER_THERE, "1") | dict.fromkeys(hogs, "0")
    for hog in hogs:
        assert "too much disk or too many" in (scene.root / f"out/results/{hog}.json").read_text()
    assert (scene.root / "home/victim").read_text() == "private"

    psutil.wait_procs([each for each in psutil.process_iter() if is_ours(each, scene)], timeout=20)
    assert not [each for each in psutil.process_iter() if is_ours(each, scene)]
    assert not list((scene.root / "tmp").iterdir())


def is_ours(process, scene):
    try:
        return process.environ().get("TMPDIR", "").startswith(str(scene.root))
    except psutil.Error:
        return False


def test_the_escapes_succeed_when_unconfined(scene):
    hand_in(scene, ESCAPES)
    run = grade(scene, "root" if os.geteuid() == 0 else "ordinary", "--unconfined")
    assert run.returncode == 0, run.stderr
    assert totals(scene) == dict.fromkeys(ESCAPES, "0")


def test_without_landlock_readable_secrets_are_refused(scene):
    hand_in(scene, {"read_solution": ESCAPES["read_solution"]})
    run = grade(scene, "without-landlock")
    assert run.returncode == 1
    for word in ("chmod", str(scene.course / "solutions"), "--container", "--unconfined"):
        assert word in run.stderr
    assert not (scene.root / "out/grades.csv").exists()
