"""The files that make up the lab. Nothing outside this list is served or exported."""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rlgrade_tools.lab import runtime
from rlgrade_tools.lab.runtime import LabError

PAGE = Path(__file__).with_name("page")
TOOLKIT = Path(__file__).parents[1]

Site = Mapping[str, Callable[[], bytes]]
"""Each file's address, and a function that reads it as it is now."""


@dataclass(frozen=True)
class Code:
    """The student's `files` by name: the one to train with, then those that it may import."""

    files: Mapping[str, bytes]
    from_notebook: bool = False


def lab_site(runtime_folder: Path, read_code: Callable[[], Code]) -> Site:
    """List the lab. `read_code` is called each time that the page asks for the student's code."""
    site: dict[str, Callable[[], bytes]] = {path.name: path.read_bytes for path in PAGE.iterdir()}
    site |= {f"runtime/{name}": (runtime_folder / name).read_bytes for name in runtime.FILES}
    site["code.json"] = lambda: _code_listing(read_code())
    return site


def export(site: Site, folder: Path) -> None:
    """Write the lab as a static folder, which must be new, empty or an earlier export."""
    contents = {address: read() for address, read in site.items()}
    if folder.exists() and any(folder.iterdir()) and not (folder / "code.json").is_file():
        raise LabError(f"{folder} is not empty. Export the lab to a folder of its own.")
    for address, content in contents.items():
        (folder / address).parent.mkdir(parents=True, exist_ok=True)
        (folder / address).write_bytes(content)


def _code_listing(code: Code) -> bytes:
    """One file for all the Python, since some hosts hide `__init__.py` or try to run `.py`."""
    toolkit = sorted([*TOOLKIT.glob("*.py"), *TOOLKIT.glob("lab/*.py")])
    files = {path.relative_to(TOOLKIT.parent).as_posix(): path.read_bytes() for path in toolkit}
    main, *provided = code.files
    listing = {
        "format": 2,
        "main": main,
        "provided": provided,
        "notebook": code.from_notebook,
        # The bytes travel unchanged, so that Python in the browser decodes them as it does here.
        "files": {name: b64encode(data).decode() for name, data in {**files, **code.files}.items()},
    }
    return json.dumps(listing).encode()
