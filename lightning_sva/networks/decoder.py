"""A recurrent decoder that attends to the vectors of any encoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.errors import InputError
from lightning_sva.networks.recurrent import RecurrentNetwork

State = list[list[Tensor]]  # for each layer, its cell's states


class Memory(NamedTuple):
    """What the decoder knows of a batch of sources.

    Attributes:
        summary: (batch, embedding width), added to the decoder's input at every step.
        values: (batch, time, width), the encoder's top layer; `keys` is the same in the decoder's width.
        real: (batch, time), false at padding.
    """

    summary: Tensor
    keys: Tensor
    values: Tensor
    real: Tensor

    def take(self, rows: Tensor) -> "Memory":
        return Memory(*(part[rows] for part in self))


class Decoder(nn.Module):
    """Luong et al.'s (2015) bilinear attention on top of a one-way network, without input feeding.

    The source's summary enters with each word rather than as the first state. So any cell decodes, and training
    runs over whole sentences at the encoder's speed.
    """

    def __init__(self, network: RecurrentNetwork, encoder_width: int, n_words: int, attention: bool) -> None:
        super().__init__()
        if not network.causal:
            raise InputError("a decoder cannot be bidirectional: it would see the word that it predicts")
        network.build(n_words)
        self.network, width = network, network.output_width
        self.summary = nn.Linear(encoder_width, network.embedding_width)
        self.keys = nn.Linear(encoder_width, width, bias=False) if attention else None
        self.combine = nn.Linear(width + encoder_width * attention, width)
        self.head = nn.Linear(width, n_words)

    def remember(self, top: Tensor, summary: Tensor, lengths: Tensor) -> Memory:
        real = torch.arange(top.shape[1], device=top.device) < lengths[:, None]
        return Memory(self.summary(summary), self.keys(top) if self.keys else top, top, real)

    def forward(self, memory: Memory, words: Tensor, lengths: Tensor) -> Tensor:
        """The vector (batch, time, width) from which `head` predicts what follows each of `words`."""
        return self._attend(memory, self.network(words, lengths, extra=memory.summary[:, None])[-1])

    def advance(self, memory: Memory, words: Tensor, before: State | None) -> tuple[Tensor, State]:
        """One step for `words` (batch * beam,), in which each source's hypotheses are neighbours.

        Returns:
            The log probabilities (batch * beam, vocabulary) of the next word, and the new state.
        """
        summary = memory.summary.repeat_interleave(len(words) // len(memory.real), dim=0)
        after = self.network.advance(words, before, extra=summary)
        outputs = self._attend(memory, after[-1][0].unflatten(0, (len(memory.real), -1)))
        return self.head(outputs.flatten(0, 1)).float().log_softmax(1), after

    def _attend(self, memory: Memory, states: Tensor) -> Tensor:
        if self.keys:
            scores = (states @ memory.keys.mT).masked_fill(~memory.real[:, None], -torch.inf)
            states = torch.cat([states, scores.softmax(2) @ memory.values], dim=2)
        return F.dropout(self.combine(states).tanh(), self.network.outer_dropout, self.training)
