"""Describes each test row: its conditions, and what simple heuristics would make of it."""

import numpy as np
import pandas as pd

from datamodules.agreement.corpus import NO_VALUE, Corpus
from datamodules.sequences import Array


def describe(corpus: Corpus) -> pd.DataFrame:
    """One row per row of the corpus, with those of the conditions that its format gives."""
    plural = corpus["plural"]
    items = pd.DataFrame(
        {
            "line": corpus["line"],
            "sentence": pd.array(corpus.words.texts(corpus.types), "str"),
            "verb_index": corpus["verb"] + 1,
            "subject_number": _named(plural, ["singular", "plural"]),
        }
    )
    if (corpus["attractors"] != NO_VALUE).all():
        items["attractors"] = corpus["attractors"]
    if (corpus["subject"] != NO_VALUE).all():
        last = corpus["last_plural"]
        first_noun, nearest_noun = _noun_numbers(corpus)
        items["intervening"], items["distance"] = corpus["intervening"], corpus["verb"] - corpus["subject"]
        items["last_intervening"] = _named((last != NO_VALUE) * (1 + (last != plural)), ["none", "same", "opposite"])
        items["correct_nearest_noun"], items["correct_first_noun"] = (nearest_noun == plural, first_noun == plural)
    return items


def _noun_numbers(corpus: Corpus) -> tuple[Array, Array]:
    """The number of the first and of the last common noun before each verb; singular where there is none."""
    words = corpus.words
    wanted = (corpus.noun_numbers != NO_VALUE) & (words.positions() < words.spread(corpus["verb"]))
    nouns = words.with_values(corpus.noun_numbers).keep(wanted)
    numbers, found = np.append(nouns.values, 0), nouns.lengths > 0
    return numbers[nouns.starts] * found, numbers[nouns.offsets[1:] - 1] * found


def _named(codes: Array, names: list[str]) -> pd.api.extensions.ExtensionArray:
    return pd.array(names, "str").take(codes)
