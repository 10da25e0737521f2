"""Reads Linzen's simplified release: on each line a verb's tag, then the words before that verb."""

import re
from pathlib import Path

import numpy as np

from datamodules.agreement.corpus import NO_VALUE, Corpus, normalize
from datamodules.agreement.linzen_format import VERB_NUMBERS
from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.sequences import MAX_WORDS, TypeTable, word_codes
from datamodules.tables.delimited import unquoted

_LINE = re.compile(r'\s*"?(VBZ|VBP)"?(?: *[\t,;]| )\s*(\S.*)', re.IGNORECASE)
_ATTRACTORS_IN_NAME = re.compile(r"\.test\.(\d+)(\.gz)?$")


def read_simplified(files: list[Path]) -> Corpus:
    """All files as one corpus, with the further column `file`. The tag takes the missing verb's place."""
    rows = [(index, *row) for index, file in enumerate(files) for row in _read_file(file)]
    file, line, plural, attractors, texts = zip(*rows, strict=True)
    table = TypeTable(normalize)
    words = table.split(texts)
    tag_ids, plurals = np.array([table.add(tag) for tag in VERB_NUMBERS]), np.array(plural)
    verb, missing = words.lengths - 1, np.full(len(rows), NO_VALUE)
    columns = {
        "file": np.array(file),
        "line": np.array(line),
        "verb": verb,
        "plural": plurals,
        "foil": tag_ids[1 - plurals],
        "attractors": np.array(attractors),
        "key": words.prefixes(verb).keys(word_codes(table.types)),
        **dict.fromkeys(("subject", "intervening", "last_plural"), missing),
    }
    return Corpus(table.types, [""], words, words.with_values(np.zeros(len(words.values), np.int8)), columns)


def _read_file(path: Path) -> list[tuple[int, int, int, str]]:
    named = _ATTRACTORS_IN_NAME.search(path.name)
    attractors, rows = int(named[1]) if named else NO_VALUE, []
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        if not (match := _LINE.match(line)):
            raise InputError.at(path, number, "expected VBZ or VBP, a tab, and the words before the verb")
        tag, prefix = match[1].upper(), match[2].rstrip()
        if "\t" in prefix:
            raise InputError.at(path, number, "expected two columns, the verb's tag and the words before the verb")
        if len(words := unquoted(prefix).split()) >= MAX_WORDS:
            raise InputError.at(path, number, f"the sentence has more than {MAX_WORDS} words")
        rows.append((number, VERB_NUMBERS[tag], attractors, " ".join([*words, tag])))
    if not rows:
        raise InputError.at(path, 1, "the file is empty")
    return rows
