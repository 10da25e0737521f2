"""The Evolved Transformer (So et al. 2019), whose cells an architecture search found."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.errors import require_at_least, require_share
from datamodules.vocabulary import Vocabulary
from lightning_sva.networks.attention import Block, SourceAttention, require_heads, self_attention
from lightning_sva.networks.base import is_real
from lightning_sva.networks.decoder import Memory
from lightning_sva.networks.past import Past
from lightning_sva.networks.products import Linear
from lightning_sva.networks.seq2seq.base import CachedDecoder, EncoderDecoder
from lightning_sva.networks.seq2seq.convolutional import padded, windows
from lightning_sva.networks.seq2seq.transformer import scaled_embedding, sinusoids, source_memory


class EvolvedTransformer(EncoderDecoder):
    """Cells of attention and separable convolutions, over absolute positions. A narrower branch is padded with zeros.

    Args:
        hidden_width: width of all vectors.
        encoder_cells: cells in the encoder; `decoder_cells` likewise.
        heads: attention heads; `hidden_width` must be a multiple of twice as many.
        dropout: dropout on what each stage adds.
    """

    def __init__(
        self,
        *,
        hidden_width: int = 48,
        encoder_cells: int = 1,
        decoder_cells: int = 1,
        heads: int = 4,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        require_at_least(
            1, hidden_width=hidden_width, encoder_cells=encoder_cells, decoder_cells=decoder_cells, heads=heads
        )
        require_share(dropout=dropout)
        require_heads(hidden_width, heads)
        self.hidden_width, self.output_width, self.heads, self.dropout = hidden_width, hidden_width, heads, dropout
        self.encoder_cells, self.decoder_cells = encoder_cells, decoder_cells
        self.cells = nn.ModuleList(_EncoderCell(hidden_width, heads, dropout) for _ in range(encoder_cells))
        self.norm = nn.LayerNorm(hidden_width)

    def build(self, vocabulary_size: int) -> None:
        self.embedding = scaled_embedding(vocabulary_size, self.hidden_width)

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        layers, real = [self.embedding(words)], is_real(words, lengths)
        states = _placed(layers[0], torch.arange(words.shape[1], device=words.device))
        for cell in self.cells:
            layers.append(states := cell(states, real))
        return [*layers[:-1], self.norm(states)]

    def new_decoder(self, vocabulary: Vocabulary) -> _Decoder:
        return _Decoder(self, len(vocabulary.outputs))


class _EncoderCell(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.gate = nn.Sequential(nn.LayerNorm(width), Linear(width, 2 * width), nn.GLU(), nn.Dropout(dropout))
        self.norm, self.middle_norm, self.dropout = nn.LayerNorm(width), nn.LayerNorm(4 * width), nn.Dropout(dropout)
        self.wide, self.narrow = Linear(width, 4 * width), Linear(3 * width, width // 2)
        self.separable, self.block = _Separable(4 * width, width // 2, 9), Block(width, heads, 1, dropout, 4 * width)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        states = states + self.gate(states)
        inputs = self.norm(states) * real[:, :, None]
        both = _sum(self.wide(inputs).relu(), self.narrow(windows(inputs, 3, None)).relu())
        states = _sum(states, self.dropout(self.separable(self.middle_norm(both) * real[:, :, None], None)))
        result: Tensor = self.block(states, None, real[:, None, None])
        return result


class _DecoderCell(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.first, self.second = _SelfAttention(width, 2 * heads), _SelfAttention(width, heads)
        self.norm, self.middle_norm, self.dropout = nn.LayerNorm(width), nn.LayerNorm(2 * width), nn.Dropout(dropout)
        self.wide, self.narrow = _Separable(width, 2 * width, 11), _Separable(width, width // 2, 7)
        self.separable = _Separable(2 * width, width, 7)
        inside = Linear(width, 4 * width), nn.SiLU(), nn.LayerNorm(4 * width), Linear(4 * width, width)
        self.feed = nn.Sequential(nn.LayerNorm(width), *inside)

    def forward(self, states: Tensor, memory: Memory, sources: nn.ModuleList, index: int, past: Past) -> Tensor:
        """It attends to the source with `sources[index]`, and later with the next one."""
        states = states + self.dropout(self.first(states, past)) + sources[index](states, memory, index)
        inputs = self.norm(states)
        both = _sum(self.wide(inputs, past).relu(), self.narrow(inputs, past))
        states = states + self.dropout(self.separable(self.middle_norm(both), past))
        states = states + self.dropout(self.second(states, past))
        states = states + sources[index + 1](states, memory, index + 1)
        result: Tensor = states + self.dropout(self.feed(states))
        return result


class _Decoder(CachedDecoder):
    def __init__(self, sizes: EvolvedTransformer, n_words: int) -> None:
        super().__init__()
        width, options = sizes.hidden_width, (sizes.hidden_width, sizes.heads, sizes.dropout)
        self.embedding, self.norm, self.head = (
            scaled_embedding(n_words, width),
            nn.LayerNorm(width),
            nn.Linear(width, n_words),
        )
        self.cells = nn.ModuleList(_DecoderCell(*options) for _ in range(sizes.decoder_cells))
        self.sources = nn.ModuleList(SourceAttention(*options) for _ in range(2 * sizes.decoder_cells))
        self.head.weight = self.embedding.weight

    def remember(self, layers: list[Tensor], summary: Tensor, lengths: Tensor) -> Memory:
        return source_memory(self.sources, layers[-1], summary, lengths)

    def decode(self, memory: Memory, words: Tensor, past: Past) -> Tensor:
        states = _placed(self.embedding(words), past.places(words))
        for number, cell in enumerate(self.cells):
            states = cell(states, memory, self.sources, 2 * number, past)
        result: Tensor = self.norm(states)
        return result


class _SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.mix = heads, Linear(width, width)
        self.project = nn.Sequential(nn.LayerNorm(width), Linear(width, 3 * width))

    def forward(self, states: Tensor, past: Past) -> Tensor:
        result: Tensor = self.mix(self_attention(self.project(states), self.heads, None, None, past))
        return result


class _Separable(nn.Module):
    """A convolution of each channel by itself, and then a linear layer."""

    def __init__(self, width: int, output_width: int, kernel: int) -> None:
        super().__init__()
        self.kernel, self.mix = kernel, Linear(width, output_width)
        self.filters = nn.Conv2d(width, width, (1, kernel), groups=width, bias=False)

    def forward(self, states: Tensor, past: Past | None) -> Tensor:
        image = padded(states, self.kernel, past).mT[:, :, None]  # channels last, which has the fast kernels
        result: Tensor = self.mix(self.filters(image)[:, :, 0].mT)
        return result


def _placed(embedded: Tensor, places: Tensor) -> Tensor:
    return embedded * embedded.shape[2] ** 0.5 + sinusoids(places, embedded.shape[2])  # type: ignore[no-any-return]


def _sum(wide: Tensor, narrow: Tensor) -> Tensor:
    return wide + F.pad(narrow, (0, wide.shape[2] - narrow.shape[2]))
