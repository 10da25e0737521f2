"""Reads a table from a delimited text file."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

from datamodules.errors import InputError
from datamodules.files import MAX_LINE_CHARACTERS, read_lines
from datamodules.tables.header import HEADER_WITHIN_LINES, Rows, column_name, filled_rows, find_header, misfit

_SEPARATORS = "\t,;|"
_LONE_QUOTE = re.compile(r'(?<![^\t])"(?=\t|$)')


def read_columns(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yields each row's line number and its cells under two or more `columns`."""
    header, rows = read_delimited(path, columns)
    places = [header.index(column) for column in columns]
    pick, needed = itemgetter(*places), max(places) + 1
    for line, row in rows:
        if len(row) < needed:
            raise misfit(path, line, row, header)
        yield line, pick(row)


def read_delimited(
    path: Path, columns: Sequence[str], *, prose: bool = False, lone_quotes: bool = False
) -> tuple[list[str], Rows]:
    """The names of all columns, and the rows, which may lack cells at their end.

    The header is the first line that names all of `columns`, in any case; it also settles the separator. Lines above
    it and empty rows are passed over. With `prose`, a cell of those columns that seems to span rows is refused.
    With `lone_quotes`, a " alone between tabs is that character, and opens nothing.
    """
    lines = read_lines(path)
    top = list(islice(lines, HEADER_WITHIN_LINES))
    if not any(line.strip() for line in top):
        raise InputError.at(path, 1, "the file is empty")
    splits = [
        (number, line[:100_000].split(separator)) for number, line in enumerate(top, 1) for separator in _SEPARATORS
    ]
    best = find_header(path, splits, columns)
    header_line, separator = splits[best][0], _SEPARATORS[best % len(_SEPARATORS)]
    cells = next(
        csv.reader([top[header_line - 1]], delimiter=separator, skipinitialspace=True)
    )  # another name may hold the separator
    header = [column_name(cell) for cell in cells]
    places = [header.index(column) for column in columns if prose]
    body: Iterator[str] = chain(top[header_line:], lines)
    if lone_quotes and separator == "\t":
        body = (_LONE_QUOTE.sub('""""', line) for line in body)
    return header, filled_rows(path, _parse(path, body, separator, header_line, places), header)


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
