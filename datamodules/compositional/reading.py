"""Reads pairs: a table with the columns source and target, two columns without a header, or SCAN's lines."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from datamodules.compositional.examples import MAX_EXAMPLES, Example
from datamodules.compositional.scan import with_trees
from datamodules.compositional.trees import bracketed_tree
from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.sequences import MAX_WORDS
from datamodules.tables.delimited import read_delimited
from datamodules.tables.header import HEADER_WITHIN_LINES, column_name, unguarded
from datamodules.tables.workbooks import read_sheets

_SIDES = ("source", "target")
_HEADERS = (_SIDES, ("input", "output"), ("src", "tgt"))
_SCAN_LINE = re.compile(r"IN: (.*) OUT: (.*)")


def read_examples(path: Path) -> list[Example]:
    """In the file's order, with any repeats."""
    examples: list[Example] = []
    for line, cells in islice(_records(path), MAX_EXAMPLES + 1):
        source, target = (" ".join(cells.get(side, "").split()) for side in _SIDES)
        if not source or not target or max(source.count(" "), target.count(" ")) >= MAX_WORDS:
            raise InputError.at(path, line, f"a source and a target each need from 1 to {MAX_WORDS:,} tokens")
        try:
            tree = bracketed_tree(text) if (text := cells.get("tree", "").strip()) else None
        except InputError as error:
            raise InputError.at(path, line, str(error)) from None
        if examples and (tree is None) != (examples[0].tree is None):
            raise InputError.at(path, line, "either every row has a tree, or none does")
        examples.append(Example(source, target, tree, cells.get("case", "").strip()))
    if not 0 < len(examples) <= MAX_EXAMPLES:
        raise InputError(f"{path}: a file needs from 1 to {MAX_EXAMPLES:,} pairs")
    return examples if examples[0].tree else with_trees(examples)


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    if path.suffix.lower() == ".xlsx":
        sides, tables = _SIDES, list(read_sheets(path, _SIDES).values())
    else:
        top = [
            {*map(column_name, re.split(r"[\t,;|]", line[:100_000]))}
            for line in islice(read_lines(path), HEADER_WITHIN_LINES)
        ]
        if not (named := [pair for pair in _HEADERS if any({*pair} <= cells for cells in top)]):
            yield from _without_header(path)
            return
        sides, tables = named[0], [read_delimited(path, named[0], prose=True)]
    for header, rows in tables:
        names = [dict(zip(sides, _SIDES, strict=True)).get(name, name) for name in header]
        for line, row in rows:
            if [*map(column_name, row)] != header:  # a header, repeated
                yield line, dict(zip(names, map(unguarded, row), strict=False))


def _without_header(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """A third column is the case, as in COGS."""
    for line, text in enumerate(read_lines(path), 1):
        if text.strip():
            cells = found.groups() if (found := _SCAN_LINE.fullmatch(text.strip())) else text.rstrip().split("\t")
            if len(cells) not in (2, 3):
                advice = "give the file a header with source and target, or put one tab between the two"
                raise InputError.at(path, line, f"the row has {len(cells)} tab-separated cells; {advice}")
            yield line, dict(zip((*_SIDES, "case"), cells, strict=False))
