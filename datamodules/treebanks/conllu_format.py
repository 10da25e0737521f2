"""Reads CoNLL-U, and CoNLL-U Plus with its own columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_dict_value, parse_id_value

from datamodules.errors import InputError
from datamodules.sequences import MAX_WORDS
from datamodules.tables.delimited import unquoted
from datamodules.treebanks.annotated import Annotated

MAX_FEATURES = 1000  # distinct keys of FEATS, or of MISC, in one sentence

_COMMENT = re.compile(r"#\s*(sent_id|global\.columns)\s*=\s*(.*)", re.IGNORECASE)
_NO_LABELS = ("id", "form", "head", "deps", "lemma")


def read_conllu(path: Path, lines: Iterable[str]) -> Iterator[Annotated]:
    """The sentences' words, which are the lines with a whole number as ID: no multiword token, no empty node.

    A sentence starts where the IDs start again, so a lost or an added empty line changes nothing.
    """
    fields: Sequence[str] = DEFAULT_FIELDS
    rows: list[list[str]] = []
    start, identifier, announced = 0, "", ""
    for number, line in enumerate(_plain_lines(lines), 1):
        if comment := _COMMENT.match(line):
            if comment[1].lower() == "sent_id":
                announced = comment[2]
            elif rows and comment[2].lower().split() != fields:
                raise InputError.at(path, number, "global.columns belongs above the first sentence")
            elif not {"id", "form"} <= {*(fields := comment[2].lower().split())}:
                raise InputError.at(path, number, "global.columns must name ID and FORM")
        if not line or line.startswith("#"):
            continue
        cells = [cell.strip() for cell in line.split("\t" if "\t" in line else None)]
        word = _word_number(path, number, cells, fields)
        if word == 1:
            if rows:
                yield _sentence(path, start, identifier, fields, rows)
            rows, start, identifier, announced = [], number, announced, ""
        if word is not None:
            if word != len(rows) + 1:
                raise InputError.at(path, number, f"the word has the ID {word}, but {len(rows) + 1} comes next")
            if word > MAX_WORDS:
                raise InputError.at(path, start, f"the sentence has more than {MAX_WORDS:,} words")
            rows.append(cells)
    if rows:
        yield _sentence(path, start, identifier, fields, rows)


def _plain_lines(lines: Iterable[str]) -> Iterator[str]:
    """A spreadsheet pads comments with tabs. In such a file, quotes around a cell are the spreadsheet's too."""
    is_padded = False
    for line in lines:
        is_padded = is_padded or line.endswith("\t\t\t\n")
        yield "\t".join(map(unquoted, line.strip().split("\t"))) if is_padded else line.strip()


def _word_number(path: Path, line: int, cells: list[str], fields: Sequence[str]) -> int | None:
    if len(cells) != len(fields):
        cause = f"the line has {len(cells)} columns between tabs, not {len(fields)}; a comment must start with #"
        raise InputError.at(path, line, cause)
    try:
        number = parse_id_value(text := cells[fields.index("id")])
    except ParseException, ValueError:
        number = None
    if number is None:
        raise InputError.at(path, line, f"{text[:20]!r} is no ID, such as 7, 7-8 or 7.1")
    return number if isinstance(number, int) else None


def _sentence(path: Path, line: int, identifier: str, fields: Sequence[str], rows: list[list[str]]) -> Annotated:
    columns = dict(zip(fields, zip(*rows, strict=True), strict=True))
    labels: dict[str, Sequence[str | None]] = {}
    for name, cells in columns.items():
        if name in ("feats", "misc"):
            if len({key for cell in cells for key in _features(cell)}) > MAX_FEATURES:
                raise InputError.at(path, line, f"the sentence has more than {MAX_FEATURES:,} keys in {name.upper()}")
            labels |= feature_columns(name, cells)
        elif name not in _NO_LABELS:
            labels[name] = [None if cell in ("", "_") else cell for cell in cells]
    return Annotated(path, line, identifier, columns["form"], labels).with_heads(columns.get("head", ()))


def feature_columns(field: str, cells: Sequence[str]) -> dict[str, Sequence[str | None]]:
    """One column, such as feats.Number, for each key in cells like Number=Sing|Person=3."""
    columns = defaultdict[str, list[str | None]](lambda: [None] * len(cells))
    for place, cell in enumerate(cells):
        for key, value in _features(cell).items():
            columns[f"{field}.{key}"][place] = value or None
    return dict(columns)


@lru_cache(maxsize=4096)
def _features(cell: str) -> dict[str, str | None]:
    return parse_dict_value(cell) or {}
