"""The permutation-equivariant encoder-decoder of Gordon et al. 2020.

Each vector is (channels, group) flattened. Moving every word one step along its cycle rolls the last axis.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.errors import InputError, require_at_least
from datamodules.vocabulary import UNKNOWN, Vocabulary
from lightning_sva.networks.base import is_real
from lightning_sva.networks.decoder import Memory
from lightning_sva.networks.fused import fused_lstm
from lightning_sva.networks.past import Past
from lightning_sva.networks.recurrent import reverse
from lightning_sva.networks.seq2seq.base import CachedDecoder, EncoderDecoder
from lightning_sva.networks.seq2seq.looped import attention


class EquivariantNetwork(EncoderDecoder):
    """LSTMs and attention in which each matrix product is a convolution over a cyclic group.

    Moving the source's words along their cycle moves the output's along theirs, whatever the weights. Being told
    the cycles is extra supervision.

    Args:
        cycle: source words in the order of their cycle, each with the output word that goes with it.
        channels: width for each element of the group.
    """

    def __init__(self, *, cycle: list[list[str]], channels: int = 24) -> None:
        super().__init__()
        require_at_least(1, channels=channels)
        sides = list(zip(*cycle, strict=False))
        if len(cycle) < 2 or any(len(pair) != 2 for pair in cycle) or any(len({*side}) < len(side) for side in sides):
            raise InputError(f"cycle needs two or more pairs of a source word and an output word, each once: {cycle}")
        self.cycle, self.channels, self.output_width = cycle, channels, 2 * channels * len(cycle)
        self.ahead, self.behind = (_LSTM(channels, len(cycle)) for _ in range(2))

    def build(self, vocabulary_size: int) -> None:
        self.embedding: _Words = _Words(vocabulary_size, self.channels, len(self.cycle))

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        inputs = self.embedding(words.T)
        behind = reverse(self.behind(reverse(inputs, lengths))[0], lengths)
        return [inputs.transpose(0, 1), torch.cat([self.ahead(inputs)[0], behind], dim=2).transpose(0, 1)]

    def new_decoder(self, vocabulary: Vocabulary) -> _Decoder:
        sources, targets = zip(*self.cycle, strict=True)
        self.embedding.set_cycle(vocabulary, sources)
        decoder = _Decoder(len(vocabulary.outputs), self.channels, len(self.cycle))
        for words in (decoder.embedding, decoder.head):
            words.set_cycle(vocabulary.output_words, targets)
        return decoder


class _Decoder(CachedDecoder):
    head: _Head

    def __init__(self, n_words: int, channels: int, order: int) -> None:
        super().__init__()
        self.embedding, self.head = _Words(n_words, channels, order), _Head(n_words, channels, order)
        self.lstm, self.combine = _LSTM(channels, order), _Convolution(3 * channels, channels, order)
        self.summary, self.keys = (_Convolution(2 * channels, channels, order) for _ in range(2))

    def remember(self, layers: list[Tensor], summary: Tensor, lengths: Tensor) -> Memory:
        return Memory(self.summary(summary), self.keys(layers[-1]), layers[-1], is_real(layers[-1], lengths))

    def decode(self, memory: Memory, words: Tensor, past: Past) -> Tensor:
        states, past.kept = self.lstm(self.embedding(words.T) + memory.summary, past.earlier)
        states = states.transpose(0, 1)
        context = attention(states @ memory.keys.mT, memory) @ memory.values  # a dot product is invariant
        result: Tensor = self.combine(torch.cat([states, context], dim=2)).tanh()
        return result


class _Words(nn.Embedding):
    """At element g, a word has the vector of the word g steps before it."""

    before: Tensor  # (words, group)

    def __init__(self, n_words: int, channels: int, order: int) -> None:
        super().__init__(n_words, channels)
        nn.init.normal_(self.weight, std=0.2)
        self.register_buffer("before", torch.arange(n_words)[:, None].repeat(1, order))

    def set_cycle(self, vocabulary: Vocabulary, cycle: Sequence[str]) -> None:
        ids = torch.from_numpy(vocabulary.word_ids(cycle)).long()
        if missing := [word for word, number in zip(cycle, ids, strict=True) if number == UNKNOWN]:
            raise InputError(f"the cycle has {missing[0]!r}, but that side of the training pairs does not")
        self.before[ids] = torch.stack([ids.roll(steps) for steps in range(len(ids))], dim=1)

    def matrix(self) -> Tensor:
        return self.weight[self.before].mT.flatten(1)

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(input, self.matrix())


class _Head(_Words):
    """A cycle's words share their bias. The released code gives each its own, and so is not exactly equivariant."""

    def __init__(self, n_words: int, channels: int, order: int) -> None:
        super().__init__(n_words, channels, order)
        self.bias = nn.Parameter(torch.zeros(n_words))

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.matrix(), self.bias[self.before.amin(1)])


class _Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, order: int) -> None:
        super().__init__()
        bound = (inputs * order) ** -0.5
        self.filters = nn.Parameter(torch.empty(outputs, inputs, order).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def as_linear(self) -> tuple[Tensor, Tensor]:
        """A matrix of circulant blocks, and its bias."""
        order = self.filters.shape[2]
        blocks = torch.stack([self.filters.roll(steps, 2) for steps in range(order)], dim=1)
        return blocks.flatten(2).flatten(0, 1), self.bias.repeat_interleave(order)

    def forward(self, states: Tensor) -> Tensor:
        return F.linear(states, *self.as_linear())


class _LSTM(nn.Module):
    """torch's kernel, with convolutions for weights."""

    def __init__(self, channels: int, order: int) -> None:
        super().__init__()
        self.from_input, self.from_state = (_Convolution(channels, 4 * channels, order) for _ in range(2))
        nn.init.ones_(self.from_input.bias[channels : 2 * channels])

    def forward(self, inputs: Tensor, before: Sequence[Tensor] = ()) -> tuple[Tensor, list[Tensor]]:
        """The outputs for `inputs` (time, batch, width), and the last states (batch, width)."""
        (first, bias), (second, other_bias) = self.from_input.as_linear(), self.from_state.as_linear()
        state = [each[None].contiguous() for each in before or [torch.zeros_like(inputs[0])] * 2]
        outputs, *after = fused_lstm(inputs, state, [first, second, bias, other_bias])
        return outputs, [each[0] for each in after]
