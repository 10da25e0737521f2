"""Reads tables from an .xlsx workbook."""

import logging
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy import openpyxl
lazy from openpyxl.utils import range_boundaries
lazy from openpyxl.utils.escape import unescape

from datamodules.archives import open_zip
from datamodules.errors import InputError
from datamodules.tables.header import HEADER_WITHIN_LINES, Rows, column_name, filled_rows, find_header

log = logging.getLogger(__name__)

# A few bytes can stand for a cell far out, or for a long text once more, so what is read has limits of its own.
MAX_ROWS = 1_048_576  # in a sheet, as in Excel
MAX_CELLS = 20_000_000  # with the empty ones before a row's last
MAX_CHARACTERS = 500_000_000

# openpyxl's streaming reader tells of neither merged cells nor formulas without a stored value.
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')

SheetRows = list[tuple[int, list[str]]]  # each row's number and cells


def read_sheets(path: Path, columns: Sequence[str]) -> dict[str, tuple[list[str], Rows]]:
    """What `read_delimited` gives, for each sheet of an .xlsx workbook whose header names all of `columns`."""
    found, errors = {}, []
    for name, rows in _read_workbook(path).items():
        try:
            best = find_header(f"{path}, sheet {name}", rows[:HEADER_WITHIN_LINES], columns)
        except InputError as error:
            if any({*columns} <= {*map(column_name, row)} for _, row in rows[:HEADER_WITHIN_LINES]):
                raise
            errors.append(error)
        else:
            header = [column_name(cell) for cell in rows[best][1]]
            found[name] = header, filled_rows(f"{path}, sheet {name}", iter(rows[best + 1 :]), header)
    if not found:
        raise errors[0] if errors else InputError(f"{path}: the workbook is empty")
    for passed_over in errors:
        log.warning(f"{passed_over}, so that sheet is passed over")
    return found


def sheet_tops(path: Path) -> list[list[str]]:
    """The rows of all sheets among which a header may be."""
    return [row for rows in _read_workbook(path).values() for _, row in rows[:HEADER_WITHIN_LINES]]


class _Allowance:
    """Counts what has been read of one workbook."""

    def __init__(self, path: Path) -> None:
        self.path, self.cells, self.characters = path, 0, 0

    def spend(self, cells: int, characters: int) -> None:
        self.cells, self.characters = self.cells + cells, self.characters + characters
        if self.cells > MAX_CELLS or self.characters > MAX_CHARACTERS:
            limits = f"{MAX_CELLS:,} cells and {MAX_CHARACTERS:,} characters"
            raise InputError(f"{self.path}: a workbook may have {limits}; save the table as CSV")


def _read_workbook(path: Path) -> dict[str, SheetRows]:
    """The rows that hold anything, by visible sheet. A formula counts by its stored value."""
    try:
        with open_zip(path), path.open("rb") as file:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            allowance = _Allowance(path)
            return {sheet.title: rows for sheet in sheets if (rows := _rows(path, sheet, allowance))}
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can raise nearly anything
        raise InputError(f"{path}: this is no .xlsx workbook, or it is damaged ({error})") from None


def _rows(path: Path, sheet: Any, allowance: _Allowance) -> SheetRows:
    if sheet.sheet_state != "visible":
        log.warning(f"{path}: the hidden sheet {sheet.title} is passed over")
        return []
    with sheet._get_source() as source:
        xml = source.read()
    if formula := _UNCOMPUTED.search(xml):
        place = f"{path}, sheet {sheet.title}, cell {formula[1].decode()}"
        raise InputError(f"{place}: the formula has no stored value; open and save the file in a spreadsheet program")
    sheet.reset_dimensions()  # the stated ones may be wrong
    rows = []
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if line > MAX_ROWS:
            raise InputError(f"{path}, sheet {sheet.title}: a sheet may have {MAX_ROWS:,} rows")
        cells = _text(row)
        allowance.spend(len(row), sum(map(len, cells)))
        if cells:
            rows.append((line, cells))
    _fill_merged(rows, _MERGED.findall(xml), allowance)
    return rows


def _fill_merged(rows: SheetRows, ranges: list[bytes], allowance: _Allowance) -> None:
    """A cell that is merged downwards holds for each of its rows."""
    lines, by_line = [line for line, _ in rows], dict(rows)
    for merged in ranges:
        column, top, _, bottom = range_boundaries(merged.decode())
        if value := by_line.get(top, [])[column - 1 : column]:
            for _, cells in rows[bisect_right(lines, top) : bisect_right(lines, bottom)]:
                allowance.spend(max(1, column - len(cells)), len(value[0]))
                cells += [""] * (column - len(cells))
                cells[column - 1] = value[0]


def _text(row: Sequence[object]) -> list[str]:
    last = max((place for place, cell in enumerate(row) if cell is not None), default=-1)
    return ["" if cell is None else _plain(str(cell)) for cell in row[: last + 1]]


def _plain(text: str) -> str:
    """With accents composed, and without Excel's escapes, such as _x000D_ for a pasted line end."""
    if "_x" in text:  # the escapes are UTF-16, in which a character may take two
        text = unescape(text).encode("utf-16", "surrogatepass").decode("utf-16")
    return unicodedata.normalize("NFC", text)
