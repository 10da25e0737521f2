"""Sets how often a corpus has some words, by choosing among its sentences (Wei, Garrette, Linzen & Pavlick 2021)."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from datamodules.errors import InputError
from datamodules.sequences import Array, Sequences, word_codes


class Occurrences:
    """Which sentences have which words. Words are looked up in lower case, and one that is absent is in none."""

    def __init__(self, words: Sequences, types: Sequence[str]) -> None:
        self.ids, self.absent = {word: index for index, word in enumerate(types)}, len(types)
        ones, shape = np.ones(len(words.values), np.int32), (len(words), len(types) + 1)
        self.table = sparse.csc_array((ones, (words.owners(), words.values)), shape)  # (sentences, types)

    def of(self, words: Iterable[str]) -> sparse.csc_array:
        """(sentences, words): how often each sentence has each."""
        return self.table[:, [self._column(word) for word in words]]

    def counts(self, words: Iterable[str]) -> Array:
        totals = self.table.sum(0)
        return np.array([totals[self._column(word)] for word in words], np.int64)

    def sentences_with(self, first: str, second: str) -> Array:
        """The numbers of the sentences that have both words, anywhere."""
        shorter, longer = sorted(map(self._sentences, (first, second)), key=len)
        return np.asarray(
            shorter[longer.take(np.searchsorted(longer, shorter), mode="clip") == shorter] if len(shorter) else shorter
        )

    def alone(self, words: Sequence[str]) -> list[Array]:
        """For each of the words, the sentences that have it once, and none of the others."""
        is_single = self.of(words).sum(1) == 1
        return [found[is_single[found]] for found in map(self._sentences, words)]

    def _column(self, word: str) -> int:
        return self.ids.get(word.lower(), self.absent)

    def _sentences(self, word: str) -> Array:
        index = self._column(word)
        return np.asarray(self.table.indices[self.table.indptr[index] : self.table.indptr[index + 1]])


@dataclass(frozen=True)
class Interventions:
    """What to change. A word counts wherever it occurs, in whatever role.

    Attributes:
        counts: how often each of these forms is to occur.
        ratios: each gives some forms' proportions, as in {"walks": 10, "walk": 1}, at the highest counts that fit.
        withhold: pairs of words, such as a subject and a verb, that no sentence may have both of.
    """

    counts: Mapping[str, int]
    ratios: Sequence[Mapping[str, int]]
    withhold: Sequence[Sequence[str]]

    def __post_init__(self) -> None:
        if not all(isinstance(each, Mapping) for each in (self.counts, *self.ratios)):
            raise InputError("counts maps words to numbers, and ratios is a list of such mappings")
        for least, numbers in [(0, self.counts), *((1, ratio) for ratio in self.ratios)]:
            for form, number in numbers.items():
                if not isinstance(form, str) or not isinstance(number, int | np.integer) or number < least:
                    raise InputError(f"{form!r} must be a word with a whole number of at least {least}, not {number!r}")
        if any(len(ratio) < 2 for ratio in self.ratios):
            raise InputError("a ratio needs two forms, as in walks=10,walk=1")
        if any(
            isinstance(pair, str) or len(pair) != 2 or len({str(word).lower() for word in pair}) != 2
            for pair in self.withhold
        ):
            raise InputError("what is withheld must be pairs of two different words, as in dog,walks")
        if twice := [form for form, count in Counter(self.forms).items() if count > 1]:
            raise InputError(f"the count of {twice[0]!r} is set twice")

    @property
    def forms(self) -> list[str]:
        return [form.lower() for numbers in (self.counts, *self.ratios) for form in numbers]

    def apply(self, words: Sequences, types: Sequence[str], seed: int) -> tuple[Array, pd.DataFrame]:
        """The numbers of the sentences to keep, in order, and a table of what they really have.

        All sentences with a controlled form go. Of those that have just one, as many as wanted come back, at random.
        """
        before, pairs = Occurrences(words, types), [[str(word).lower() for word in pair] for pair in self.withhold]
        named = [*self.forms, *(word for pair in pairs for word in pair)]
        if absent := [word for word, count in zip(named, before.counts(named), strict=True) if not count]:
            raise InputError(f"{absent[0]!r} does not occur in these sentences, unless as its tag")
        shared, allowed = [before.sentences_with(*pair) for pair in pairs], np.ones(len(words), bool)
        for rows in shared:
            allowed[rows] = False
        supply = {form: rows[allowed[rows]] for form, rows in zip(self.forms, before.alone(self.forms), strict=True)}
        kept, wanted = allowed & (before.of(self.forms).sum(1) == 0), self._wanted(supply)
        for form, count in wanted.items():
            if count > len(supply[form]):
                raise InputError(
                    f"{form!r} is wanted {count:,} times, but only {len(supply[form]):,} sentences have it once and no "
                    "other controlled form"
                )
            kept[np.random.default_rng([seed, *word_codes([form]).tolist()]).permutation(supply[form])[:count]] = True
        after = Occurrences(words.take(np.flatnonzero(kept)), types)
        table = list(zip(wanted, before.counts(wanted), wanted.values(), after.counts(wanted), strict=True))
        table += [
            (" ".join(pair), len(old), 0, len(after.sentences_with(*pair)))
            for pair, old in zip(pairs, shared, strict=True)
        ]
        return np.flatnonzero(kept), pd.DataFrame(table, columns=["words", "before", "requested", "achieved"])

    def _wanted(self, supply: Mapping[str, Array]) -> dict[str, int]:
        wanted = {form.lower(): int(count) for form, count in self.counts.items()}
        for ratio in self.ratios:
            parts = {form.lower(): part // math.gcd(*ratio.values()) for form, part in ratio.items()}
            times = max(1, min(len(supply[form]) // part for form, part in parts.items()))
            wanted |= {form: int(times * part) for form, part in parts.items()}
        return wanted
