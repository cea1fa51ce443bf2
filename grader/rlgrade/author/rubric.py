"""Reads the model answers and rubrics of an assignment's written questions."""

import math
import tomllib
from itertools import accumulate, pairwise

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
        rubrics = msgspec.convert(tables, dict[str, Rubric])
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UserError(f"{path}: {error}") from error
    for name, former in assignment.former_written.items():
        points = assignment.settings.written.get(name)
        if points and name in rubrics:
            rubrics[name] = _scaled(rubrics[name], former, points)
    return rubrics


def _scaled(rubric: Rubric, former: float, points: float) -> Rubric:
    """Round the running sum, so that items which added up to the question's points still do."""
    worths = [item.points for item in rubric.items]
    if math.isclose(sum(worths), points):
        return rubric  # Its author has changed it too.
    sums = [round(each * points / former, 2) for each in accumulate(worths, initial=0)]
    scaled = (round(after - before, 2) for before, after in pairwise(sums))
    items = (Item(item.text, worth) for item, worth in zip(rubric.items, scaled, strict=True))
    return Rubric(rubric.answer, tuple(items))
