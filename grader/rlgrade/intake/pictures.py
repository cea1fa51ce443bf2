"""Puts the pictures that a student's Markdown links to into the text itself."""

import base64
import mimetypes
import posixpath
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from rlgrade.intake.markdown import readdressed
from rlgrade.intake.unpack import LEFT_OUT

# For all of one student's text. A picture past this stays a link.
MAX_CHARACTERS = 24 * 2**20


def is_picture(path: str) -> bool:
    return _kind(path).startswith("image/")


def picture_address(path: str, data: bytes) -> str:
    return f"data:{_kind(path)};base64,{base64.b64encode(data).decode()}"


def _kind(path: str) -> str:
    return mimetypes.guess_type(f"file{posixpath.splitext(path)[1]}")[0] or ""


class Pictures:
    """The pictures among the files that a student handed in."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = {
            path: data for path, data in files.items() if is_picture(path) and data != LEFT_OUT
        }
        self._room = MAX_CHARACTERS

    def inlined(self, text: str, path: str, attachments: Any = None) -> str:
        """Return the text of the file `path` with a `data:` address for each picture."""

        def new(address: str) -> str:
            if self._room <= 0:
                return address
            picture = _attached(address, attachments) or self._linked(address, path)
            self._room -= len(picture)
            return picture if picture and self._room >= 0 else address

        return readdressed(text, new, img_as_markdown=True)

    def _linked(self, address: str, path: str) -> str:
        """Platforms flatten folders, and students link by the whole path on their own machine."""
        address = unquote(address).replace("\\", "/")
        meant = posixpath.normpath(posixpath.join(posixpath.dirname(path), address))
        name = posixpath.basename(address).lower()
        alike = [each for each in self._files if posixpath.basename(each).lower() == name]
        if meant in self._files:
            alike = [meant]
        return picture_address(name, self._files[alike[0]]) if len(alike) == 1 else ""


def _attached(address: str, attachments: Any) -> str:
    name = address.removeprefix("attachment:")
    forms = isinstance(attachments, dict) and (
        attachments.get(name) or attachments.get(unquote(name))
    )
    for kind, data in forms.items() if isinstance(forms, dict) else ():
        encoded = "".join(map(str, data)) if isinstance(data, list) else str(data)
        if kind.startswith("image/"):
            return f"data:{kind};base64,{''.join(encoded.split())}"
    return ""
