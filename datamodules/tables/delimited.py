"""Reads a table from a delimited text file."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from datamodules.errors import InputError
from datamodules.files import MAX_LINE_CHARACTERS, read_lines
from datamodules.tables.header import HEADER_WITHIN_LINES, Rows, column_name, filled_rows, find_header

MAX_HEADER_CHARACTERS = 100_000

_SEPARATORS = "\t,;|"
_LONE_QUOTE = re.compile(r'(?<![^\t])"(?=\t|$)')
_QUOTED = re.compile(r'"(?! )((?:[^"]|"")*+)"')  # in tokenised text a quotation mark has a space after it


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
    splits = [(number, _cells(line, separator)) for number, line in enumerate(top, 1) for separator in _SEPARATORS]
    best = find_header(path, splits, columns)
    header_line, separator = splits[best][0], _SEPARATORS[best % len(_SEPARATORS)]
    if len(top[header_line - 1]) > MAX_HEADER_CHARACTERS:
        raise InputError.at(path, header_line, f"the header exceeds {MAX_HEADER_CHARACTERS:,} characters")
    header = [column_name(cell) for cell in splits[best][1]]
    places = [header.index(column) for column in columns if prose]
    body: Iterator[str] = chain(top[header_line:], lines)
    if lone_quotes and separator == "\t":
        body = (_LONE_QUOTE.sub('""""', line) for line in body)
    return header, filled_rows(path, _parse(path, body, separator, header_line, places), header)


def first_rows(path: Path) -> list[list[str]]:
    """The lines among which a header may be, each cut at every separator in turn."""
    return [_cells(line, each) for line in islice(read_lines(path), HEADER_WITHIN_LINES) for each in _SEPARATORS]


def unquoted(cell: str) -> str:
    """Without the quotes that a spreadsheet puts around a cell, for the formats that have no quoting of their own."""
    return found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell)) else cell


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:MAX_HEADER_CHARACTERS]], delimiter=separator, skipinitialspace=True))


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
