"""The container's side, with a stand-in for the engine. docs/confinement.md has a real trial."""

import sys

import pytest
from click.testing import CliRunner

from classroom import RIGHT, SIXTY, make_assignment, write_tree
from rlgrade.cli import main
from rlgrade.sandbox import launch

# It knows an image once it has built it, and runs this Python.
PODMAN = f"""#!/bin/sh
echo "$@" >> "$0.log"
case $1 in
image) test -e "$0.built" ;;
build) for folder; do :; done; /bin/ls "$folder" > "$0.built" ;;
run) while [ "$1" != python ]; do shift; done; shift; cd /; exec {sys.executable} "$@" ;;
esac
"""
DOCKER = "#!/bin/sh\necho 'Cannot connect to the Docker daemon' >&2; exit 1\n"


@pytest.fixture
def grade(tmp_path, monkeypatch):
    """Grade on a machine that cannot confine, and has only these programs."""
    make_assignment(tmp_path)
    write_tree(tmp_path, {"class/al.py": RIGHT, "class/bo.py": SIXTY})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launch, "can_confine", lambda: False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def grade(**programs):
        write_tree(tmp_path / "bin", programs)
        for name in programs:
            (tmp_path / "bin" / name).chmod(0o755)
        return CliRunner().invoke(main, ["grade", "toy", "class", "-j1", "--again"]).output

    return grade


def test_the_image_is_built_once_and_gets_no_network_and_no_folder(grade, tmp_path):
    assert "Building the image" in grade(docker=DOCKER, podman=PODMAN)
    assert "Building" not in grade()
    assert "bo,60,0,60,100,ok" in (tmp_path / "out/grades.csv").read_text()
    assert (tmp_path / "bin/podman.built").read_text().split()[:2] == [
        "Dockerfile",
        "constraints.txt",
    ]
    run = (tmp_path / "bin/podman.log").read_text().splitlines()[-1]
    assert "--network=none" in run and "/" not in run


def test_without_an_engine_it_says_what_to_install(grade):
    assert "Install Docker Desktop" in grade()
    assert "does not answer: Cannot connect to the Docker daemon" in grade(docker=DOCKER)
