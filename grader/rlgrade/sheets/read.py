"""Reads a sheet, CSV or .xlsx, as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rlgrade.errors import UserError

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 20
FOOTERS = ("total", "totals", "average")
MAX_BYTES = 50 * 2**20
OTHER_FORMATS = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers")

# The place of a row that is not empty, and its cells.
Record = tuple[str, list[str]]


@dataclass(frozen=True)
class Row:
    # The file and the line, for a message.
    place: str
    # By the `plain` form of each heading.
    cells: Mapping[str, str]

    def first(self, *columns: str) -> str:
        return next((cell for column in columns if (cell := self.cells.get(column))), "")


@dataclass(frozen=True)
class Sheet:
    # As written, by their `plain` form.
    headings: Mapping[str, str]
    rows: tuple[Row, ...]


def plain(text: str) -> str:
    """The letters and digits alone, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def read_utf8(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        kind = "'CSV UTF-8' or .xlsx" if path.suffix != ".toml" else "UTF-8"
        raise UserError(f"{path} is not UTF-8 text. Save it as {kind}.") from error


def read_sheet(path: Path, known: Callable[[str], bool], needs: str) -> Sheet:
    """The header is the row with most `known` headings. `needs` says what it must hold."""
    if path.suffix.lower() in OTHER_FORMATS:
        raise UserError(f"{path} cannot be read. Save it as .xlsx or 'CSV UTF-8'.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES >> 20} MB")
    read = _workbook_records if path.suffix.lower() == ".xlsx" else _csv_records
    found = read(path, lambda cells: sum(known(plain(cell)) for cell in cells))
    if not found:
        raise UserError(f"{path} has no header row with {needs}")
    (_, header), *records = found
    columns = [plain(cell) or f"column{index + 1}" for index, cell in enumerate(header)]
    for column, heading in zip(columns, header, strict=True):
        if known(column) and columns.count(column) > 1:
            raise UserError(f"{path} has two columns called {heading}")
    if records and plain(next(filter(None, records[-1][1]))) in FOOTERS:
        records.pop()
    # Some programs end every row but the header with a delimiter.
    width = max(len(header), min((len(cells) for _, cells in records), default=0))
    rows = []
    for place, cells in records:
        if len(cells) > width or any(cells[len(header) :]):
            raise UserError(
                f"{place} has {len(cells)} cells, and the header has {len(header)}. "
                "Name each column, and in a CSV file put quotes around a cell with the separator."
            )
        if cells != header:
            rows.append(Row(place, dict(zip(columns, cells, strict=False))))
    headings = {column: heading or column for column, heading in zip(columns, header, strict=True)}
    return Sheet(headings, tuple(rows))


def _workbook_records(path: Path, fit: Callable[[list[str]], int]) -> list[Record]:
    """The records from the header on, of the one tab that has a header."""
    from rlgrade.sheets.workbook import read_tabs

    tables = {}
    for tab, rows in read_tabs(path, MAX_BYTES).items():
        records = [
            (f"{path}, row {number}", [_unguarded(cell) for cell in cells])
            for number, cells in enumerate(rows, 1)
            if any(cells)
        ]
        fits = [fit(cells) for _, cells in records[:MAX_TITLE_ROWS]]
        if any(fits):
            tables[tab] = records[fits.index(max(fits)) :]
    if len(tables) > 1:
        raise UserError(f"{path} lists students on the tabs {' and '.join(tables)}. Keep one.")
    return next(iter(tables.values()), [])


def _csv_records(path: Path, fit: Callable[[list[str]], int]) -> list[Record]:
    """The records from the header on."""
    lines = io.StringIO(read_utf8(path)).readlines()
    candidates = [
        (fit(cells), len(cells), -start, delimiter)
        for start, line in enumerate(lines[:MAX_TITLE_ROWS])
        for delimiter in DELIMITERS
        for cells in [line.split(delimiter)]
    ]
    count, _, start, delimiter = max(candidates, default=(0, 0, 0, ""))
    return _split(path, lines, -start, delimiter) if count else []


def _split(path: Path, lines: list[str], start: int, delimiter: str) -> list[Record]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    records = []
    line = start + 1
    try:
        for cells in reader:
            if any(cleaned := [_unguarded(cell.strip()) for cell in cells]):
                records.append((f"{path}, line {line}", cleaned))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: its quotes do not pair up ({error})") from error
    return records


def _unguarded(cell: str) -> str:
    """Undo the ways to make a spreadsheet take a cell as text: '=x, '007 and ="007"."""
    if quoted := re.fullmatch(r'="(.*)"', cell):
        return quoted[1]
    return re.sub(r"^'(?=[-=+@\d])", "", cell)


def read_number(text: str) -> float | None:
    """Read `3.5` or `3,5`. Return None for anything else."""
    if re.fullmatch(r"\+?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]\d\d?)?", text):
        return float(text.replace(",", "."))
    return None
