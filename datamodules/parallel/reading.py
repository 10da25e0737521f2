"""Reads two files of tokenised text in which line n belongs with line n."""

import html
from pathlib import Path

import numpy as np

from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.sequences import MAX_WORDS, Sequences, TypeTable

_ENTITIES = ("&apos;", "&quot;", "&lt;", "&gt;", "&#91;", "&#93;", "&#124;", "&amp;")  # undone in this order


def read_pair(source: Path, target: Path, table: TypeTable) -> tuple[Sequences, Sequences]:
    """Lines that are empty on both sides, or at a file's end, are passed over."""
    sides = []
    for file in (source, target):
        lines = table.split([*(" ".join(line.split()) for line in read_lines(file)), ""])
        if lines.lengths.max() > MAX_WORDS:
            raise InputError.at(file, int(lines.lengths.argmax()) + 1, f"the line has more than {MAX_WORDS} words")
        if not len(lines.values):
            raise InputError.at(file, 1, "the file is empty")
        sides.append(lines.take(np.arange(np.flatnonzero(lines.lengths)[-1] + 1)))
    first, second = sides
    if len(first) != len(second):
        raise InputError(f"{source} has {len(first):,} lines, but {target} has {len(second):,}")
    if len(lone := np.flatnonzero((first.lengths == 0) != (second.lengths == 0))):
        empty = source if second.lengths[lone[0]] else target
        raise InputError.at(empty, int(lone[0]) + 1, "the line is empty, but its counterpart is not")
    return first.take(filled := np.flatnonzero(first.lengths)), second.take(filled)


def unescape(word: str) -> str:
    """Undoes Moses's escapes."""
    for entity in _ENTITIES if "&" in word else ():
        word = word.replace(entity, html.unescape(entity))
    return word
