"""Wheels of the installed packages: the students' kit, and the whole grader without its course."""

import functools
import hashlib
import re
import tempfile
import zipfile
from collections.abc import Iterable
from importlib import metadata, resources
from pathlib import Path

from packaging.requirements import Requirement
from wheel.wheelfile import WheelFile

from rlgrade.author.archive import Files, files_in, under, zipped
from rlgrade.course.libraries import installed_version
from rlgrade.release.forms import render

PACKAGES = ("rlgrade", "rlgrade_envs", "rlgrade_tools")

# The lower layers of the import contract in pyproject.toml, which is not installed. A test keeps
# the two alike.
KIT_LAYERS = "notebook check mistakes judge calls load course terminal errors results"
KIT_COMMANDS = ("__init__", "_options", "check", "lab", "run")
# The libraries whose version could change a score.
PINNED = ("gymnasium", "numpy", "pytest", "scipy")
KIT_LIBRARIES = "click cloudpickle gymnasium matplotlib msgspec numpy packaging pillow pytest tqdm"


@functools.cache
def kit_wheel() -> tuple[str, bytes]:
    """Return the file name and contents of the wheel that students install."""
    allowed = (
        *(f"{package}/" for package in PACKAGES[1:]),
        *(f"rlgrade/{layer}{ending}" for layer in KIT_LAYERS.split() for ending in ("/", ".py")),
        *(f"rlgrade/{name}" for name in ("cli.py", "__init__.py", "py.typed")),
        *(f"rlgrade/commands/{name}.py" for name in KIT_COMMANDS),
    )
    files = {name: data for name, data in _installed().items() if name.startswith(allowed)}
    return _wheel("rlgrade_student", files, kit_requirements())


@functools.cache
def grader_wheel() -> tuple[str, bytes]:
    return _wheel("rlgrade", _installed(), requirements().values())


def requirements() -> dict[str, str]:
    """The grader's requirements without its extras, by the library's name."""
    needs = [need for need in metadata.requires("rlgrade") or () if "extra ==" not in need]
    return {re.split(r"[^\w.-]", need)[0]: need for need in needs}


def kit_requirements() -> list[str]:
    return [need for name, need in requirements().items() if name in KIT_LIBRARIES.split()]


def requirements_file(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def constraints(requires: Iterable[str]) -> str:
    """Pins that give another machine the same scores as this one."""
    versions = {Requirement(line).name: installed_version(line) for line in (*PINNED, *requires)}
    # A label such as +cpu names a build that PyPI does not have.
    return "".join(f"{name}=={v.partition('+')[0]}\n" for name, v in versions.items() if v)


def _installed() -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for package in PACKAGES:
        files |= under(package, files_in(Path(str(resources.files(package)))))
    return files


def _wheel(name: str, code: Files, needs: Iterable[str]) -> tuple[str, bytes]:
    ours = metadata.distribution("rlgrade")
    # pip leaves an installed version alone, so other contents need another version.
    digest = hashlib.sha256(repr(sorted(code.items())).encode()).hexdigest()
    version = f"{ours.version.partition('+')[0]}+h{digest[:8]}"
    values = {"name": name, "version": version, "needs": needs, "ours": ours}
    info = f"{name}-{version}.dist-info"
    files = dict(code)
    for part in ("METADATA", "WHEEL", "entry_points.txt"):
        files[f"{info}/{part}"] = render(f"wheel/{part}", **values).encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}-{version}-py3-none-any.whl")
        with WheelFile(path, "w", zipfile.ZIP_STORED) as wheel:
            for file, data in files.items():
                wheel.writestr(file, data)
        # Packed again without the time of day, so that the same code gives the same wheel.
        with WheelFile(path) as wheel:
            return path.name, zipped({file: wheel.read(file) for file in wheel.namelist()})
