"""Running again: after a change, a fault, a kill or a full disk, and beside another run."""

import contextlib
import errno
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from classroom import FORTY, RIGHT, SIXTY, Classroom, make_assignment
from rlgrade.course import Course
from rlgrade.course.seed import seed_path
from rlgrade.errors import UserError
from rlgrade.grade import fingerprint
from rlgrade.output.closing import closing_text
from rlgrade.output.folder import open_folder

# A shell's background job would ignore Ctrl-C.
MAIN = """
import signal
from rlgrade.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
# No test is timed. This only ends one that would wait for ever.
PATIENCE = 180


@pytest.fixture
def room(tmp_path):
    room = Classroom(tmp_path, make_assignment(tmp_path / "course"))
    room.hand_in({"al.py": RIGHT, "bo.py": SIXTY, "cy.py": FORTY})
    return room


def test_only_what_changed_is_run_again(room):
    room.grade()
    room.hand_in({"al.py": RIGHT, "bo.py": RIGHT, "di.py": SIXTY})
    (room.submissions / "cy.py").unlink()
    (room.assignment.public / "README.md").write_text("A better handout")
    text = closing_text(room.grade())
    assert room.asked == ["bo", "di"]
    assert "bo: 60 → 100" in text and "New since the last run: di" in text
    assert room.column() == {"al": "100", "bo": "100", "cy": "40", "di": "60"}


@pytest.mark.parametrize("what", ["public", "hidden", "reference", "helper", "library", "version"])
def test_a_change_to_the_grading_runs_everything_again(room, what, monkeypatch):
    source = room.root / "grader_source" / "__init__.py"
    source.parent.mkdir()
    source.touch()
    monkeypatch.syspath_prepend(room.root)
    monkeypatch.setenv("PYTHONPATH", str(room.root / "libraries"))
    monkeypatch.setattr(fingerprint, "OUR_PACKAGES", ("grader_source",))
    room.grade()
    path = {
        "public": room.assignment.public / "test_public.py",
        "hidden": room.assignment.secret / "test_hidden.py",
        "reference": room.assignment.secret / "toy.py",
        "helper": room.root / "course/solutions/common/helper.py",
        "library": room.root / "libraries/pandas-3.0.dist-info",
        "version": source,
    }[what]
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write("# changed\n")
    room.grade(None)
    assert room.asked == ["al", "bo", "cy"]


def test_another_seed_is_refused_until_it_is_asked_for(room):
    room.grade()
    before = (room.out / "results/al.json").read_bytes()
    seed_path(Course(room.root / "course")).unlink()
    with pytest.raises(UserError, match=r"another course seed.*Copy the file \.rlgrade/seed"):
        room.grade()
    assert (room.out / "results/al.json").read_bytes() == before
    room.grade(new_seed=True)
    assert room.asked == ["al", "bo", "cy"]
    room.grade()
    assert room.asked == []


def test_a_damaged_or_newer_result_file_is_made_anew(room):
    room.grade()
    whole = (room.out / "results/al.json").read_bytes()
    for folder in (room.out / "results", room.out / "private"):
        al, bo = folder / "al.json", folder / "bo.json"
        al.write_bytes(whole[:50])
        bo.write_text(json.dumps(json.loads(bo.read_text()) | {"format": 2}))
    room.grade()
    assert (room.asked, (room.out / "results/al.json").read_bytes()) == (["al", "bo"], whole)


def test_a_fault_is_no_zero_is_not_kept_and_is_told_to_the_instructor_alone(room):
    room.hand_in({"di.py": RIGHT + "# fault"})
    room.grade()
    outcome = room.grade()
    assert room.asked == ["di"] and outcome.faulty
    assert (room.column()["di"], room.column("status")["di"]) == ("", "grader fault")
    assert "1234.5" in closing_text(outcome)
    files = [path for path in room.out.rglob("*") if path.is_file()]
    told = {str(path.relative_to(room.out)) for path in files if b"1234.5" in path.read_bytes()}
    assert told == {"report.html", "private/di.json"}


def test_the_folder_of_another_assignment_is_left_alone(room):
    room.grade()
    before = (room.out / "grades.csv").read_bytes()
    with (
        pytest.raises(UserError, match="holds the grades of toy"),
        open_folder(room.out, "planning"),
    ):
        pass
    assert (room.out / "grades.csv").read_bytes() == before


@pytest.mark.parametrize("inside", ["out", "graded/week 1"])
def test_an_out_folder_among_the_submissions_is_no_student(room, inside):
    room.out = room.submissions / inside
    room.grade()
    room.grade()
    assert (list(room.column()), room.asked) == (["al", "bo", "cy"], [])
    room.out = room.submissions
    with pytest.raises(UserError, match="would mix with the submissions"):
        room.grade()


def test_a_full_disk_at_any_write_leaves_whole_files_and_the_next_run_resumes(room, monkeypatch):
    room.grade()
    expected = (room.out / "grades.csv").read_bytes()
    real_open = Path.open

    def open_until_full(path, mode="r", *args, **kwargs):
        file = real_open(path, mode, *args, **kwargs)
        if mode == "xb" and next(writes, None) is None:
            with file:
                file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        return file

    for allowed in range(12):
        room.out, writes = room.root / f"out {allowed}", iter(range(allowed))
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
            patch.setattr(Path, "open", open_until_full)
            room.grade()
        assert not any(p.is_file() and p.read_bytes() == b"half" for p in room.out.rglob("*"))
        done = {path.stem for path in room.out.glob("private/*")}
        room.grade()
        assert set(room.asked) == {"al", "bo", "cy"} - done
        assert (room.out / "grades.csv").read_bytes() == expected


def start(room, main=MAIN):
    """Run the real command. Its processes inherit a TMPDIR by which they can be found."""
    (room.root / "tmp").mkdir(exist_ok=True)
    command = [sys.executable, "-c", main, "grade", "toy", room.submissions, "--out", room.out]
    command += ["-j1", "--course", room.root / "course"]
    command += [] if sys.platform == "linux" else ["--unconfined"]
    environment = os.environ | {"TMPDIR": str(room.root / "tmp")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, text=True, **pipes)


def finish(run):
    output, errors = run.communicate(timeout=PATIENCE)
    assert run.returncode == 0, errors
    return output


def wait_until(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.01)


def processes_of(room):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("TMPDIR") == str(room.root / "tmp"):
                found.append(process)
    return found


def test_killed_at_20_random_moments_it_ends_as_if_undisturbed(room):
    rng = random.Random(0)
    room.hand_in({f"s{n:03}.py": rng.choice([RIGHT, SIXTY, FORTY, ""]) for n in range(197)})
    finish(start(room))
    undisturbed = {p.relative_to(room.out): p.read_bytes() for p in room.out.rglob("[!.]*.*")}

    room.out = room.root / "killed"
    # Five kills while it starts up, the rest after a random number of results, and one Ctrl-C.
    moments = [0] * 5 + sorted(rng.sample(range(1, 120), 16))
    signals = [signal.SIGKILL] * 10 + [signal.SIGINT] + [signal.SIGKILL] * 10
    for moment, signal_number in zip(moments, signals, strict=True):
        with start(room) as run:
            wait_until(lambda n=moment: len(list(room.out.glob("results/*.json"))) >= n)
            time.sleep(rng.uniform(0, 0.01) if moment else rng.uniform(0.05, 0.6))
            if signal_number == signal.SIGINT:
                wait_until(lambda: len(processes_of(room)) > 2)
            run.send_signal(signal_number)
            run.communicate(timeout=PATIENCE)
        assert run.returncode != 0
        wait_until(lambda: not processes_of(room))
        for path in room.out.glob("results/*.json"):
            # It may not have been explained yet.
            kept, whole = path.read_bytes(), undisturbed[path.relative_to(room.out)]
            assert json.loads(kept)["total"] == json.loads(whole)["total"]

    finish(start(room))
    resumed = {p.relative_to(room.out): p.read_bytes() for p in room.out.rglob("[!.]*.*")}
    assert resumed == undisturbed
    assert not list(room.out.rglob(".draft-*"))


def test_two_runs_on_one_folder_take_turns(room):
    with open_folder(room.out, "toy"):
        runs = [start(room), start(room)]
        assert all("Waiting for another run" in run.stderr.readline() for run in runs)
        assert not (room.out / "results").exists()
    outputs = "".join(map(finish, runs))
    assert "3 graded in this run" in outputs and "0 graded in this run" in outputs
    assert room.column() == {"al": "100", "bo": "60", "cy": "40"}


def test_an_unchanged_class_starts_no_process_and_imports_nothing_heavy(room):
    assert str(room.out / "feedback") in finish(start(room))
    watched = f"""
import atexit, subprocess, sys
from rlgrade.sandbox.launch import can_confine
can_confine()  # The first time, this asks ldconfig where libc is.
subprocess.Popen.__init__ = None
atexit.register(lambda: print({{"numpy", "pytest", "nbgrader", "yaml"}} & sys.modules.keys()))
{MAIN}"""
    assert finish(start(room, watched)).endswith("set()\n")


def test_the_command_exits_with_1_on_a_broken_check(room):
    hidden = room.assignment.secret / "test_hidden.py"
    hidden.write_text(hidden.read_text().replace("9)", "10)"))
    run = start(room)
    output, _ = run.communicate(timeout=PATIENCE)
    assert run.returncode == 1 and "the reference fails the check" in output
    assert set(room.column().values()) == {""}
