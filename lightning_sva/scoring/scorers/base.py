"""What a suite may ask of a model."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np

from datamodules.errors import InputError
from datamodules.sequences import Array, word_codes
from datamodules.words import Tokens

Method = Literal["sentence", "no-start", "target", "masked", "pll", "pll-word"]
TARGETED = ("target", "masked")  # these score the one word in which a pair differs


@runtime_checkable
class Scorer(Protocol):
    """Any object with this method can be evaluated as a model."""

    def log_probabilities(self, sentences: Sequence[str]) -> Sequence[float]:
        """One score per sentence, in nats; higher is better. NaN has its pair skipped."""
        ...


@dataclass
class Reading:
    """What a model made of some sentences; one entry per sentence.

    Attributes:
        logp: its score.
        words: how many words the model saw in it.
        keys: equal where the model sees the same input.
        skipped: why it has no score, or "".
        unknown: for those sentences that have any, the place and the text of each word that the vocabulary lacks.
    """

    logp: Array
    words: Array
    keys: Array
    skipped: Array
    unknown: dict[int, list[tuple[int, str]]] = field(default_factory=dict)

    @classmethod
    def unscored(cls, sentences: Sequence[str], tokens: Tokens, shown: Array) -> Reading:
        """All but the scores, for the tokens where `shown` is true."""
        ids, unknown = tokens.ids, defaultdict(list)
        places = np.flatnonzero(tokens.unknown & shown)
        columns = (each[places].tolist() for each in (ids.owners(), tokens.word, tokens.starts, tokens.ends))
        for row, word, start, end in zip(*columns, strict=True):
            unknown[row].append((word, sentences[row][start:end].strip().lower()))
        starts_word = tokens.is_text & ((tokens.word != np.roll(tokens.word, 1)) | (ids.positions() == 0))
        keys = ids.keep(shown).keys(np.arange(ids.values.max() + 1, dtype=np.uint64))
        n = len(sentences)
        return cls(np.full(n, np.nan), ids.sums(starts_word & shown), keys, np.full(n, "", object), dict(unknown))

    def vocabulary_problem(self, first: int, second: int) -> str:
        """Why the vocabulary keeps the model from comparing two different sentences, or ""."""
        ours, theirs = self.unknown.get(first, []), self.unknown.get(second, [])
        # In sentences of one length, an unknown word that has moved is part of the difference too.
        if ours != theirs and (
            self.words[first] == self.words[second] or [word for _, word in ours] != [word for _, word in theirs]
        ):
            return "the sentences differ in a word that is not in the vocabulary"
        return "the sentences are the same to this model" if self.keys[first] == self.keys[second] else ""


class ModelScorer(ABC):
    """Base of the scorers.

    Attributes:
        kind: what a message calls the model.
        methods: those that it supports; the first is the default.
        needs_verbs: whether it can only judge the number of a verb.
        block_characters: about how much text to hand it at once.
        facts: what identifies the model, for the provenance.
    """

    kind: str
    methods: tuple[Method, ...] = ("sentence",)
    needs_verbs = False
    block_characters = 2_000_000

    def __init__(self) -> None:
        self.facts: dict[str, Any] = {}

    def default_method(self, all_differ_in_one_word: bool) -> Method:
        return self.methods[0]

    def knows(self, text: str) -> bool:
        """Whether the vocabulary has every word of `text`."""
        return True

    @abstractmethod
    def read(self, sentences: Sequence[str], method: Method, spans: Array | None = None) -> Reading:
        """Scores sentences. Pairs come as the good sentence, then the bad one.

        Args:
            spans: for a targeted method, (sentences, 2): where the text before the target ends, and the target.
        """


class PlainScorer(ModelScorer):
    """Wraps an object that follows the public protocol."""

    kind = "custom scorer"
    block_characters = 50_000

    def __init__(self, scorer: Scorer) -> None:
        super().__init__()
        self.scorer, self.facts = scorer, {"class": f"{type(scorer).__module__}.{type(scorer).__qualname__}"}

    def read(self, sentences: Sequence[str], method: Method, spans: Array | None = None) -> Reading:
        logp = np.array([float(score) for score in self.scorer.log_probabilities(list(sentences))])
        if len(logp) != len(sentences):
            raise InputError(f"log_probabilities gave {len(logp)} scores for {len(sentences)} sentences")
        words = np.array([len(sentence.split()) for sentence in sentences])
        return Reading(logp, words, word_codes(sentences), np.full(len(logp), "", object))
