"""Opens an output folder of format 1, which kept results but not the work that they are of."""

import csv
import io
import re
from pathlib import Path

from rlgrade.output.attempts import WORK, Attempt, Attempts
from rlgrade.output.files import read_if_there
from rlgrade.output.results import decode_result
from rlgrade.platforms.base import PLAIN, Handin

ABSENT = ("nothing was handed in", "cannot be told from a namesake")


def adopt_results(out: Path) -> tuple[str, str]:
    """Give each result an attempt, so that it stays. Return the seed's name and the layout."""
    grades = {row.get("student", "").lstrip("'"): row for row in _rows(out / "grades.csv")}
    layout = _layout(out)
    attempts = Attempts(out)
    seed_id = ""
    for path in sorted(out.glob("results/*.json")):
        if not (stored := decode_result(path.read_bytes())):
            continue
        result = stored.result
        seed_id = seed_id or result.seed_id
        kept = (out / "private" / path.name).exists() or any((out / WORK / path.stem).glob("*"))
        if result.detail not in ABSENT and not kept:
            row = grades.get(result.student, {})
            late = row.get("late") or ""
            # A file that was added to a download has a name, where the platforms have numbers.
            numbered = layout not in ("Canvas", "Moodle") or result.student.isdigit()
            handin = Handin(
                layout if numbered else PLAIN,
                result.student,
                row.get("name") or "",
                marked_late=late == "yes",
                late_by=late,
            )
            attempts.keep(path.stem, Attempt(handin, 0, has_files=False), {})
    return seed_id, layout if grades else ""


def _layout(out: Path) -> str:
    """Only the report says it."""
    report = read_if_there(out / "report.html").decode(errors="replace")
    named = re.search(r'<p class="soft">\d+ students? from ([\w ]+), out of', report)
    return named[1] if named else PLAIN


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(read_if_there(path).decode("utf-8-sig", "replace"))))
