"""Reads the model answers and rubrics of an assignment's written questions."""

import tomllib

import msgspec

from rlgrade.course import Assignment, read_text
from rlgrade.errors import UserError


class Item(msgspec.Struct, frozen=True):
    text: str
    points: float = 0


class Rubric(msgspec.Struct, frozen=True):
    answer: str = ""
    items: tuple[Item, ...] = ()


def read_rubrics(assignment: Assignment) -> dict[str, Rubric]:
    """By question. An assignment need not have any."""
    path = assignment.secret / "rubric.toml"
    try:
        stored = tomllib.loads(read_text(path)) if path.exists() else {}
        if stored.get("format", 1) != 1:
            raise UserError(f"{path} has the format {stored['format']}, and only 1 is known")
        tables = {name: each for name, each in stored.items() if isinstance(each, dict)}
        return msgspec.convert(tables, dict[str, Rubric])
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UserError(f"{path}: {error}") from error
