"""What the HTML pages share."""

import functools
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

import jinja2

from rlgrade.sheets.write import points
from rlgrade.terminal import helper_remark, printable


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 12) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")


def duration(time: timedelta) -> str:
    minutes = -(-time // timedelta(minutes=1))
    parts = ((minutes // 1440, "day"), (minutes // 60 % 24, "hour"), (minutes % 60, "minute"))
    return " ".join(counted(count, unit) for count, unit in parts if count)


def render(template: str, **values: object) -> str:
    page = _environment().get_template(template).render(values)
    # Students' text may hold anything, such as half of a surrogate pair.
    return printable(page).encode(errors="replace").decode()


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(),
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        points=points, counted=counted, duration=duration, quote=quote, helper_remark=helper_remark
    )
    return environment
