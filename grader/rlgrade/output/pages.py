"""What the HTML pages share."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2

from rlgrade.sheets.times import duration
from rlgrade.sheets.write import points
from rlgrade.terminal import helper_remark, printable

TEMPLATES = Path(__file__).with_name("templates")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 12) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")


def sentence(text: str) -> str:
    """With one full stop, whether or not it had one. It may start with a name from the code."""
    return text.rstrip() if text.rstrip().endswith((".", "?", "!")) else f"{text.rstrip()}."


FILTERS: dict[str, Callable[..., str]] = {
    "points": points,
    "counted": counted,
    "duration": duration,
    "quote": quote,
    "sentence": sentence,
    "helper_remark": helper_remark,
}


def render(template: str, **values: object) -> str:
    page = _environment().get_template(template).render(values)
    # Students' text may hold anything, such as half of a surrogate pair.
    return printable(page).encode(errors="replace").decode()


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=jinja2.select_autoescape(),
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    return environment
