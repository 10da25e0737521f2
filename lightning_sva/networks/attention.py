"""The parts of a Transformer."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.errors import InputError
from lightning_sva.networks.decoder import Memory
from lightning_sva.networks.past import Past
from lightning_sva.networks.products import Linear

_SLOWEST_TURN = 1000.0  # words per radian; sentences are short


class Block(nn.Module):
    """Self-attention and a feed-forward layer, each normalised at its input, for a stack of `depth` blocks."""

    def __init__(self, width: int, heads: int, depth: int, dropout: float, feedforward_width: int) -> None:
        super().__init__()
        self.heads, self.dropout = heads, nn.Dropout(dropout)
        self.attention_norm, self.feedforward_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.queries_keys_values, self.mix = Linear(width, 3 * width), Linear(width, width)
        self.expand, self.contract = Linear(width, feedforward_width), Linear(feedforward_width, width)
        with torch.no_grad():
            for last in (self.mix, self.contract):
                last.weight.div_(math.sqrt(2 * depth))  # so that the sum of all blocks starts small

    def forward(self, states: Tensor, turns: Tensor | None, visible: Tensor | None) -> Tensor:
        return self.feed(self.attend(states, turns, visible))

    def attend(self, states: Tensor, turns: Tensor | None, visible: Tensor | None, past: Past | None = None) -> Tensor:
        """`states` is (batch, time, width). Without `visible`, each word sees itself and those before it."""
        attended = self_attention(
            self.queries_keys_values(self.attention_norm(states)), self.heads, turns, visible, past
        )
        result: Tensor = states + self.dropout(self.mix(attended))
        return result

    def feed(self, states: Tensor) -> Tensor:
        result: Tensor = states + self.dropout(self.contract(self.expand(self.feedforward_norm(states)).relu()))
        return result


class SourceAttention(nn.Module):
    """What a decoder adds to its states from the source."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout, self.norm = heads, nn.Dropout(dropout), nn.LayerNorm(width)
        self.queries, self.keys_values, self.mix = Linear(width, width), Linear(width, 2 * width), Linear(width, width)

    def keys_and_values(self, source: Tensor) -> Tensor:
        """(2, batch, heads, time, width)."""
        both: Tensor = self.keys_values(source).unflatten(2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return both

    def forward(self, states: Tensor, memory: Memory, index: int) -> Tensor:
        """`index` picks this module's keys and values in `memory`."""
        queries = self.queries(self.norm(states)).unflatten(2, (self.heads, -1)).transpose(1, 2)
        keys, values, visible = memory.keys[:, index], memory.values[:, index], memory.real[:, None, None]
        attended = F.scaled_dot_product_attention(queries, keys, values, visible)
        result: Tensor = self.dropout(self.mix(attended.transpose(1, 2).flatten(2)))
        return result


def self_attention(
    projected: Tensor, heads: int, turns: Tensor | None, visible: Tensor | None, past: Past | None
) -> Tensor:
    """From queries, keys and values side by side, (batch, time, 3 * width), to (batch, time, width)."""
    queries, keys, values = (each.transpose(1, 2) for each in projected.unflatten(2, (3, heads, -1)).unbind(2))
    if turns is not None:
        queries, keys = _rotated(queries, turns), _rotated(keys, turns)
    if past is not None:
        keys, values = past.joined(keys, dim=2), past.joined(values, dim=2)
    is_causal = visible is None and queries.shape[2] == keys.shape[2]  # a single new word sees all
    return (
        F.scaled_dot_product_attention(queries, keys, values, visible, is_causal=is_causal).transpose(1, 2).flatten(2)
    )


def require_heads(width: int, heads: int) -> None:
    if width % (2 * heads):
        raise InputError(f"hidden_width must be a multiple of twice the {heads} heads, not {width}")


def rotary_turns(places: Tensor, head_width: int) -> Tensor:
    """Unit complex numbers (time, head_width / 2) (Su et al. 2021)."""
    pairs = head_width // 2
    angles = places[:, None] * _SLOWEST_TURN ** (-torch.arange(pairs, device=places.device) / pairs)
    return torch.polar(torch.ones_like(angles), angles)


def _rotated(vectors: Tensor, turns: Tensor) -> Tensor:
    """Turns each two neighbouring units by their angle at that place."""
    exact = vectors.to(torch.promote_types(vectors.dtype, torch.float32))
    return torch.view_as_real(torch.view_as_complex(exact.unflatten(3, (-1, 2))) * turns).flatten(3).to(vectors.dtype)
