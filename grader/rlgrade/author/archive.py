"""Files in memory, by path: read from a folder, filled from a template, and packed."""

import io
import stat
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path

import jinja2

Files = Mapping[str, bytes]


def renderer(package: str) -> Callable[..., str]:
    """Return a function that fills in the templates of `package`, given a name and values."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    return lambda name, /, **values: templates.get_template(f"{name}.jinja").render(values)


def files_in(folder: Path) -> dict[str, bytes]:
    """Return the files in `folder`, without caches and hidden files."""
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        name.as_posix(): (folder / name).read_bytes()
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }


def write_folder(folder: Path, files: Files) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def under(folder: str, files: Files) -> dict[str, bytes]:
    return {f"{folder}/{name}": data for name, data in files.items()}


def zipped(files: Files) -> bytes:
    """Return a zip that is the same for the same files. Scripts in it are executable."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFREG | (0o755 if data[:2] == b"#!" else 0o644)) << 16
            packed_already = name.endswith((".whl", ".zip"))
            method = zipfile.ZIP_STORED if packed_already else zipfile.ZIP_DEFLATED
            archive.writestr(member, data, method)
    return packed.getvalue()
