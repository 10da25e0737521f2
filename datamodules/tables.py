"""Reads named columns from a delimited text file, however a spreadsheet or a person saved it."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

from datamodules.errors import InputError
from datamodules.files import read_lines

_SEPARATORS = "\t,;|"
_HEADER_WITHIN_LINES = 50


def read_columns(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yields each row's line number and its cells under two or more `columns`.

    The header is the first line that names them all, in any case; it also settles the separator. Lines above
    it and empty rows are passed over.
    """
    lines = read_lines(path)
    top = list(islice(lines, _HEADER_WITHIN_LINES))
    header_line, separator, header = _find_header(path, top, columns)
    places = [header.index(column) for column in columns]
    pick, width = itemgetter(*places), len(header)
    rows = csv.reader(chain(top[header_line:], lines), delimiter=separator, strict=True)
    line = header_line + 1
    try:
        for row in rows:
            if (row and row[0].strip()) or any(cell.strip() for cell in row):
                if len(row) != width and (len(row) <= max(places) or "".join(row[width:]).strip()):
                    raise InputError.at(path, line, f"the row has {len(row)} cells, but the header has {width}")
                yield line, pick(row)
            line = header_line + rows.line_num + 1
    except csv.Error as error:
        advice = 'a cell that holds a " must be put in quotes, with its own quotes doubled'
        raise InputError.at(path, line, f"{error}; {advice}") from None


def _find_header(path: Path, lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    if not any(line.strip() for line in lines):
        raise InputError.at(path, 1, "the file is empty")
    candidates = [
        (number, separator, [_column_name(cell) for cell in line[:100_000].split(separator)])
        for number, line in enumerate(lines, 1)
        for separator in _SEPARATORS
    ]
    number, separator, header = max(candidates, key=lambda candidate: len({*columns} & {*candidate[2]}))
    if missing := [column for column in columns if column not in header]:
        raise InputError.at(path, number, f"the header has no column {', '.join(missing)}")
    if repeated := [column for column in columns if header.count(column) > 1]:
        raise InputError.at(path, number, f"the header names the column {repeated[0]} twice")
    cells = next(csv.reader([lines[number - 1]], delimiter=separator))  # another name may hold the separator
    return number, separator, [_column_name(cell) for cell in cells]


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip().lower())
