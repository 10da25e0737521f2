"""LANE's Composer (Liu et al. 2020): it builds a tree over a source, and picks the nodes that are to be translated."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lightning_sva.networks.base import is_real
from lightning_sva.networks.products import Linear


class Parse(NamedTuple):
    """The choices for a batch, as far as each source's length goes.

    Attributes:
        words: (batch, time), whether each word is translated by itself.
        merges: (batch, time - 1), the place of the left one of the two neighbours that each step joins.
        spans: (batch, time - 1), whether the joined span is then translated. The whole source always is.
        logp: (batch,), of all these choices; `entropy` is their mean entropy.
    """

    words: Tensor
    merges: Tensor
    spans: Tensor
    logp: Tensor
    entropy: Tensor


class Composer(nn.Module):
    """A binary Tree-LSTM. A translated node is replaced by one variable, so what it held no longer matters."""

    def __init__(self, n_words: int, width: int) -> None:
        super().__init__()
        self.leaves, self.variable = nn.Embedding(n_words, 2 * width), nn.Parameter(torch.randn(2 * width))
        self.gates, self.rank, self.ready = (
            Linear(2 * width, 5 * width),
            nn.Linear(width, 1, bias=False),
            nn.Linear(width, 1),
        )

    def forward(self, words: Tensor, lengths: Tensor) -> Parse:
        """`words` (batch, time) has no <s> or </s>. It samples in training, and otherwise takes the likeliest."""
        nodes, rows = self.leaves(words), torch.arange(len(words), device=words.device)  # output and cell side by side
        alone, *costs = self._is_ready(nodes, is_real(words, lengths))
        logp, entropy = (each.sum(1) for each in costs)
        nodes, merges, spans = torch.where(alone[:, :, None], self.variable.to(nodes), nodes), [], []
        for step in range(1, words.shape[1]):
            joined, left = self._joined(nodes[:, :-1], nodes[:, 1:]), lengths - step
            scores = _tempered(self.rank(joined.chunk(2, dim=2)[0]))[:, :, 0].masked_fill(
                ~is_real(joined, left.clamp_min(1)), -1e4
            )
            place, place_logp, place_entropy = self.choose(scores)
            ready, ready_logp, ready_entropy = self._is_ready(node := joined[rows, place], left > 1)
            logp, entropy = logp + place_logp + ready_logp, entropy + place_entropy + ready_entropy
            offsets = (torch.arange(joined.shape[1], device=words.device) - place[:, None])[:, :, None]
            node = torch.where(ready[:, None], self.variable.to(node), node)[:, None]
            nodes = torch.where(offsets < 0, nodes[:, :-1], torch.where(offsets > 0, nodes[:, 1:], node))
            merges.append(place)
            spans.append(ready | (left == 1))
        if not merges:  # DDP wants a gradient for every weight
            logp = logp + 0 * sum(each.sum() for each in self.parameters())
        steps = (torch.stack(each, dim=1) if each else words[:, :0] for each in (merges, spans))
        return Parse(alone, next(steps), next(steps), logp, entropy / (3 * lengths - 2))

    def choose(self, scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A choice along the last axis, its log probability, and the entropy."""
        logp = scores.float().log_softmax(-1)
        chosen = (logp - torch.empty_like(logp).exponential_().log() if self.training else logp).argmax(
            -1, keepdim=True
        )
        return chosen[..., 0], logp.gather(-1, chosen)[..., 0], -(logp.exp() * logp).sum(-1)

    def _is_ready(self, nodes: Tensor, is_open: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        chosen, logp, entropy = self.choose(F.pad(_tempered(self.ready(nodes.chunk(2, dim=-1)[0].tanh())), (1, 0)))
        return chosen.bool(), logp * is_open, entropy * is_open

    def _joined(self, left: Tensor, right: Tensor) -> Tensor:
        (left_output, left_cell), (right_output, right_cell) = left.chunk(2, dim=2), right.chunk(2, dim=2)
        write, keep_left, keep_right, show, new = self.gates(torch.cat([left_output, right_output], dim=2)).chunk(
            5, dim=2
        )
        cell = write.sigmoid() * new.tanh() + keep_left.sigmoid() * left_cell + keep_right.sigmoid() * right_cell
        return torch.cat([show.sigmoid() * cell.tanh(), cell], dim=2)


def _tempered(scores: Tensor) -> Tensor:
    """Odds then grow as a power of the score, not exponentially, and an early habit can still be unlearned."""
    return 2 * scores.asinh()
