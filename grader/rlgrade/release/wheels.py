"""Wheels of the installed packages: the students' kit, and the whole grader without its course."""

import base64
import hashlib
import re
from collections.abc import Iterable
from importlib import metadata, resources
from pathlib import Path

from rlgrade.author.archive import Files, read_folder, under, zipped
from rlgrade.release.forms import render

PACKAGES = ("rlgrade", "rlgrade_envs", "rlgrade_tools")

# The layers that `check`, `run`, `lab`, plain pytest and the notebook stand on.
KIT_LAYERS = ("notebook", "check", "mistakes", "judge", "calls", "load", "course", "terminal")
KIT_COMMANDS = ("__init__", "_options", "check", "lab", "run")
# The libraries whose version could change a score.
PINNED = ("gymnasium", "numpy", "pytest", "scipy")
KIT_LIBRARIES = "click cloudpickle gymnasium matplotlib msgspec numpy pillow pytest tqdm"


def kit_wheel() -> tuple[str, bytes]:
    """Return the file name and contents of the wheel that students install."""
    allowed = (
        *(f"{package}/" for package in PACKAGES[1:]),
        *(
            f"rlgrade/{name}"
            for name in (*KIT_LAYERS, "errors", "results", "cli", "__init__", "py.")
        ),
        *(f"rlgrade/commands/{name}.py" for name in KIT_COMMANDS),
    )
    files = {name: data for name, data in _installed().items() if name.startswith(allowed)}
    needs = [need for name, need in requirements().items() if name in KIT_LIBRARIES.split()]
    return _wheel("rlgrade_student", files, needs)


def grader_wheel() -> tuple[str, bytes]:
    return _wheel("rlgrade", _installed(), requirements().values())


def requirements() -> dict[str, str]:
    """The grader's requirements without its extras, by the library's name."""
    needs = [need for need in metadata.requires("rlgrade") or () if "extra ==" not in need]
    return {re.split(r"[^\w.-]", need)[0]: need for need in needs}


def constraints() -> str:
    """Pins that give another machine the same scores as this one."""
    return "".join(f"{name}=={metadata.version(name)}\n" for name in PINNED)


def _installed() -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for package in PACKAGES:
        files |= under(package, read_folder(Path(str(resources.files(package)))))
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
    rows = [f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*rows, f"{info}/RECORD,,\n"]).encode()
    return f"{name}-{version}-py3-none-any.whl", zipped(files)


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
