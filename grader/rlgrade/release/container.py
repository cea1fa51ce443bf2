"""The grader's own Linux, for a machine that cannot confine student code.

Only the workers run in containers. The course and the submissions reach them through a pipe, so
they are given no network and no folder of this machine.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from rlgrade.author.archive import Files, write_folder
from rlgrade.errors import UserError
from rlgrade.grade.fingerprint import fingerprint
from rlgrade.release.forms import render
from rlgrade.release.wheels import constraints, grader_wheel, requirements_file

ENGINES = ("docker", "podman")
# /dev/shm is closed for the same reason as /tmp is in the image.
RUN = "run --rm --interactive --network=none --security-opt=no-new-privileges --ipc=none"
INSTALL = (
    "Student code is confined by Linux, which on this machine takes a container. Install Docker "
    "Desktop (docker.com) or Podman (podman.io), start it, and run this again. Or pass "
    "--unconfined, if you trust every submission with your files."
)


def container_command(requires: Sequence[str]) -> list[str]:
    """Return the command that runs Python in a new container. Its image is built on first use."""
    engine = _running_engine()
    wheel, data = grader_wheel()
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    base = os.environ.get("RLGRADE_BASE_IMAGE") or f"docker.io/library/python:{python}-slim"
    recipe = render("Containerfile", base=base, wheel=wheel)
    files = {
        "Dockerfile": recipe.encode(),
        "constraints.txt": constraints(requires).encode(),
        "requirements.txt": requirements_file(requires),
    }
    # The wheel's name holds a hash of its contents.
    image = f"rlgrade:{fingerprint(files.items())[:12]}"
    if subprocess.run([engine, "image", "inspect", image], capture_output=True).returncode:
        _build(engine, image, files | {wheel: data})
    return [engine, *RUN.split(), image, "python"]


def _running_engine() -> str:
    complaints = []
    for engine in filter(None, map(shutil.which, ENGINES)):
        asked = subprocess.run([engine, "info"], capture_output=True, text=True)
        if not asked.returncode:
            return engine
        complaints.append(f"\n{engine} does not answer: {asked.stderr.strip()}")
    raise UserError("".join([INSTALL, *complaints]))


def _build(engine: str, image: str, files: Files) -> None:
    click.echo(f"Building the image {image}. This takes a few minutes, once.", err=True)
    with tempfile.TemporaryDirectory() as folder:
        write_folder(Path(folder), files)
        command = [engine, "build", "--network=host", "--tag", image, folder]
        built = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if built.returncode:
        raise UserError(f"the image could not be built:\n{(built.stdout + built.stderr)[-3000:]}")
