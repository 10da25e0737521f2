"""Recurrent decoders in which attention feeds the next step, so that training too goes step by step."""

from abc import abstractmethod

import torch
from torch import Tensor

from lightning_sva.networks.cells import Cell
from lightning_sva.networks.decoder import Memory
from lightning_sva.networks.past import Past
from lightning_sva.networks.seq2seq.base import CachedDecoder


class LoopedDecoder(CachedDecoder):
    """Its state is the cell's, which starts from `Memory.summary`."""

    cell: Cell

    @abstractmethod
    def step(self, memory: Memory, inputs: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """What the step puts out, and the next state."""

    def loop(self, memory: Memory, inputs: Tensor, past: Past) -> Tensor:
        """The outputs (batch, time, width) for `inputs` (batch, time, ...)."""
        zeros = [torch.zeros_like(memory.summary)] * (len(self.cell.states) - 1)
        state, outputs = list(past.earlier) or [memory.summary, *zeros], []
        for each in inputs.unbind(1):
            output, state = self.step(memory, each, state)
            outputs.append(output)
        past.kept = state
        return torch.stack(outputs, dim=1)

    def stepped(self, from_input: Tensor, state: list[Tensor]) -> list[Tensor]:
        found = self.cell(from_input, state[0] @ self.cell.recurrent_weight().T, *state)
        return [found[name] for name in self.cell.states]


def attention(scores: Tensor, memory: Memory) -> Tensor:
    """The weights for `scores` (batch, queries, source), without padding."""
    return torch.where(memory.real[:, None], scores, -torch.inf).softmax(2)
