"""The convolutional encoder-decoder of Gehring et al. 2017, which Dessì & Baroni 2019 ran on SCAN."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.errors import InputError, require_at_least, require_share
from datamodules.sequences import MAX_WORDS
from datamodules.vocabulary import Vocabulary
from lightning_sva.networks.base import is_real
from lightning_sva.networks.decoder import Memory
from lightning_sva.networks.past import Past
from lightning_sva.networks.products import Linear
from lightning_sva.networks.seq2seq.base import CachedDecoder, EncoderDecoder
from lightning_sva.networks.seq2seq.looped import attention

_HALF = math.sqrt(0.5)  # keeps the variance of a sum of two


class ConvolutionalNetwork(EncoderDecoder):
    """Gated convolutions over word and position vectors. Each layer of the decoder attends to the source.

    Args:
        hidden_width: width of all vectors.
        layers: convolutions on each side.
        kernel: the words that each one spans; an odd number.
        dropout: dropout on the input of each.
    """

    def __init__(self, *, hidden_width: int = 48, layers: int = 3, kernel: int = 5, dropout: float = 0.0) -> None:
        super().__init__()
        require_at_least(1, hidden_width=hidden_width, layers=layers, kernel=kernel)
        require_share(dropout=dropout)
        if not kernel % 2:
            raise InputError(f"kernel must be odd, not {kernel}")
        self.hidden_width, self.layers, self.kernel, self.dropout = hidden_width, layers, kernel, dropout
        self.output_width, self.positions = hidden_width, _embedding(MAX_WORDS + 2, hidden_width)
        self.blocks = nn.ModuleList(_Gated(hidden_width, kernel, dropout) for _ in range(layers))

    def build(self, vocabulary_size: int) -> None:
        self.embedding = _embedding(vocabulary_size, self.hidden_width)

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        layers = [self.embedding(words) + self.positions.weight[: words.shape[1]]]
        real = is_real(words, lengths)[:, :, None]
        for block in self.blocks:
            layers.append((layers[-1] + block(layers[-1] * real, None)) * _HALF)
        return layers

    def new_decoder(self, vocabulary: Vocabulary) -> _Decoder:
        return _Decoder(self, len(vocabulary.outputs))


class _Decoder(CachedDecoder):
    def __init__(self, sizes: ConvolutionalNetwork, n_words: int) -> None:
        super().__init__()
        width = sizes.hidden_width
        self.embedding, self.positions = _embedding(n_words, width), _embedding(MAX_WORDS + 2, width)
        self.blocks = nn.ModuleList(_Gated(width, sizes.kernel, sizes.dropout) for _ in range(sizes.layers))
        self.queries, self.mixes = (nn.ModuleList(Linear(width, width) for _ in self.blocks) for _ in range(2))
        self.head = nn.Linear(width, n_words)

    def remember(self, layers: list[Tensor], summary: Tensor, lengths: Tensor) -> Memory:
        return Memory(summary, layers[-1], (layers[-1] + layers[0]) * _HALF, is_real(layers[0], lengths))

    def decode(self, memory: Memory, words: Tensor, past: Past) -> Tensor:
        states: Tensor = self.embedding(words) + self.positions(past.places(words))
        embedded = states
        for block, query, mix in zip(self.blocks, self.queries, self.mixes, strict=True):
            gated = block(states, past)
            context = attention((query(gated) + embedded) * _HALF @ memory.keys.mT, memory) @ memory.values
            states = (states + (gated + mix(context)) * _HALF) * _HALF
        return states


class _Gated(nn.Module):
    def __init__(self, width: int, kernel: int, dropout: float) -> None:
        super().__init__()
        self.kernel, self.dropout, self.filters = kernel, nn.Dropout(dropout), Linear(kernel * width, 2 * width)
        nn.init.normal_(self.filters.weight, std=math.sqrt(4 * (1 - dropout) / (kernel * width)))

    def forward(self, states: Tensor, past: Past | None) -> Tensor:
        return F.glu(self.filters(windows(self.dropout(states), self.kernel, past)))


def padded(states: Tensor, kernel: int, past: Past | None) -> Tensor:
    """`states` (batch, time, width), and what a convolution sees beyond: on both sides, or with a `past` before."""
    if past is None:
        return F.pad(states, (0, 0, kernel // 2, kernel // 2))
    joined = past.joined(states, reach=kernel - 1)
    return F.pad(joined, (0, 0, kernel - 1 + states.shape[1] - joined.shape[1], 0))


def windows(states: Tensor, kernel: int, past: Past | None) -> Tensor:
    """All that it sees at each place, (batch, time, kernel * width)."""
    wider = padded(states, kernel, past)
    return torch.cat([wider[:, first : first + states.shape[1]] for first in range(kernel)], dim=2)


def _embedding(count: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(count, width)
    nn.init.normal_(embedding.weight, std=0.1)
    return embedding
