"""Reads the cells of an .xlsx file as the text that a person would have typed."""

import warnings
import zipfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import openpyxl

from rlgrade.errors import UserError


def read_tabs(path: Path, max_bytes: int) -> dict[str, list[list[str]]]:
    """Return the rows of each visible tab, by its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise UserError(f"{path} is over {max_bytes >> 20} MB when unpacked")
        # openpyxl warns of every style and extension that it does not know.
        with warnings.catch_warnings(action="ignore"):
            values, typed = (_cells(path, computed) for computed in (True, False))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise UserError(f"{path} is not an .xlsx file, or has a password: {error}") from error
    tabs: dict[str, list[list[str]]] = {}
    for name, rows in values.items():
        for row, typed_row in zip(rows, typed[name], strict=True):
            for cell, source in zip(row, typed_row, strict=True):
                if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                    raise UserError(
                        f"{path}: the formula in {source.coordinate} has not been worked out. "
                        "Open the file in a spreadsheet, and save it."
                    )
            tabs.setdefault(name, []).append(_without_trailing_blanks(list(map(_text, row))))
    return tabs


def _cells(path: Path, computed: bool) -> dict[str, list[Any]]:
    with path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=computed)
        tabs: list[Any] = [tab for tab in book.worksheets if tab.sheet_state == "visible"]
        for tab in tabs:
            # Some programs state a size of one cell, and others of the whole grid.
            tab.reset_dimensions()
        return {tab.title: list(tab.iter_rows()) for tab in tabs}


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case datetime() as moment:
            has_time = "h" in cell.number_format.lower() or moment.hour or moment.minute
            return moment.isoformat(" ", "seconds") if has_time else moment.date().isoformat()
        case timedelta() as span:
            return f"{span / timedelta(minutes=1):g} minutes"
        case int(number) | float(number) if "%" in cell.number_format:
            return f"{number * 100:g}%"
        case float(number):
            return f"{number:.15g}"
    return str(cell.value).strip()


def _without_trailing_blanks(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells
