"""For platforms that say whose a file is in its name."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Sequence

from rlgrade.intake.entries import Entry
from rlgrade.intake.unpack import could_hold_code

Matched = tuple[re.Match[str], Entry]


def by_group(
    entries: Sequence[Entry], pattern: re.Pattern[str], *groups: str
) -> tuple[list[list[Matched]], list[Entry]]:
    """The entries whose names match, gathered by what these groups matched, and the others."""
    gathered = defaultdict(list)
    others = []
    for entry in entries:
        if match := pattern.fullmatch(entry.name):
            gathered[match.group(*groups)].append((match, entry))
        else:
            others.append(entry)
    return list(gathered.values()), others


def unprefixed(match: re.Match[str], entry: Entry) -> Entry:
    """The entry under the name that the student gave it, by which their code imports it."""
    return dataclasses.replace(entry, name=match["file"] or entry.name)


def latest(timed: Sequence[tuple[str, Entry]]) -> tuple[str, list[Entry], tuple[str, ...]]:
    """Return the time and the entries of the last attempt with code, and the earlier paths.

    What came after it, such as a forgotten answers.md, is part of it, and sets its time.
    """
    start = max((time for time, entry in timed if could_hold_code(entry)), default="")
    kept = [entry for time, entry in sorted(timed, key=lambda pair: pair[0]) if time >= start]
    earlier = tuple(entry.path for time, entry in timed if time < start)
    return max(time for time, _ in timed), kept, earlier
