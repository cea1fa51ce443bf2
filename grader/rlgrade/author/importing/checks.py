"""Writes test cells out as files of checks."""

import math
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from rlgrade.author.importing.ways import Way

LEAST_SECONDS = 5
# A student's solution may be this many times slower than the notebook's own.
SLOWER = 20
_HEAD = '''"""The notebook's test cells. `run_cell` is described in rlgrade's docs/importing.md."""

from pathlib import Path

import pytest

from rlgrade.judge.cells.run import run_cell

FOLDER = Path(__file__).{folder}
'''


@dataclass(frozen=True)
class CellCheck:
    grade_id: str
    title: str
    question: str
    points: float
    hidden: bool
    way: Way
    # What the notebook's own solution took.
    seconds: float = 0


def checks_text(checks: Iterable[CellCheck], name: str, hidden: bool) -> str:
    folder = f'parents[2] / "assignments" / "{name}"' if hidden else "parent"
    own = [check for check in checks if check.hidden == hidden]
    functions = (_function(number, check) for number, check in enumerate(own, start=1))
    return "\n\n".join([_HEAD.format(folder=folder), *functions])


def _function(number: int, check: CellCheck) -> str:
    way = check.way
    arguments = ["student", f'"{check.grade_id}"', _literal(way.source)]
    if way.given:
        arguments.append(f"given={_literal(way.given)}")
    if way.before:
        arguments.append(f"before=[{', '.join(map(_literal, way.before))}]")
    options = {"shared": list(way.shared), "out_of": way.out_of, "inside": way.inside}
    arguments += [f"{name}={value!r}" for name, value in options.items() if value]
    seconds = LEAST_SECONDS * math.ceil(max(1, SLOWER * check.seconds / LEAST_SECONDS))
    title = re.sub(r'["\\]', "", check.title)
    marker = f'{check.points:.15g}, question="{check.question}", seconds={seconds}'
    return (
        f"@pytest.mark.points({marker})\n"
        f"def test_{number}_{re.sub(r'[^A-Za-z0-9]', '_', check.grade_id)}(student):\n"
        f'    """{title}"""\n'
        "    run_cell(\n"
        + "".join(f"        {argument},\n" for argument in (*arguments, "folder=FOLDER"))
        + "    )\n"
    )


def _literal(code: str) -> str:
    """Code as a string that can be read and edited, if one can hold it unchanged."""
    indented = textwrap.indent(code, " " * 8)
    quotes = next((each for each in ("'''", '"""') if each not in code), None)
    if quotes is None or textwrap.dedent(indented) != code:
        return repr(code)
    return f"r{quotes}\n{indented}\n        {quotes}"
