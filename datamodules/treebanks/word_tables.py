"""Reads a user's own labels from a table with one word to a row."""

from collections.abc import Iterator
from pathlib import Path

from datamodules.errors import InputError
from datamodules.tables.delimited import read_delimited
from datamodules.tables.header import Rows
from datamodules.tables.workbooks import read_sheets
from datamodules.treebanks.annotated import Annotated

_NEEDED = ("sentence", "word")
_NO_LABEL = ("", "_", "NA", "NaN", "nan", "#N/A")  # as R, pandas and spreadsheets write it
_SPELLINGS = {"great_grandparent": "great-grandparent"}


def read_word_table(path: Path) -> Iterator[Annotated]:
    """`sentence` names each word's sentence, or is empty after its first word. `head` gives arcs; the rest, labels."""
    is_workbook = path.suffix.lower() == ".xlsx"
    for header, rows in (
        read_sheets(path, _NEEDED).values()
        if is_workbook
        else [read_delimited(path, _NEEDED, prose=True, lone_quotes=True)]
    ):
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise InputError(f"{path}: the header names the column {repeated[0]} twice")
        for line, identifier, own in _sentences(path, header, rows):
            columns = {_SPELLINGS.get(name, name): cells for name, *cells in zip(header, *own, strict=True) if name}
            words, heads, _ = columns.pop("word"), columns.pop("head", []), columns.pop("sentence")
            labels = {name: [None if cell in _NO_LABEL else cell for cell in cells] for name, cells in columns.items()}
            yield Annotated(path, line, identifier, words, {**labels}).with_heads(
                ["" if cell in _NO_LABEL else cell.removesuffix(".0") for cell in heads]
            )


def _sentences(path: Path, header: list[str], rows: Rows) -> Iterator[tuple[int, str, list[list[str]]]]:
    place, starts, identifier, own = header.index("sentence"), dict[str, int](), "", list[list[str]]()
    for line, row in rows:
        cells = [cell.strip() for cell in row[: len(header)]] + [""] * (len(header) - len(row))
        if cells[place] not in ("", identifier):
            if own:
                yield starts[identifier], identifier, own
            identifier, own = cells[place], []
            if starts.setdefault(identifier, line) != line:
                cause = f"the sentence {identifier[:40]} began at line {starts[identifier]}, and others came between"
                raise InputError.at(path, line, cause)
        if not identifier:
            raise InputError.at(path, line, "the first word has no sentence")
        own.append(cells)
    if own:
        yield starts[identifier], identifier, own
