"""Python for the browser: Pyodide from npm and wheels from PyPI, fetched once and cached."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

PYODIDE_VERSION = "314.0.8"
PYODIDE_SHA256 = "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
WHEELS = Path(__file__).with_name("wheels.txt")
WHEEL_TARGET = ("--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14")

FILES = (*PYODIDE_FILES, "packages.zip", "NOTICE.txt")
BUNDLED = "lab-runtime"
NOTICE = f"""\
Pyodide {PYODIDE_VERSION}, unchanged, under the Mozilla Public License 2.0.
Source and licence: https://github.com/pyodide/pyodide
packages.zip holds Python packages from PyPI, each with its licence in its .dist-info folder.
"""


class LabError(Exception):
    """The lab cannot be built or served, for a cause that its user can mend."""


def bundle_runtime(folder: Path) -> None:
    """Copy the runtime into `folder`, beside a stub, so that the lab there needs no npm."""
    shutil.copytree(cached_runtime(), folder / BUNDLED, dirs_exist_ok=True)


def find_runtime(folder: Path) -> Path:
    """Return the runtime that is bundled in an assignment's `folder`, or else the cached one."""
    bundled = folder / BUNDLED
    if not bundled.is_dir():
        return cached_runtime()
    if missing := _missing(bundled):
        raise LabError(f"{bundled} lacks {missing[0]}. Unzip the assignment again to restore it.")
    return bundled


def cached_runtime() -> Path:
    """Return the runtime in the user's cache folder, building it on first use."""
    recipe = hashlib.sha256((PYODIDE_SHA256 + WHEELS.read_text("utf-8")).encode()).hexdigest()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rlgrade"
    runtime = cache / f"lab-{PYODIDE_VERSION}-{recipe[:8]}"
    if _missing(runtime):
        _build(runtime)
    return runtime


def _missing(runtime: Path) -> list[str]:
    return [name for name in FILES if not (runtime / name).is_file()]


def _build(runtime: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise LabError(
            "Building the lab needs npm, which is not on PATH. Install Node.js (on Debian or "
            "Ubuntu: apt install npm) and try again. A student release has the lab built in."
        )
    print("Fetching Python for the browser (12 MB, once) ...", file=sys.stderr)
    runtime.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=runtime.parent) as scratch:
        work = Path(scratch)
        _fetch_pyodide(npm, work)
        _fetch_packages(work)
        (work / "NOTICE.txt").write_text(NOTICE, "utf-8")
        # Each file appears whole, so an interrupted or a second build leaves nothing broken.
        for name in FILES:
            (work / name).replace(runtime / name)


def _fetch_pyodide(npm: str, work: Path) -> None:
    _run("npm could not fetch Pyodide", [npm, "pack", f"pyodide@{PYODIDE_VERSION}"], work)
    tarball = work / f"pyodide-{PYODIDE_VERSION}.tgz"
    if hashlib.sha256(tarball.read_bytes()).hexdigest() != PYODIDE_SHA256:
        raise LabError(f"The {tarball.name} that npm fetched does not have the expected checksum.")
    with tarfile.open(tarball) as archive:
        for member in archive:
            name = member.name.removeprefix("package/")
            if name in PYODIDE_FILES and (content := archive.extractfile(member)):
                (work / name).write_bytes(content.read())


def _fetch_packages(work: Path) -> None:
    """Merge the wheels into one archive, without the half of NumPy that no program imports."""
    pip = [sys.executable, "-m", "pip", "download", "--only-binary=:all:", *WHEEL_TARGET]
    _run("pip could not fetch the lab's wheels", [*pip, "--requirement", str(WHEELS)], work)
    with zipfile.ZipFile(work / "packages.zip", "w") as packages:
        for path in sorted(work.glob("*.whl")):
            with zipfile.ZipFile(path) as wheel:
                for entry in wheel.infolist():
                    if "/tests/" not in entry.filename and not entry.filename.endswith(".pyi"):
                        packages.writestr(entry, wheel.read(entry))


def _run(trouble: str, command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        last_lines = "\n".join(done.stderr.strip().splitlines()[-5:])
        raise LabError(f"{trouble}:\n{last_lines}")
