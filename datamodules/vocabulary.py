"""A model's word list, and what happens to the words that are not in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datamodules.sequences import Array, TypeTable

SPECIALS = ("<pad>", "<unk>", "<s>", "</s>")
PAD, UNKNOWN, START, END = range(4)
WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"  # how SentencePiece marks a word's first piece

# In training, this share of the rare words is shown as <unk>, so that every model knows what to make of it.
UNKNOWN_RATE = 0.05
_RAREST_SHARE = 0.01


@dataclass(frozen=True)
class Vocabulary:
    """Words by id: the four specials, then falling frequency.

    Attributes:
        tags: those of `words` that are part-of-speech tags standing in for rare words.
        lowercase: whether text is put in lower case before it is looked up.
        tokenizer: how raw text is cut into words, "english" or "whitespace".
        outputs: what the model answers with, if not its own words: relations, role tags or a target language's words.
        pieces: if the words and outputs are pieces, their tokenizer, in the JSON of the tokenizers package.
    """

    words: tuple[str, ...]
    tags: tuple[str, ...] = ()
    lowercase: bool = True
    tokenizer: str = "english"
    outputs: tuple[str, ...] = ()
    pieces: str = ""

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def is_word(self) -> Array:
        """By id: true unless it is a special or a tag."""
        others = {*SPECIALS, *self.tags}
        return np.array([word not in others for word in self.words])

    @cached_property
    def output_words(self) -> Vocabulary:
        """The vocabulary of a target language."""
        return Vocabulary(self.outputs, (), self.lowercase, self.tokenizer)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words) if self.is_word[index]}

    def word_ids(self, words: Sequence[str]) -> Array:
        """The id of each word, or `UNKNOWN`. Text that reads like a special or a tag is not taken for one."""
        return np.array([self._ids.get(word.lower() if self.lowercase else word, UNKNOWN) for word in words], np.int32)

    def output_text(self, ids: Sequence[int]) -> str:
        tokens = [self.outputs[each] for each in ids]
        return " ".join("".join(tokens).replace(WORD_START, " ").split() if self.pieces else tokens)

    def tag_ids(self, tags: Sequence[str]) -> Array:
        """The id of each tag, or `UNKNOWN`."""
        ids = {tag: self.words.index(tag) for tag in self.tags}
        return np.array([ids.get(tag, UNKNOWN) for tag in tags], np.int32)


def frequent_words(types: Sequence[str], ids: Array, min_count: int, most: int | None) -> list[str]:
    """The `most` frequent of the `types` that occur `min_count` times or more among `ids`; ties go by spelling."""
    counts = np.bincount(ids, minlength=len(types))
    ranked = sorted((-counts[index], types[index]) for index in np.flatnonzero(counts >= min_count).tolist())
    return [word for _, word in ranked if word not in SPECIALS][:most]


def learn_words(types: Sequence[str], ids: Array, min_count: int, most: int | None, lowercase: bool) -> Vocabulary:
    """The vocabulary of text that came cut into words."""
    table = TypeTable(str.lower if lowercase else str)
    merged = np.array([table.add(word) for word in types])[ids]
    return Vocabulary((*SPECIALS, *frequent_words(table.types, merged, min_count, most)), (), lowercase, "whitespace")


def with_unknowns(ids: Array, vocabulary: Vocabulary) -> Array:
    """Training text with some of its tags and rarest words, and always one at least, turned into <unk>."""
    counts = np.bincount(ids, minlength=len(vocabulary))
    rarest_first = np.argsort(counts, kind="stable")
    rare = ~vocabulary.is_word
    rare[rarest_first[np.cumsum(counts[rarest_first]) - counts[rarest_first] <= _RAREST_SHARE * len(ids)]] = True
    places = np.flatnonzero(rare[ids])
    ids = ids.copy()
    ids[np.random.default_rng(0).choice(places, math.ceil(UNKNOWN_RATE * len(places)), replace=False)] = UNKNOWN
    return ids
