"""Phonemes as fixed vectors of features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from datamodules.verbs.alphabets import DIMENSIONS, PHONEMES
from lightning_sva.networks.base import Network

N_FEATURES = sum(DIMENSIONS)  # Rumelhart & McClelland's; two further bits tell apart the phonemes that share them all


class PhonemeFeatures(Network):
    """A network without layers. Any symbol that is no phoneme has no feature."""

    output_width, causal = N_FEATURES + 2, True

    def build(self, vocabulary_size: int) -> None:
        self.embedding = nn.Embedding.from_pretrained(torch.zeros(vocabulary_size, self.output_width))

    def describe(self, symbols: Sequence[str]) -> None:
        """Fills in the features of the vocabulary's words."""
        for vector, symbol in zip(self.embedding.weight, symbols, strict=True):
            if symbol in PHONEMES:
                *values, rank = PHONEMES[symbol]
                vector[[sum(DIMENSIONS[:index]) + value for index, value in enumerate(values)]] = 1
                vector[N_FEATURES:] = torch.tensor(divmod(rank, 2))

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        return [self.embedding(words)]

    def summarize(self, top: Tensor, lengths: Tensor) -> Tensor:
        return top.sum(1)
