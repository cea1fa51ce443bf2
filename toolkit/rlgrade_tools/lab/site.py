"""The files that make up the lab. Nothing outside this list is served or exported."""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from rlgrade_tools.lab import runtime
from rlgrade_tools.lab.runtime import LabError

PAGE = Path(__file__).with_name("page")
TOOLKIT = Path(__file__).parents[1]

Site = Mapping[str, Callable[[], bytes]]
"""Each file's address, and a function that reads it as it is now."""


def lab_site(runtime_folder: Path, code: Sequence[Path]) -> Site:
    """List the lab for `code`: the file to train with, then the files that it may import."""
    site: dict[str, Callable[[], bytes]] = {path.name: path.read_bytes for path in PAGE.iterdir()}
    site |= {f"runtime/{name}": (runtime_folder / name).read_bytes for name in runtime.FILES}
    site["code.json"] = partial(_code_listing, code)
    return site


def export(site: Site, folder: Path) -> None:
    """Write the lab as a static folder, which must be new, empty or an earlier export."""
    contents = {address: read() for address, read in site.items()}
    if folder.exists() and any(folder.iterdir()) and not (folder / "code.json").is_file():
        raise LabError(f"{folder} is not empty. Export the lab to a folder of its own.")
    for address, content in contents.items():
        (folder / address).parent.mkdir(parents=True, exist_ok=True)
        (folder / address).write_bytes(content)


def _code_listing(code: Sequence[Path]) -> bytes:
    """One file for all the Python, since some hosts hide `__init__.py` or try to run `.py`."""
    toolkit = [*TOOLKIT.glob("*.py"), *TOOLKIT.glob("lab/*.py")]
    paths = {path.relative_to(TOOLKIT.parent).as_posix(): path for path in sorted(toolkit)}
    paths |= {path.name: path for path in code}
    # The bytes travel unchanged, so that Python in the browser decodes them as it does here.
    files = {name: b64encode(path.read_bytes()).decode() for name, path in paths.items()}
    return json.dumps({"format": 1, "main": code[0].name, "files": files}).encode()
