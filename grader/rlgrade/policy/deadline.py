"""The deadline and the late rule, from the instructor's policy file."""

import difflib
import math
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import Any

from rlgrade.errors import UserError
from rlgrade.policy.grade import Lateness
from rlgrade.policy.sheet import read_utf8
from rlgrade.policy.times import read_span, read_time, read_zone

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
        return Lateness(due, by, percent, self.of_max)


def read_policy(path: Path) -> Policy:
    text = read_utf8(path)
    try:
        written = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f'{path}: {error}. Each line should read: name = "value"') from error
    settings: dict[str, Any] = {}
    for name, value in written.items():
        key = re.sub(r"[- ]", "_", name.lower())
        if key not in READERS:
            close = difflib.get_close_matches(key, READERS, 1) or READERS
            raise UserError(f"{path}: there is no setting {name}. Did you mean {', '.join(close)}?")
        if key in settings:
            raise UserError(f"{path}: {key} is set twice")
        try:
            settings[key] = READERS[key](str(value).strip())
        except ValueError as error:
            raise UserError(f"{path}: {name}: {error}") from error
    return _policy(path, settings)


def _policy(path: Path, settings: dict[str, Any]) -> Policy:
    if "deadline" not in settings:
        raise UserError(f'{path} sets no deadline. Add one: deadline = "2027-01-15 23:59:59"')
    if ("penalty" in settings) != ("per" in settings):
        raise UserError(f'{path}: penalty and per go together, as in per = "day" or per = "once"')
    zone = settings.pop("timezone", None)
    try:
        deadline = read_time(settings.pop("deadline"), zone)
    except ValueError as error:
        raise UserError(f"{path}: deadline: {error}") from error
    if deadline.replace(fold=0).utcoffset() != deadline.replace(fold=1).utcoffset():
        raise UserError(f"{path}: deadline: the clocks change at that hour, so give its UTC offset")
    settings.pop("format", None)
    zone = zone or deadline.tzinfo or UTC
    of_max = settings.pop("of", "score") == "max"
    return Policy(deadline.astimezone(zone), zone, of_max=of_max, **settings)


def _percent(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:[.,]\d+)?)\s*(%?)", text)
    value = float(match[1].replace(",", ".")) if match else math.inf
    if value > 100:
        raise ValueError(f'{text!r} is not a percentage, such as "10%"')
    if match and not match[2] and 0 < value <= 1:
        raise ValueError(f'write "{value * 100:g}%" or "{value:g}%", whichever {text} means')
    return value


def _span(text: str) -> timedelta:
    if (span := read_span(text)) is None:
        raise ValueError(f'{text!r} is not a span of time, such as "15 minutes" or "3 days"')
    return span


def _period(text: str) -> timedelta | None:
    if text.lower() == "once":
        return None
    if not (span := read_span(text) or read_span(f"1 {text}")):
        raise ValueError(f'{text!r} is not "once" or a span of time, such as "day" or "6 hours"')
    return span


def _one_of(*choices: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"{text!r} should be {' or '.join(choices)}")
        return text.lower()

    return read


READERS: dict[str, Callable[[str], object]] = {
    "format": _one_of("1"),
    "deadline": str,
    "timezone": read_zone,
    "grace": _span,
    "penalty": _percent,
    "per": _period,
    "of": _one_of("score", "max"),
    "at_most": _percent,
    "zero_after": _span,
}
