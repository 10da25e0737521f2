"""Reads a table from a delimited text file or a workbook, however a spreadsheet or a person saved it."""

import csv
import logging
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

from datamodules.errors import InputError
from datamodules.files import MAX_LINE_CHARACTERS, read_lines
from datamodules.workbooks import read_workbook

log = logging.getLogger(__name__)

_SEPARATORS = "\t,;|"
_HEADER_WITHIN_LINES = 50

Rows = Iterator[tuple[int, list[str]]]  # each row's line number and cells


def read_columns(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yields each row's line number and its cells under two or more `columns`."""
    header, rows = read_delimited(path, columns)
    places = [header.index(column) for column in columns]
    pick, needed = itemgetter(*places), max(places) + 1
    for line, row in rows:
        if len(row) < needed:
            raise _misfit(path, line, row, header)
        yield line, pick(row)


def read_delimited(path: Path, columns: Sequence[str], *, prose: bool = False) -> tuple[list[str], Rows]:
    """The names of all columns, and the rows, which may lack cells at their end.

    The header is the first line that names all of `columns`, in any case; it also settles the separator. Lines above
    it and empty rows are passed over. With `prose`, a cell of those columns that seems to span rows is refused.
    """
    lines = read_lines(path)
    top = list(islice(lines, _HEADER_WITHIN_LINES))
    if not any(line.strip() for line in top):
        raise InputError.at(path, 1, "the file is empty")
    splits = [
        (number, line[:100_000].split(separator)) for number, line in enumerate(top, 1) for separator in _SEPARATORS
    ]
    best = _find_header(path, splits, columns)
    header_line, separator = splits[best][0], _SEPARATORS[best % len(_SEPARATORS)]
    cells = next(
        csv.reader([top[header_line - 1]], delimiter=separator, skipinitialspace=True)
    )  # another name may hold the separator
    header = [column_name(cell) for cell in cells]
    places = [header.index(column) for column in columns if prose]
    return header, _filled(path, _parse(path, chain(top[header_line:], lines), separator, header_line, places), header)


def read_sheets(path: Path, columns: Sequence[str]) -> dict[str, tuple[list[str], Rows]]:
    """What `read_delimited` gives, for each sheet of an .xlsx workbook whose header names all of `columns`."""
    found, errors = {}, []
    for name, rows in read_workbook(path).items():
        try:
            best = _find_header(f"{path}, sheet {name}", rows[:_HEADER_WITHIN_LINES], columns)
        except InputError as error:
            if any({*columns} <= {*map(column_name, row)} for _, row in rows[:_HEADER_WITHIN_LINES]):
                raise
            errors.append(error)
        else:
            header = [column_name(cell) for cell in rows[best][1]]
            found[name] = header, _filled(f"{path}, sheet {name}", iter(rows[best + 1 :]), header)
    if not found:
        raise errors[0] if errors else InputError(f"{path}: the workbook is empty")
    for passed_over in errors:
        log.warning(f"{passed_over}, so that sheet is passed over")
    return found


def column_name(cell: str) -> str:
    """A name in lower case, with underscores for spaces and hyphens."""
    return re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip().lower())


def _find_header(path: str | Path, rows: list[tuple[int, list[str]]], columns: Sequence[str]) -> int:
    names = [[column_name(cell) for cell in row] for _, row in rows]
    best = max(range(len(rows)), key=lambda index: len({*columns} & {*names[index]}))
    if missing := [column for column in columns if column not in names[best]]:
        raise InputError.at(path, rows[best][0], f"the header has no column {', '.join(missing)}")
    if repeated := [column for column in columns if names[best].count(column) > 1]:
        raise InputError.at(path, rows[best][0], f"the header names the column {repeated[0]} twice")
    return best


def _parse(path: Path, lines: Iterator[str], separator: str, lines_before: int, places: list[int]) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    rows, line = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True), lines_before + 1
    try:
        for row in rows:
            after = lines_before + rows.line_num + 1
            if after > line + 1 and any(
                "\n" in c and separator in c for place in places for c in row[place : place + 1]
            ):
                raise csv.Error("a quote opens here and closes rows later")
            yield line, row
            line = after
    except csv.Error as error:
        advice = 'a cell that holds a " must be put in quotes, with its own quotes doubled'
        raise InputError.at(path, line, f"{error}; {advice}") from None


def _filled(path: str | Path, rows: Rows, header: list[str]) -> Rows:
    width = len(header)
    for line, row in rows:
        if (row and row[0].strip()) or any(cell.strip() for cell in row):
            if len(row) > width and "".join(row[width:]).strip():
                raise _misfit(path, line, row, header)
            yield line, row


def _misfit(path: str | Path, line: int, row: list[str], header: list[str]) -> InputError:
    return InputError.at(path, line, f"the row has {len(row)} cells, but the header has {len(header)}")
