"""Nonce verbs: Albright & Hayes's with their human data, and those that a user types."""

from pathlib import Path

import pandas as pd

from datamodules.errors import InputError
from datamodules.sources import locate
from datamodules.tables.reading import read_columns
from datamodules.verbs import dictionary
from datamodules.verbs.alphabets import Form, alphabet_of, symbols

MAX_TYPED = 10_000

_FILE = "albright_hayes/albrighthayes2003/Wug_ipa.tsv"
_NUMBERS = {
    "production_prob": "production",
    "mean_rating": "rating",
    "rule_based_model_predicted": "rule_based",
    "analogical_model_predicted": "analogical",
}


def wug_file() -> Path | None:
    """None if it is not here and cannot be downloaded."""
    try:
        return locate(_FILE)
    except InputError:
        return None


def read_wugs(path: Path) -> pd.DataFrame:
    """One row per past form: `wug`, `stem`, `form`, `verbs`, what people said, and the two stored models' ratings."""
    rows = [
        (
            name,
            symbols(stem, "ipa"),
            symbols(past, "ipa"),
            "regular" if kind == "regular" else "irregular",
            *map(float, numbers),
        )
        for _, (name, stem, past, kind, *numbers) in read_columns(
            path, ["lemma", "lemma_ipa", "past_ipa", "past_type", *_NUMBERS]
        )
    ]
    return pd.DataFrame(rows, columns=["wug", "stem", "form", "verbs", *_NUMBERS.values()])


def typed_stems(text: str, spelled: bool) -> dict[str, Form]:
    """Verbs between commas. For a model of phonemes, a spelled one is looked up, or else pronounced by analogy."""
    verbs = [verb for part in text.split(",") if (verb := part.strip())]
    if not 0 < len(verbs) <= MAX_TYPED:
        raise InputError(f"data.stems takes from 1 to {MAX_TYPED:,} verbs, with commas between them")
    return {verb: _typed_stem(verb, spelled) for verb in verbs}


def _typed_stem(verb: str, spelled: bool) -> Form:
    alphabet = "spelling" if spelled else alphabet_of(verb)
    if spelled or alphabet != "spelling" or not verb.isascii():
        return symbols(verb, "ipa" if alphabet == "spelling" and not spelled else alphabet)
    word = "".join(symbols(verb, "spelling"))
    if not (stem := dictionary.stem_of(word) or dictionary.by_analogy(word)):
        raise InputError(
            f"no English word is spelled much like {verb!r}; type its phonemes, as in /splɪŋ/ or S P L IH NG"
        )
    return stem
