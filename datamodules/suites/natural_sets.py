"""Reads the two formats of Gulordava et al. 2018: tokenised sentences, each with a target word in two forms."""

from pathlib import Path

import pandas as pd

from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.suites.suite import Suite
from datamodules.tables.reading import read_columns

_TAB_COLUMNS = ("class", "form", "prefix", "sent", "len_prefix", "type", "pattern", "n_attr", "correct_number")


def read_gulordava(path: Path) -> Suite:
    """`generated.tab`, which has a row for each form.

    The words come from `sent`, since `prefix` has <unk> for rare ones, and the target from `form`, since a nonce
    item's `sent` may hold a third word there.
    """
    rows, pairs = list(read_columns(path, _TAB_COLUMNS)), []
    for (line, right), (_, wrong) in zip(rows[::2], [*rows[1::2], (0, ("",))], strict=False):
        if (right[0], wrong[0]) != ("correct", "wrong") or right[2:] != wrong[2:]:
            raise InputError.at(path, line, "a correct row must be followed by the wrong row of the same sentence")
        _, form, prefix, sentence, place, kind, pattern, attractors, number = right
        if place.strip() != str(len(prefix.split())):
            raise InputError.at(path, line, "prefix does not have len_prefix words")
        pairs.append(
            {
                **_both_forms(path, line, sentence, place, form, wrong[1]),
                "type": "nonce" if kind == "generated" else kind,
                "pattern": pattern,
                "attractors": attractors,
                "subject_number": {"sing": "singular", "plur": "plural"}.get(number, number),
                "line": line,
            }
        )
    return _suite(path, pairs, [("type",), ("type", "attractors"), ("type", "pattern"), ("subject_number",)])


def read_gold(path: Path) -> Suite:
    """A `.gold` file (target's place from 0, right form, wrong form, attractors) and the `.text` file beside it."""
    gold, text = (
        [(number, line) for number, line in enumerate(read_lines(file), 1) if line.strip()]
        for file in (path, path.with_suffix(".text"))
    )
    if len(gold) != len(text):
        raise InputError(f"{path} has {len(gold)} lines, but {path.with_suffix('.text')} has {len(text)}")
    pairs = []
    for (line, labels), (_, sentence) in zip(gold, text, strict=True):
        if len(cells := labels.split()) != 4:
            raise InputError.at(path, line, "expected the target's place, its two forms, and the number of attractors")
        place, right, wrong, attractors = cells
        if sentence.islower():  # a few of the released forms are not, though their sentences are
            right, wrong = right.lower(), wrong.lower()
        pairs.append({**_both_forms(path, line, sentence, place, right, wrong), "attractors": attractors, "line": line})
    return _suite(path, pairs, [("attractors",)])


def _both_forms(path: Path, line: int, sentence: str, place: str, right: str, wrong: str) -> dict[str, str]:
    words = sentence.strip().removesuffix("<eos>").split()
    if not place.strip().isdecimal() or len(place) > 9 or int(place) >= len(words):
        raise InputError.at(path, line, f"the target's place, {place}, is not among the sentence's {len(words)} words")
    before, after = words[: int(place)], words[int(place) + 1 :]
    return {"good": " ".join([*before, right.strip(), *after]), "bad": " ".join([*before, wrong.strip(), *after])}


def _suite(path: Path, pairs: list[dict[str, object]], breakdowns: list[tuple[str, ...]]) -> Suite:
    if not pairs:
        raise InputError(f"{path}: there are no pairs in it")
    return Suite(path.stem, pd.DataFrame(pairs), breakdowns, about_verbs=True)
