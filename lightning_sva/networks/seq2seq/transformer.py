"""The Transformer (Vaswani et al. 2017) and the Universal Transformer (Dehghani et al. 2019), as encoder-decoders."""

from collections.abc import Iterator
from typing import Literal

import torch
from torch import Tensor, nn

from datamodules.errors import InputError, require_at_least, require_one_of, require_share
from datamodules.vocabulary import Vocabulary
from lightning_sva.networks.attention import Block, SourceAttention, require_heads, rotary_turns
from lightning_sva.networks.base import is_real
from lightning_sva.networks.decoder import Memory
from lightning_sva.networks.past import Past
from lightning_sva.networks.seq2seq.base import CachedDecoder, EncoderDecoder

Positions = Literal["absolute", "relative"]

MAX_LAYERS = 1000
_LONGEST_WAVE = 10_000.0  # words per radian


class Seq2SeqTransformer(EncoderDecoder):
    """Blocks that are normalised at their inputs. The decoder's output layer is its embedding.

    Args:
        hidden_width: width of all vectors.
        feedforward_width: width inside the feed-forward layers.
        layers: blocks on each side.
        heads: attention heads; `hidden_width` must be an even multiple of it.
        positions: "absolute" adds sinusoids to the words. "relative" turns the queries and keys of self-attention
            (Su et al. 2021), and gives attention to the source no positions.
        universal: each side applies one block `layers` times. Absolute positions, and the step's number, are then
            added each time.
        dropout: dropout on the word vectors, and on what each attention and feed-forward layer adds.
    """

    def __init__(
        self,
        *,
        hidden_width: int = 64,
        feedforward_width: int = 128,
        layers: int = 2,
        heads: int = 4,
        positions: Positions = "absolute",
        universal: bool = False,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        require_at_least(1, hidden_width=hidden_width, feedforward_width=feedforward_width, layers=layers, heads=heads)
        require_one_of(Positions, positions=positions)
        require_share(dropout=dropout)
        if layers > MAX_LAYERS:
            raise InputError(f"layers must be at most {MAX_LAYERS}, not {layers}")
        require_heads(hidden_width, heads)
        self.hidden_width, self.feedforward_width, self.output_width = hidden_width, feedforward_width, hidden_width
        self.layers, self.heads, self.positions = layers, heads, positions
        self.universal, self.dropout = universal, dropout
        self.stack = _Stack(self)

    def build(self, vocabulary_size: int) -> None:
        self.embedding = scaled_embedding(vocabulary_size, self.hidden_width)

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        layers, visible = [self.embedding(words)], is_real(words, lengths)[:, None, None]
        places = torch.arange(words.shape[1], device=words.device)
        states = self.stack.start(layers[0])
        for block, signal, turns in self.stack.steps(places):
            layers.append(states := block(states + signal, turns, visible))
        return [*layers[:-1], self.stack.norm(states)]

    def new_decoder(self, vocabulary: Vocabulary) -> _Decoder:
        return _Decoder(self, len(vocabulary.outputs))


class _Stack(nn.Module):
    """One side's blocks, and what each is told of the places."""

    def __init__(self, sizes: Seq2SeqTransformer) -> None:
        super().__init__()
        self.width, self.heads, self.depth = sizes.hidden_width, sizes.heads, sizes.layers
        self.is_relative, self.is_universal = sizes.positions == "relative", sizes.universal
        self.blocks = nn.ModuleList(
            Block(self.width, self.heads, self.depth, sizes.dropout, sizes.feedforward_width)
            for _ in range(1 if sizes.universal else self.depth)
        )
        self.dropout, self.norm = nn.Dropout(sizes.dropout), nn.LayerNorm(self.width)

    def start(self, embedded: Tensor) -> Tensor:
        states: Tensor = self.dropout(embedded * self.width**0.5)
        return states

    def steps(self, places: Tensor) -> Iterator[tuple[Block, Tensor | float, Tensor | None]]:
        """Each block, what is added to its input, and its rotary turns."""
        turns = rotary_turns(places, self.width // self.heads) if self.is_relative else None
        waves = 0.0 if self.is_relative else sinusoids(places, self.width)
        for step in range(self.depth):
            block = self.blocks[step % len(self.blocks)]
            assert isinstance(block, Block)
            if self.is_universal:
                yield block, waves + sinusoids(places.new_tensor([step]), self.width), turns
            else:
                yield block, 0.0 if step else waves, turns


class _Decoder(CachedDecoder):
    def __init__(self, sizes: Seq2SeqTransformer, n_words: int) -> None:
        super().__init__()
        self.embedding, self.stack = scaled_embedding(n_words, sizes.hidden_width), _Stack(sizes)
        self.sources = nn.ModuleList(
            SourceAttention(sizes.hidden_width, sizes.heads, sizes.dropout) for _ in self.stack.blocks
        )
        self.head = nn.Linear(sizes.hidden_width, n_words)
        self.head.weight = self.embedding.weight

    def remember(self, layers: list[Tensor], summary: Tensor, lengths: Tensor) -> Memory:
        return source_memory(self.sources, layers[-1], summary, lengths)

    def decode(self, memory: Memory, words: Tensor, past: Past) -> Tensor:
        states = self.stack.start(self.embedding(words))
        for step, (block, signal, turns) in enumerate(self.stack.steps(past.places(words))):
            states, index = block.attend(states + signal, turns, None, past), step % len(self.sources)
            states = block.feed(states + self.sources[index](states, memory, index))
        result: Tensor = self.stack.norm(states)
        return result


def source_memory(sources: nn.ModuleList, top: Tensor, summary: Tensor, lengths: Tensor) -> Memory:
    """Keys and values (batch, sources, heads, time, width) for each of these `SourceAttention`s."""
    both = torch.stack([each.keys_and_values(top) for each in sources if isinstance(each, SourceAttention)], dim=2)
    return Memory(summary, both[0], both[1], is_real(top, lengths))


def scaled_embedding(n_words: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(n_words, width)
    nn.init.normal_(embedding.weight, std=width**-0.5)
    return embedding


def sinusoids(places: Tensor, width: int) -> Tensor:
    """(time, width)."""
    angles = places[:, None] * _LONGEST_WAVE ** (-torch.arange(0, width, 2, device=places.device) / width)
    return torch.cat([angles.sin(), angles.cos()], dim=1)
