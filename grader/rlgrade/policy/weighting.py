"""How a term's assignments add up: weights, dropping the lowest, and shared late days."""

import dataclasses
import itertools
import math
import tomllib
from collections.abc import Collection, Mapping
from datetime import UTC, timedelta
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from rlgrade.errors import UserError
from rlgrade.policy.deadline import Policy
from rlgrade.policy.grade import Grade
from rlgrade.sheets.read import read_utf8

DAY = timedelta(days=1)
Count = Annotated[int, msgspec.Meta(ge=0)]


class Weighting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The term's policy file."""

    format: Literal[1] = 1
    weights: dict[str, Annotated[float, msgspec.Meta(ge=0, le=1e9)]] = {}
    drop_lowest: Count = 0
    never_drop: tuple[str, ...] = ()
    late_days: Count = 0

    @property
    def in_percent(self) -> bool:
        """A sum of points would differ with what is dropped, and knows no weights."""
        return bool(self.weights or self.drop_lowest)

    def total(
        self, scores: Mapping[str, float], most: Mapping[str, float]
    ) -> tuple[float, tuple[str, ...]]:
        """The total, and what was dropped. Of unequal weights, the choice that helps most."""
        if not self.in_percent:
            return sum(scores.values()), ()
        weights = self.weights or most
        earned = {name: weights[name] * scores[name] / most[name] for name in most}

        def without(dropped: Collection[str]) -> float:
            kept = [name for name in most if name not in dropped]
            return 100 * sum(earned[name] for name in kept) / sum(weights[name] for name in kept)

        droppable = [name for name in most if weights[name] and name not in self.never_drop]
        dropped = max(itertools.combinations(droppable, self.drop_lowest), key=without)
        return without(dropped), dropped


def read_weighting(path: Path, names: Collection[str]) -> Weighting:
    """`names` are the assignments that are being added up."""
    try:
        weighting = msgspec.convert(tomllib.loads(read_utf8(path)), Weighting)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UserError(
            f"{path}: {error}. The settings are drop_lowest, never_drop and late_days, "
            "and after them the table [weights]."
        ) from error
    if unknown := {*weighting.weights, *weighting.never_drop} - set(names):
        raise UserError(f"{path} names {min(unknown)}, which is none of: {', '.join(names)}")
    if weighting.weights and (missing := set(names) - weighting.weights.keys()):
        raise UserError(f"{path} gives {min(missing)} no weight. To leave it out, give it 0.")
    counted = {name for name in names if weighting.weights.get(name, 1)}
    if weighting.drop_lowest >= len(counted):
        raise UserError(f"{path} leaves no assignment to count")
    if weighting.drop_lowest > len(counted - set(weighting.never_drop)):
        raise UserError(f"{path}: drop_lowest is more than never_drop leaves to drop")
    return weighting


def with_late_days(grade: Grade, policy: Policy, left: int) -> tuple[Grade, int]:
    """Spend the fewest of the days `left` that give the best total. Return how many that is."""
    due, submitted = grade.lateness.due, grade.lateness.submitted
    if not (due and submitted and grade.lateness.by):
        return grade, 0
    choices = (
        (
            dataclasses.replace(
                grade, lateness=policy.lateness(submitted, due.astimezone(UTC) + days * DAY)
            ),
            days,
        )
        for days in range(min(left, math.ceil(grade.lateness.by / DAY)) + 1)
    )
    return max(choices, key=lambda choice: choice[0].total or 0)
