"""The deadline and the late rule, from the instructor's policy file."""

import math
import re
import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from rlgrade.errors import UserError
from rlgrade.policy.grade import Lateness
from rlgrade.sheets.read import read_number, read_utf8
from rlgrade.sheets.times import duration, read_span, read_time, read_zone

YEAR = timedelta(days=366)


@dataclass(frozen=True)
class Policy:
    deadline: datetime
    # For times that name no zone, such as Blackboard's and Moodle's.
    timezone: tzinfo
    grace: timedelta = timedelta(0)
    # In percent, for each `per` begun, or once.
    penalty: float = 0
    per: timedelta | None = None
    of_max: bool = False
    at_most: float = 100
    zero_after: timedelta | None = None

    def extended(self, extension: str) -> datetime:
        """The deadline of a student whose extension is a span of time or a new date."""
        if (span := read_span(extension)) is not None:
            return self.deadline + span
        if re.fullmatch(r"\+?[\d.,]+", extension) and extension.count(".") < 2:
            raise ValueError(f"{extension!r} needs a unit, as in '2 days', or should be a date")
        due = self._near(extension, read_time(extension, self.timezone, self.deadline.time()))
        # The deadline may have been moved past it since, and an extension never costs time.
        return max(due, self.deadline)

    def moment(self, text: str) -> datetime:
        return self._near(text, read_time(text, self.timezone))

    def _near(self, text: str, moment: datetime) -> datetime:
        if abs(moment - self.deadline) > YEAR:
            raise ValueError(f"{text!r} is more than a year from the deadline")
        return moment.astimezone(self.timezone)

    def lateness(self, submitted: datetime, due: datetime) -> Lateness:
        # Within one zone, Python would subtract wall clocks.
        by = max(submitted.astimezone(UTC) - due.astimezone(UTC), timedelta(0))
        if by <= self.grace:
            percent = 0.0
        elif self.zero_after is not None and by > self.zero_after:
            percent = 100
        else:
            percent = min(
                self.at_most, self.penalty * (math.ceil(by / self.per) if self.per else 1)
            )
        return Lateness(due, by, percent, self.of_max, rule=self.rule)

    @cached_property
    def rule(self) -> str:
        """The late rule, in words for a student."""
        parts = []
        if self.penalty:
            base = "the full points" if self.of_max else "the score"
            each = f" for each {duration(self.per).removeprefix('1 ')} begun" if self.per else ""
            parts.append(f"{self.penalty:g}% of {base}{each}")
            parts += [f"at most {self.at_most:g}%"] if self.at_most < 100 else []
            parts += [f"no penalty within {duration(self.grace)}"] if self.grace else []
        if self.zero_after is not None:
            parts.append(f"no points after {duration(self.zero_after) or 'the deadline'}")
        return ", ".join(parts)


class Percent(float):
    """Such as `10%`, `"10,5 %"` or `10`."""

    def __new__(cls, text: str) -> "Percent":
        value = read_number(text.removesuffix("%").strip())
        if value is None or value > 100:
            raise ValueError(f'{text!r} is not a percentage, such as "10%"')
        if "%" not in text and 0 < value <= 1:
            raise ValueError(f'write "{value * 100:g}%" or "{value:g}%", whichever {text} means')
        return super().__new__(cls, value)


class Span:
    """Such as `15 minutes` or `day`. `once` has no length."""

    def __init__(self, text: str) -> None:
        self.length = read_span(f"1 {text}" if text[:1].isalpha() else text)
        if self.length is None and text.lower() != "once":
            raise ValueError(f'{text!r} is not a span of time, such as "day" or "15 minutes"')


class PolicyFile(msgspec.Struct, forbid_unknown_fields=True):
    deadline: str
    format: Literal["1"] = "1"
    timezone: str | None = None
    grace: Span | None = None
    penalty: Percent | None = None
    per: Span | None = None
    of: Literal["score", "max"] = "score"
    at_most: Percent | None = None
    zero_after: Span | None = None


def _read_file(path: Path) -> PolicyFile:
    """Settings may be in whatever letter case and with `-` for `_`."""
    try:
        written = tomllib.loads(read_utf8(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f'{path}: {error}. Each line should read: name = "value"') from error
    texts = {
        re.sub(r"[- ]", "_", key.lower()): str(value).strip() for key, value in written.items()
    }
    if len(texts) < len(written):
        raise UserError(f"{path} has a setting twice")
    if "of" in texts:
        texts["of"] = texts["of"].lower()
    try:
        return msgspec.convert(texts, PolicyFile, dec_hook=lambda own_type, text: own_type(text))
    except msgspec.ValidationError as error:
        known = ", ".join(PolicyFile.__struct_fields__)
        raise UserError(f"{path}: {error}. The settings are: {known}") from error


def read_policy(path: Path) -> Policy:
    file = _read_file(path)
    if (file.penalty is None) != (file.per is None):
        raise UserError(f'{path}: penalty and per go together, as in per = "day" or per = "once"')
    try:
        zone = read_zone(file.timezone) if file.timezone else None
        deadline = read_time(file.deadline, zone)
    except ValueError as error:
        raise UserError(f"{path}: {error}") from error
    if deadline.replace(fold=0).utcoffset() != deadline.replace(fold=1).utcoffset():
        raise UserError(f"{path}: deadline: the clocks change at that hour, so give its UTC offset")
    zone = zone or deadline.tzinfo or UTC
    return Policy(
        deadline.astimezone(zone),
        zone,
        grace=(file.grace and file.grace.length) or timedelta(0),
        penalty=file.penalty or 0,
        per=file.per.length if file.per else None,
        of_max=file.of == "max",
        at_most=100 if file.at_most is None else file.at_most,
        zero_after=file.zero_after.length if file.zero_after else None,
    )
