"""Reads a user's own labels from a table with one word to a row."""

from collections.abc import Iterator
from pathlib import Path

from datamodules.errors import InputError
from datamodules.sequences import MAX_WORDS
from datamodules.tables.header import Rows, require_distinct
from datamodules.tables.reading import read_tables
from datamodules.treebanks.annotated import Annotated

_NEEDED = ("sentence", "word")
_NO_LABEL = ("", "_", "NA", "NaN", "nan", "#N/A")  # as R, pandas and spreadsheets write it
_SPELLINGS = {"great_grandparent": "great-grandparent"}


def read_word_table(path: Path) -> Iterator[Annotated]:
    """`sentence` names each word's sentence, or is empty after its first word. `head` gives arcs; the rest, labels."""
    for header, rows in read_tables(path, _NEEDED, prose=True, lone_quotes=True):
        require_distinct(path, header)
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
        if len(own) == MAX_WORDS:
            raise InputError.at(path, starts[identifier], f"the sentence has more than {MAX_WORDS:,} words")
        own.append(cells)
    if own:
        yield starts[identifier], identifier, own
