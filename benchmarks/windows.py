"""Installs a students' zip in Windows Python under Wine, and runs `rlgrade check` there.

Needs `wine` and `micromamba` on PATH. Windows Python and the libraries are kept in out/windows.
"""

import contextlib
import os
import pty
import re
import shutil
import subprocess
import sys
import termios
from pathlib import Path

import click
from timing import run

from rlgrade.author.archive import write_folder
from rlgrade.course import Course
from rlgrade.release.student import student_files

ROOT = Path(__file__).resolve().parents[1]
PYTHON = "3.12"


def windows_python(folder):
    if not folder.exists():
        create = ["micromamba", "create", "-y", "-p", folder, "--platform", "win-64"]
        packages = ["-c", "conda-forge", f"python={PYTHON}"]
        run(*create, *packages, env=os.environ | {"CONDA_OVERRIDE_WIN": "10"})
    # Wine lacks what this module calls, and Python does without it.
    (folder / "DLLs/_wmi.pyd").unlink(missing_ok=True)
    return folder / "python.exe"


def install(python, folder, wheels):
    """Follow START.md, but with the libraries fetched beforehand, so that Wine needs no network."""
    target = ["--platform", "win_amd64", "--python-version", PYTHON, "--only-binary", ":all:"]
    # pip reads markers as on this system, so it would miss pytest's need of colorama.
    needs = ["-r", "requirements.txt", "colorama"]
    run(sys.executable, "-m", "pip", "download", *target, "-d", wheels, *needs, cwd=folder)
    run("wine", python, "-m", "venv", ".venv", cwd=folder)
    offline = ["--isolated", "--no-compile", "--no-index", "-f", os.path.relpath(wheels, folder)]
    run("wine", ".venv/Scripts/pip.exe", "install", *offline, "-r", "requirements.txt", cwd=folder)


def piped(command, folder):
    done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, check=False)
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace")


def in_console(command, folder):
    """Wine gives a program a Windows console when it is started from a terminal."""
    pid, terminal = pty.fork()
    if pid == 0:
        termios.tcsetwinsize(0, (200, 200))
        os.chdir(folder)
        os.execvp(command[0], command)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(terminal, 4096):
            shown += chunk
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    # The console draws a space by moving its cursor.
    text = re.sub(r"\x1b\[\d*C", " ", shown.decode(errors="replace"))
    return status, re.sub(r"\x1b\[[?\d;]*[A-Za-z]", "", text)


@click.command()
@click.option("--work", type=click.Path(path_type=Path), default=ROOT / "out/windows")
def main(work):
    work = work.resolve()
    os.environ.update(
        WINEPREFIX=str(work / "wine"),
        WINEDEBUG="-all",
        WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml=",
        LC_ALL="C.UTF-8",
    )
    for name in ("PYTHONUTF8", "PYTHONIOENCODING"):
        os.environ.pop(name, None)
    assignment = Course(ROOT).assignment("planning")
    folder = work / "RL [Fall]" / assignment.name
    shutil.rmtree(folder, ignore_errors=True)
    files = student_files(assignment)
    write_folder(folder, files)
    install(windows_python(work / "python"), folder, work / "wheels")

    [(stub, right)] = assignment.reference.items()
    endless = right + "\n\ndef bellman_backup(*args):\n    while True:\n        pass\n"
    trials = [
        ("untouched", files[stub].decode(), [], 1, "✗ bellman_backup"),
        ("right", right, [], 0, "✓ bellman_backup"),
        ("endless loop", endless, ["-q", "bellman_backup"], 1, "ran for more than"),
        ("no such question", right, ["-q", "γ"], 2, "no question γ"),
    ]
    wrong = 0
    for name, code, options, expected, words in trials:
        (folder / stub).write_text(code, encoding="utf-8")
        for way in (piped, in_console):
            status, text = way(["wine", ".venv/Scripts/rlgrade.exe", "check", *options], folder)
            good = status == expected and words in text
            print(f"{name:18}{way.__name__:12}status {status}  {'ok' if good else text}")
            wrong += not good
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
