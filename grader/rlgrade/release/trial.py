"""Grades the reference with the Gradescope zip, as if nothing else of the course existed."""

import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from rlgrade.author.archive import Files, under, write_folder
from rlgrade.course import Assignment
from rlgrade.release.forms import render
from rlgrade.release.undeclared import absent_modules
from rlgrade.release.wheels import requirements
from rlgrade.sandbox.launch import python_command

LAST_LINES = 12


def trial_failures(assignment: Assignment, autograder: Files) -> list[str]:
    """Return why the zip with these contents does not give the reference full marks."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        root, library = folder / "autograder", folder / "library"
        reference = {file: text.encode() for file, text in assignment.reference.items()}
        write_folder(root, under("source", autograder) | under("submission", reference))
        (root / "results").mkdir()
        (wheel,) = (data for file, data in autograder.items() if _is_our_wheel(file))
        zipfile.ZipFile(io.BytesIO(wheel)).extractall(library)
        hiding = render(
            "sitecustomize.py",
            course=str(assignment.course.root),
            trial=str(folder),
            kept=[str(folder), *(str(Path(p).resolve()) for p in (sys.prefix, sys.base_prefix))],
            modules=sorted(
                absent_modules([*requirements().values(), *assignment.settings.requires])
            ),
        )
        write_folder(library, {"sitecustomize.py": hiding.encode()})
        command = python_command("rlgrade.release.gradescope")
        done = subprocess.run(
            [*command, "--trial", root, assignment.name, "visible"],
            cwd=root,
            env=os.environ | {"PYTHONPATH": str(library)},
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            lines = done.stderr.replace(f"{root}{os.sep}", "").splitlines()
            # Without the frames of tracebacks, which are mostly ours.
            said = [line for line in lines if not line.startswith((" ", "Traceback"))]
            return said[-LAST_LINES:] or [f"the autograder ended with status {done.returncode}"]
        results = json.loads((root / "results" / "results.json").read_bytes())
    tests = results.get("tests", [])
    failed = [f"{test['name']}: {test['output']}" for test in tests if test["status"] != "passed"]
    return [results["output"], *failed] if failed or not tests else []


def _is_our_wheel(file: str) -> bool:
    return file.endswith(".whl") and "/" not in file
