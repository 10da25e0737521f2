"""Cuts new sentences into the words of a trained model's vocabulary, and keeps track of where each came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from datamodules.sequences import Array, Sequences, TypeTable
from datamodules.text.reading import english_tokenizer
from datamodules.vocabulary import END, START, UNKNOWN, Vocabulary

_GLUED_SHARE = 0.05
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


@dataclass(frozen=True)
class Tokens:
    """Sentences as a model reads them. Each array has one entry per value of `ids`.

    Attributes:
        starts: where the token starts in its sentence, in characters, and `ends` where it ends. Both are 0 for a
            token that only frames the sentence.
        word: the number of the word that the token is a piece of; -1 for a framing token.
        unknown: whether it stands for text that the vocabulary lacks.
    """

    ids: Sequences
    starts: Array
    ends: Array
    word: Array
    unknown: Array

    @property
    def is_text(self) -> Array:
        return self.word >= 0

    def unframed(self) -> Tokens:
        kept = self.is_text
        return Tokens(self.ids.keep(kept), self.starts[kept], self.ends[kept], self.word[kept], self.unknown[kept])


class WordTokenizer:
    """Splits at spaces, and cuts further only what the vocabulary does not hold whole, such as "sleeps." or "isn't"."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._pieces: dict[str, list[tuple[int, int, int]]] = {}  # id, start and end, by stretch between spaces
        self._english = vocabulary.tokenizer == "english"
        # Text that was split at spaces alone had been tokenised before, unless many of its words end in punctuation.
        glued = sum(word.endswith((".", ",")) and word[:-1].isalpha() for word in vocabulary.words)
        self._cuts = self._english or glued < _GLUED_SHARE * len(vocabulary)
        self._drops_punctuation = not self._english and not {".", ","} & {*vocabulary.words}  # as the Penn Treebank's

    def knows(self, text: str) -> bool:
        """Whether the vocabulary has every word of `text`."""
        self._learn(text.split())
        return all(piece[0] != UNKNOWN for stretch in text.split() for piece in self._pieces[stretch])

    def __call__(self, sentences: Sequence[str], *, with_end: bool = False) -> Tokens:
        """Each sentence, which must have single spaces, after <s> and perhaps before </s>."""
        table = TypeTable()
        stretches, types = table.split(sentences), table.types
        self._learn(types)
        by_type = Sequences.of_lengths(
            np.array([piece for stretch in types for piece in self._pieces[stretch]], np.int64).reshape(-1, 3),
            np.array([len(self._pieces[stretch]) for stretch in types], np.int64),
        )
        widths = np.array([len(stretch) + 1 for stretch in types], np.int64)[stretches.values]
        before = np.cumsum(widths) - widths
        before -= before[stretches.spread(stretches.starts)]
        pieces = by_type.take(stretches.values)
        found = Sequences(pieces.values[:, 0], pieces.offsets[stretches.offsets])

        def framed(values: Array, first: int, last: int) -> Sequences:
            return found.with_values(values).framed(first, last if with_end else None)

        ids = framed(found.values, START, END)
        starts, ends = (framed(pieces.values[:, side] + pieces.spread(before), 0, 0).values for side in (1, 2))
        return Tokens(ids, starts, ends, framed(found.positions(), -1, -1).values, ids.values == UNKNOWN)

    def _learn(self, stretches: Sequence[str]) -> None:
        for stretch in stretches:
            if stretch not in self._pieces:
                whole = self.word_id(stretch) != UNKNOWN or not self._cuts
                words = [stretch] if whole else english_tokenizer(at_hyphens=self._english)(stretch)
                self._pieces[stretch] = [
                    (index, end - len(word), end)
                    for word, end in zip(words, accumulate(map(len, words)), strict=True)
                    if (index := self.word_id(word)) != UNKNOWN
                    or not self._drops_punctuation
                    or any(map(str.isalnum, word))
                ]

    def word_id(self, word: str) -> int:
        """A word processor's curly quotes count as straight ones, unless the model knows them."""
        typed, plain = self.vocabulary.word_ids([word, word.translate(_PLAIN_QUOTES)]).tolist()
        return int(plain if typed == UNKNOWN else typed)
