"""All that the probes ask of a model."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from torch import Tensor

from datamodules.errors import InputError


@runtime_checkable
class WordEncoder(Protocol):
    """A model that gives one vector for each word and layer."""

    def word_vectors(self, sentences: Sequence[Sequence[str]]) -> Sequence[Tensor]:
        """One tensor (sentences, words, width) per layer, embeddings first, without any start or end token.

        The probes pass sentences of equal length, so no padding is needed. No vector may depend on another sentence.
        """


@runtime_checkable
class HasVocabulary(Protocol):
    """Without this, every word counts as known."""

    def knows(self, word: str) -> bool: ...


@runtime_checkable
class HasUntrainedTwin(Protocol):
    """Without this, the untrained control is a copy on whose layers `reset_parameters` has been called."""

    def untrained(self) -> WordEncoder:
        """The same network as it was before training, with weights drawn from torch's generator."""


@runtime_checkable
class HasFingerprint(Protocol):
    """Without this, the model's vectors are not kept after the run."""

    def fingerprint(self) -> str:
        """Differs whenever the vectors might: by weights, vocabulary, settings or code."""


class NoVector(InputError):
    """An encoder cannot give vectors for the sentence at `index` of its batch."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return NoVector, (self.index, str(self))
