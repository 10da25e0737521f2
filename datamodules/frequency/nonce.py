"""The nonce sentences of Wei, Garrette, Linzen & Pavlick 2021: any noun and any verb in a natural context."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from datamodules.errors import InputError, require_at_least
from datamodules.files import sha256
from datamodules.sources import locate
from datamodules.suites.suite import MAX_PAIRS, Suite, tidy
from datamodules.tables.reading import read_columns

NAME = "wei"
SAMPLE_SIZE = 10_000

_NUMBERS = ("singular", "plural")
_SUBJECT, _VERB = "[SUBJECT]", "[VERB]"

Forms = tuple[str, str]  # singular, plural


class Context(NamedTuple):
    """`attractors` holds for a subject of the number `plural`. They agree with one of the other number."""

    name: str
    text: str
    plural: bool
    attractors: int


@dataclass(frozen=True)
class Lexicon:
    """All sentences are nouns x verbs x contexts x two numbers. None is made until it is drawn.

    Attributes:
        log_counts: the log10 count of each verb form in BERT's training text.
    """

    nouns: Sequence[Forms]
    verbs: Sequence[Forms]
    contexts: Sequence[Context]
    log_counts: dict[str, float]
    hashes: dict[str, str]

    @property
    def sizes(self) -> dict[str, int]:
        return {"nouns": len(self.nouns), "verbs": len(self.verbs), "contexts": len(self.contexts)}

    def narrowed(self, knows: Callable[[str], bool]) -> Lexicon:
        """Only the nouns and verbs whose two forms a model knows, and the contexts whose every word it knows."""
        nouns, verbs = ([each for each in words if knows(" ".join(each))] for words in (self.nouns, self.verbs))
        contexts = [each for each in self.contexts if knows(each.text.replace(_SUBJECT, "").replace(_VERB, ""))]
        return replace(self, nouns=nouns, verbs=verbs, contexts=contexts)

    def sample(self, size: int, seed: int) -> pd.DataFrame:
        """So many different pairs, or all there are; half have a plural subject."""
        shape = tuple(self.sizes.values())
        total, random, rows = math.prod(shape), np.random.default_rng(seed), []
        for plural, share in enumerate((size - size // 2, size // 2)):
            drawn = (
                np.unravel_index(np.sort(random.choice(total, min(share, total), replace=False)), shape)
                if total
                else ()
            )
            rows += [self._pair(noun, verb, context, bool(plural)) for noun, verb, context in zip(*drawn, strict=True)]
        columns = ["good", "bad", "subject", "verb", "other_verb", "subject_number", "attractors", "context"]
        return pd.DataFrame(rows, columns=columns, dtype="str")

    def _pair(self, noun: int, verb: int, context: int, plural: bool) -> tuple[str, ...]:
        subject, own, frame = self.nouns[noun][plural], self.contexts[context], self.contexts[context].text
        right, wrong = self.verbs[verb][plural], self.verbs[verb][not plural]
        good, bad = (frame.replace(_SUBJECT, subject).replace(_VERB, form) for form in (right, wrong))
        return (
            good,
            bad,
            subject,
            right,
            wrong,
            _NUMBERS[plural],
            str(own.attractors * (plural == own.plural)),
            own.name,
        )


def load_lexicon() -> Lexicon:
    files = [locate(f"{NAME}/{stem}.tsv") for stem in ("nouns", "verbs", "sentential_contexts")]
    nouns = [(singular, plural) for singular, plural in _cells(files[0], "s_noun", "p_noun") if singular != plural]
    verbs = _cells(files[1], "s_verb", "p_verb", "s_verb_freq", "p_verb_freq")
    contexts = [  # the number is that of the original verb; the file's own column has it wrong in one row
        Context(name, text, not verb.endswith("s"), int(count))
        for name, text, verb, count in _cells(files[2], "template_id", "template", "correct_verb", "num_attractors")
    ]
    counts = {row[side]: float(row[side + 2]) for row in verbs for side in (0, 1)}
    return Lexicon(
        nouns, [(row[0], row[1]) for row in verbs], contexts, counts, {file.name: sha256(file) for file in files}
    )


def nonce_suite(knows: Callable[[str], bool] | None, size: int = SAMPLE_SIZE, seed: int = 0) -> Suite:
    """A sample, broken down by the right verb form's count in BERT's training text, and its ratio to the wrong's."""
    require_at_least(1, size=size)
    require_at_least(0, seed=seed)
    if size > MAX_PAIRS:
        raise InputError(f"{NAME}: a suite may have {MAX_PAIRS:,} pairs")
    whole = load_lexicon()
    lexicon = whole.narrowed(knows) if knows else whole
    coverage = ", ".join(f"{count} of {whole.sizes[part]} {part}" for part, count in lexicon.sizes.items())
    if not len(items := lexicon.sample(size, seed)):
        raise InputError(f"{NAME}: the model knows all words of only {coverage}")
    right, wrong = (items[name].map(whole.log_counts) for name in ("verb", "other_verb"))
    items["log10_count"] = np.floor(right).astype(int).astype("str")
    items["log10_ratio"] = (np.round(2 * (right - wrong)).clip(-4, 4) / 2 + 0.0).astype("str")  # -0.0 becomes 0.0
    items["correct_frequent_form"] = (1 + np.sign(right - wrong)) / 2
    breakdowns = [("log10_ratio",), ("log10_count",), ("attractors",), ("subject_number",)]
    return Suite(NAME, items, breakdowns, hashes=whole.hashes, about_verbs=True, coverage=coverage)


def _cells(path: Path, *columns: str) -> list[list[str]]:
    return [[tidy(cell) for cell in cells] for _, cells in read_columns(path, columns)]
