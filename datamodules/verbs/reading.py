"""Reads a verb list: a table with a header, UniMorph's three columns, or Kirov & Cotterell's five or six."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.tables.header import HEADER_WITHIN_LINES, Rows, column_name
from datamodules.tables.reading import is_workbook, possible_headers, read_tables
from datamodules.verbs.alphabets import Alphabet, Form, commonest_alphabet, script_of, symbols
from datamodules.verbs.forms import PAST

MAX_ROWS = 2_000_000

_STEMS = ("stem", "lemma", "infinitive", "base", "base_form", "verb", "word", "present", "present_tense", "lemma_orth")
_PASTS = ("past", "past_tense", "simple_past", "past_simple", "preterite", "form", "past_orth")
_NAMES = {
    "stem": _STEMS,
    "form": _PASTS,
    "stem_ipa": tuple(f"{name}_{kind}" for name in _STEMS for kind in ("ipa", "phonemes")),
    "form_ipa": tuple(f"{name}_{kind}" for name in _PASTS for kind in ("ipa", "phonemes")),
    "frequency": ("frequency", "freq", "count", "celex_freq"),
    "regular": ("regular", "regularity", "past_type2"),
    "tag": ("tag", "tags", "features"),
}
_HEADERLESS = {
    2: ("stem", "form"),
    3: ("stem", "form", "tag"),
    5: ("stem", "form", "stem_celex", "form_celex", "regular"),
    6: ("stem", "form", "tag", "stem_celex", "form_celex", "regular"),
}
_REGULAR = {"": None, "unknown": None} | dict.fromkeys(["regular", "reg", "yes", "true", "1"], True)
_REGULAR |= dict.fromkeys(["irregular", "irreg", "no", "false", "0"], False)
_TAGS = {
    "V;PST": PAST,
    "V;V.PTCP;PST": "participle",
    "V;V.PTCP;PRS": "gerund",
    "V;3;SG;PRS": "singular",
    "V;NFIN": "plain",
}
_TAG_SETS = {frozenset(tag.split(";")) - {"V"}: name for tag, name in _TAGS.items()}

Record = tuple[int, dict[str, str]]


class Entry(NamedTuple):
    """A row. It has its `spelling` or its `phonemes` or both, each as the stem and the form."""

    spelling: tuple[Form, Form] | None
    phonemes: tuple[Form, Form] | None
    tag: str
    regular: bool | None
    frequency: float


def read_entries(path: Path, alphabet: Alphabet | None = None) -> list[Entry]:
    """`alphabet` is that of the columns that do not name theirs; by default, what most of their cells look like."""
    records = list(islice(_records(path), MAX_ROWS + 1))
    if len(records) > MAX_ROWS:
        raise InputError(f"{path}: a verb list may have {MAX_ROWS:,} rows")
    records = [(line, cells) for line, cells in records if _tag(path, line, cells)]
    if not any(_tag(path, line, cells) == PAST for line, cells in records):
        raise InputError(f"{path}: the file has no past tense; in UniMorph's format those are tagged V;PST")
    kinds: dict[str, Alphabet] = {"_celex": "celex"}
    for suffix in ("", "_ipa"):
        if texts := [text for _, cells in records if (text := cells.get(f"stem{suffix}"))]:
            kinds[suffix] = commonest_alphabet(texts)
    kinds[""] = alphabet or kinds.get("", "spelling")
    kinds["_ipa"] = "arpabet" if kinds.get("_ipa") == "arpabet" else "ipa"
    _require_plain_frequencies(path, records)
    entries = [_entry(path, line, cells, kinds) for line, cells in records]
    _require_one_script(path, [line for line, _ in records], entries)
    return entries


def _entry(path: Path, line: int, cells: dict[str, str], kinds: dict[str, Alphabet]) -> Entry:
    try:
        pairs = {
            kind == "spelling": (_cell(cells, f"stem{suffix}", kind), _cell(cells, f"form{suffix}", kind))
            for suffix, kind in sorted(kinds.items())
            if cells.get(f"stem{suffix}") or cells.get(f"form{suffix}")
        }
        if not pairs:
            raise InputError("the row has no verb")
        if (label := cells.get("regular", "").lower()) not in _REGULAR:
            raise InputError(f"a verb is regular or irregular, not {label!r}")
        return Entry(pairs.get(True), pairs.get(False), _tag(path, line, cells), _REGULAR[label], _frequency(cells))
    except InputError as error:
        raise InputError.at(path, line, str(error)) from None


def _cell(cells: dict[str, str], name: str, alphabet: Alphabet) -> Form:
    if not any(map(str.isalnum, text := cells.get(name, ""))):
        raise InputError(f"the {'stem' if name.startswith('stem') else 'past'} is missing")
    if alphabet == "spelling":
        if re.search(r"[,;/()\[\]*?]| or ", text, re.IGNORECASE):
            raise InputError(f"{text!r} looks like several forms, or has a remark; give each form a row of its own")
        text = re.sub(r"(?i)^to\s+", "", text)
    return symbols(text, alphabet)


def _frequency(cells: dict[str, str]) -> float:
    text = cells.get("frequency") or "0"
    if not re.fullmatch(r"\d+(\.\d+)?([eE][+-]?\d+)?", text) or not math.isfinite(float(text)):
        raise InputError(f"the frequency {text!r} is no number like 1200 or 3.5")
    return float(text)


def _require_plain_frequencies(path: Path, records: list[Record]) -> None:
    dotted = [(line, text) for line, cells in records if "." in (text := cells.get("frequency", ""))]
    if dotted and all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text) for _, text in dotted):
        cause = f"the frequency {dotted[0][1]!r} may be thousands or a decimal; write whole numbers without a point"
        raise InputError.at(path, dotted[0][0], cause)


def _tag(path: Path, line: int, cells: dict[str, str]) -> str:
    """Empty for a form that is not used."""
    if "tag" not in cells:
        return PAST
    features = frozenset(cells["tag"].upper().replace(" ", "").split(";"))
    if not features & {"V", "V.PTCP", "N", "ADJ", "ADV", "V.CVB", "V.MSDR"} and len(features) < 2:
        advice = "without a header, a third column is UniMorph's tags; else name the columns, as in stem, past"
        raise InputError.at(path, line, f"{cells['tag']!r} is no tag like V;PST; {advice}")
    return _TAG_SETS.get(features - {"V"}, "") if features & {"V", "V.PTCP"} else ""


def _require_one_script(path: Path, lines: list[int], entries: list[Entry]) -> None:
    letters = Counter(
        letter for entry in entries for form in entry.spelling or () for letter in form if letter.isalpha()
    )
    scripts = Counter[str]()
    for letter, count in letters.items():
        scripts[script_of(letter)] += count
    if len(scripts) > 1 and (main := scripts.most_common(1)[0][0]) in ("LATIN", "CYRILLIC", "GREEK"):
        strays = {letter for letter in letters if script_of(letter) not in (main, "MODIFIER")}
        for line, entry in zip(lines, entries, strict=True):
            if found := sorted(strays.intersection(sum(entry.spelling or (), ()))):
                cause = f"mixed alphabets: {found[0]!r} is {script_of(found[0]).title()}, and the rest {main.title()}"
                raise InputError.at(path, line, cause)


def _records(path: Path) -> Iterator[Record]:
    if not (needed := next(filter(None, map(_header, possible_headers(path))), None)):
        if is_workbook(path):
            raise InputError(f"{path}: no sheet has a header with the columns stem and past")
        yield from _headerless(path)
        return
    for header, rows in read_tables(path, needed):
        places = _places(header)
        for line, row in rows:
            yield line, {name: row[place].strip() if place < len(row) else "" for name, place in places.items()}


def _places(header: list[str]) -> dict[str, int]:
    found = {name: [header.index(each) for each in aliases if each in header] for name, aliases in _NAMES.items()}
    found["frequency"] += [place for place, name in enumerate(header) if name.startswith("freq")]
    return {name: places[0] for name, places in found.items() if places}


def _header(cells: list[str]) -> list[str]:
    """The two names that make this row a header, if it is one."""
    places = _places(header := [*map(column_name, cells)])
    pairs = [("stem", "form"), ("stem_ipa", "form_ipa")]
    return next(([header[places[name]] for name in pair] for pair in pairs if {*pair} <= {*places}), [])


def _headerless(path: Path) -> Iterator[Record]:
    filled = [line for line in islice(read_lines(path), HEADER_WITHIN_LINES) if line.strip()]
    if not filled:
        raise InputError.at(path, 1, "the file is empty")
    separator = next((each for each in "\t,;|" if 2 * sum(each in line for line in filled) > len(filled)), " ")
    names: tuple[str, ...] = ()
    for line, row in _rows(path, separator):
        if not names and any(column_name(cell) in _PASTS for cell in row[1:]):
            raise InputError.at(path, line, f"this is a header, but it has no column {' or '.join(_STEMS[:3])}")
        if len(row) != len(names := names or _HEADERLESS.get(len(row), ())):
            cause = f"the row has {len(row)} cells; without a header such as stem, past, all rows need the same 2 or 3"
            raise InputError.at(path, line, cause)
        yield line, dict(zip(names, row, strict=True))


def _rows(path: Path, separator: str) -> Rows:
    for line, text in enumerate(read_lines(path), 1):
        row = next(csv.reader([text[:100_000].strip(" \r\n")], delimiter=separator, skipinitialspace=True), [])
        while row and not row[-1].strip():
            row.pop()
        if row and not row[0].startswith("#"):
            yield line, [cell.strip() for cell in row]
