"""Writes a sheet in which every name stays text."""

import csv
import io
from collections.abc import Iterable, Sequence


def points(value: float | None) -> str:
    """A score as people write it, and nothing for no score."""
    return "" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")


def csv_bytes(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell != "-" and cell.lstrip().startswith(tuple("=+-@")) else cell
