"""Reads a table with named columns from a delimited file or a workbook, as its name says."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from datamodules.errors import InputError
from datamodules.tables.delimited import first_rows, read_delimited
from datamodules.tables.header import Rows, misfit
from datamodules.tables.workbooks import read_sheets, sheet_tops

Table = tuple[list[str], Rows]  # the names of all columns, and the rows, which may lack cells at their end


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def possible_headers(path: Path) -> list[list[str]]:
    """The first rows' cells, for a reader that takes several names for a column, or no header."""
    return sheet_tops(path) if is_workbook(path) else first_rows(path)


def read_tables(path: Path, columns: Sequence[str], *, prose: bool = False, lone_quotes: bool = False) -> list[Table]:
    """The file's one table, or each sheet whose header names all of `columns`. See `read_delimited`."""
    if is_workbook(path):
        return list(read_sheets(path, columns).values())
    return [read_delimited(path, columns, prose=prose, lone_quotes=lone_quotes)]


def read_table(path: Path, columns: Sequence[str]) -> Table:
    table, *others = read_tables(path, columns)
    if others:
        raise InputError(f"{path}: several sheets have the columns {', '.join(columns)}; hide all but one")
    return table


def read_columns(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yields each row's line number and its cells under two or more `columns`."""
    header, rows = read_table(path, columns)
    places = [header.index(column) for column in columns]
    pick, needed = itemgetter(*places), max(places) + 1
    for line, row in rows:
        if len(row) < needed:
            raise misfit(path, line, row, header)
        yield line, pick(row)
