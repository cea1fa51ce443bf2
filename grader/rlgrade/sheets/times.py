"""Reads dates and spans of time as people write them, and guesses nothing."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

UNITS = {"weeks": 7 * 86400, "days": 86400, "hours": 3600, "hrs": 3600, "minutes": 60, "mins": 60}
SPAN = re.compile(r"(\d+(?:[.,]\d+)?)\s*([a-z]+)\s*")
ZONE_NAME = re.compile(r"\s([A-Za-z]+(?:/[A-Za-z][\w+-]*)+)$")
ISO_FORM = "write it as 2027-01-15 23:59"


def read_zone(name: str) -> tzinfo:
    name = name.strip()
    if name.upper() in ("UTC", "GMT", "Z"):
        return UTC
    # Names such as EST are in the database too, and would ignore summer time.
    if "/" in name:
        for spelling in (name, name.replace(" ", "_").title()):
            try:
                return ZoneInfo(spelling)
            except (ZoneInfoNotFoundError, ValueError, OSError):
                continue
    raise ValueError(f"{name!r} is not the name of a time zone, such as America/New_York or UTC")


def read_span(text: str) -> timedelta | None:
    """Read `2 days`, `+36h` or `1 day 12 hours`. Return None for anything else."""
    text = text.lower().removeprefix("+").strip()
    if not text or SPAN.sub("", text):
        return None
    seconds = 0.0
    for number, word in SPAN.findall(text):
        unit = next((size for name, size in UNITS.items() if name.startswith(word)), None)
        if unit is None:
            return None
        seconds += float(number.replace(",", ".")) * unit
    return timedelta(seconds=seconds) if seconds < 1e9 else None


def read_time(text: str, zone: tzinfo | None, hour: time | None = None) -> datetime:
    """Read a moment. One that names no zone is in `zone`, and a bare date is at `hour`."""
    text = " ".join(text.split())
    if named := ZONE_NAME.search(text):
        text, zone = text[: named.start()], read_zone(named[1])
    moment, has_time, abbreviation = _parse(text)
    if not has_time:
        if hour is None:
            raise ValueError(f"{text!r} has no time of day: {ISO_FORM}")
        moment = datetime.combine(moment, hour)
    if moment.tzinfo:
        return moment
    if zone is None:
        raise ValueError(f'{text!r} has no time zone. Add one, as in timezone = "Europe/Paris"')
    for fold in (0, 1):
        local = moment.replace(tzinfo=zone, fold=fold)
        if abbreviation in (None, local.tzname()):
            return local
    raise ValueError(
        f"{abbreviation} is not the time of {zone} on that date. Give an offset: -05:00"
    )


def _parse(text: str) -> tuple[datetime, bool, str | None]:
    """Return the moment, whether it has a time of day, and any abbreviation of a zone."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-][\d:]+)?", text):
        try:
            return datetime.fromisoformat(text), True, None
        except ValueError as error:
            raise ValueError(f"{text!r} is not a date: {error}") from error

    from dateutil import parser

    names = []

    def offset_of(name: str | None, seconds: int | None) -> tzinfo | None:
        if seconds is None:
            names.append(name)
        return None if seconds is None else timezone(timedelta(seconds=seconds))

    def parse(default: datetime, dayfirst: bool) -> datetime:
        # dateutil reads UTC+2 as POSIX does, two hours behind.
        signed = re.sub(r"(?:UTC|GMT)\s*(?=[+-]\d)", "", text)
        try:
            return parser.parse(signed, default=default, dayfirst=dayfirst, tzinfos=offset_of)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{text!r} is not a date: {ISO_FORM}") from error

    dotted = re.search(r"\b\d\d?\.\d\d?\.\d{2,4}\b", text) is not None
    year_first = re.match(r"\d{4}", text) is not None
    # A field that the text leaves out comes from the default, and so differs between the two.
    moment = parse(datetime(2000, 1, 1, 0), dayfirst=dotted and not year_first)
    other = parse(datetime(2004, 3, 3, 1), dayfirst=dotted and not year_first)
    if moment.date() != other.date():
        raise ValueError(f"{text!r} is not a whole date: {ISO_FORM}")
    if not (dotted or year_first) and parse(moment, dayfirst=True).date() != moment.date():
        raise ValueError(f"{text!r} could have the day or the month first: {ISO_FORM}")
    return moment, moment.hour == other.hour, next(filter(None, names), None)


def duration(time: timedelta) -> str:
    """A span in words, rounded up to the minute."""
    minutes = -(-time // timedelta(minutes=1))
    parts = ((minutes // 1440, "day"), (minutes // 60 % 24, "hour"), (minutes % 60, "minute"))
    return " ".join(f"{count} {unit}{'s' * (count != 1)}" for count, unit in parts if count)
