"""What an objective may ask of the network that it is given."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn


class Network(nn.Module, ABC):
    """Word ids to one vector per word and layer.

    A subclass keeps each constructor argument in an attribute of the same name: checkpoints are built from those.

    Attributes:
        embedding: the word vectors; exists after `build`.
        output_width: width of the top layer.
        causal: whether no vector depends on a later word.
    """

    embedding: nn.Embedding
    output_width: int
    causal: bool

    @abstractmethod
    def build(self, vocabulary_size: int) -> None:
        """Creates the embedding, once the vocabulary is known."""

    @abstractmethod
    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        """Encodes right-padded `words` (batch, time) whose true `lengths` are (batch,).

        Returns:
            One (batch, time, width) tensor per layer, embeddings first. Values at padding mean nothing.
        """

    @abstractmethod
    def summarize(self, top: Tensor, lengths: Tensor) -> Tensor:
        """One vector per sentence, (batch, output_width), from the top layer."""

    def expect(self, n_words: int) -> None:
        """Hears how many words are about to pass through, so that it can pick the cheapest way to run them."""


def is_real(sentences: Tensor, lengths: Tensor) -> Tensor:
    """For `sentences` (batch, time, ...), a mask (batch, time) that is false at padding."""
    return torch.arange(sentences.shape[1], device=sentences.device) < lengths[:, None]


def follows_start(sentences: Tensor, lengths: Tensor) -> Tensor:
    """The same, and false at <s>."""
    return is_real(sentences, lengths) & (torch.arange(sentences.shape[1], device=sentences.device) > 0)
