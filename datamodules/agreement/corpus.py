"""An agreement corpus in memory: tokenised once, whatever format it came in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from datamodules.cache import Arrays, cached_arrays
from datamodules.sequences import Array, Sequences

# Penn Treebank tags, and those that OntoNotes adds. In a sentence they stand in for rare words.
PENN_TAGS = frozenset(
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG VBN "  # noqa: SIM905
    "VBP VBZ WDT WP WP$ WRB -LRB- -RRB- ADD AFX GW HYPH NFP XX _SP".split()
)
NOUN_TAGS = ("NN", "NNS")  # singular, plural; proper nouns do not count (Linzen et al. 2016)
NO_VALUE = -1


def normalize(word: str) -> str:
    """Words are lower case, which keeps them apart from tags."""
    return word if word in PENN_TAGS else word.lower()


@dataclass(frozen=True)
class Corpus:
    """Sentences with one marked verb each.

    Attributes:
        types: the distinct words; `words` and the column `foil` index them.
        tag_types: the distinct tags; `tags` indexes them.
        columns: one number per row, `NO_VALUE` where the format does not give it:
            `line` in the file; 0-based `subject` and `verb` positions; `plural`; `foil`, the verb's other form;
            `attractors`; `intervening` nouns; `last_plural`, the number of the last of those; and `key`, a hash
            that a sentence shares with its twins.
    """

    types: list[str]
    tag_types: list[str]
    words: Sequences
    tags: Sequences
    columns: dict[str, Array]

    @classmethod
    def cached(cls, key: str, read: Callable[[], Corpus]) -> Corpus:
        """The corpus that `read` gives, memory-mapped from the cache."""
        arrays = cached_arrays(key, lambda: read()._arrays())
        offsets = arrays.pop("offsets")
        words, tags = (Sequences(arrays.pop(name), offsets) for name in ("words", "tags"))
        return cls(arrays.pop("types"), arrays.pop("tag_types"), words, tags, arrays)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    @cached_property
    def noun_numbers(self) -> Array:
        """For each word: 0 for a singular common noun, 1 for a plural one, else `NO_VALUE`."""
        by_tag = np.array([NOUN_TAGS.index(tag) if tag in NOUN_TAGS else NO_VALUE for tag in self.tag_types])
        numbers: Array = by_tag[self.tags.values]
        return numbers

    def take(self, rows: Array) -> Corpus:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, words=self.words.take(rows), tags=self.tags.take(rows), columns=columns)

    def nouns_only(self) -> Corpus:
        """The same rows cut down to their common nouns and the marked verb: Linzen's control without syntax."""
        positions, verbs = self.words.positions(), self.words.spread(self["verb"])
        wanted = (self.noun_numbers != NO_VALUE) | (positions == verbs)
        columns = self.columns | {"verb": self.words.sums(wanted & (positions < verbs))}
        return replace(self, words=self.words.keep(wanted), tags=self.tags.keep(wanted), columns=columns)

    def _arrays(self) -> Arrays:
        text = {"words": self.words.values, "tags": self.tags.values, "offsets": self.words.offsets}
        return {"types": self.types, "tag_types": self.tag_types, **text, **self.columns}
