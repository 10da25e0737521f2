"""Two systems that keep order and meaning apart: one stream decides where to look, the other what a word there means.

In both, layer 0 holds the meanings, and the decoder never reads its own outputs.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.errors import require_at_least
from datamodules.sequences import MAX_WORDS
from datamodules.vocabulary import END, PAD, Vocabulary
from lightning_sva.networks.base import follows_start, is_real
from lightning_sva.networks.cells import LSTM
from lightning_sva.networks.decoder import Memory
from lightning_sva.networks.past import Past
from lightning_sva.networks.recurrent import RecurrentNetwork
from lightning_sva.networks.seq2seq.base import EncoderDecoder
from lightning_sva.networks.seq2seq.looped import LoopedDecoder, attention

_END_LOGIT = 12.0


def _two_way(input_width: int, hidden_width: int) -> RecurrentNetwork:
    return RecurrentNetwork(
        embedding_width=input_width, hidden_width=hidden_width, bidirectional=True, cell_options={"forget_bias": 1.0}
    )


class SyntacticAttentionNetwork(EncoderDecoder):
    """Russin et al. 2019. The syntax stream sees a word's neighbours, but not the word itself.

    Args:
        meaning_width: width of the meanings.
        syntax_width: width of the syntax stream's word vectors, and of each direction of its first layer.
        hidden_width: units in each direction of its second layer. The decoder has twice as many.
        dropout: dropout on both streams' word vectors.
    """

    def __init__(
        self, *, meaning_width: int = 60, syntax_width: int = 16, hidden_width: int = 48, dropout: float = 0.5
    ) -> None:
        super().__init__()
        require_at_least(1, meaning_width=meaning_width, syntax_width=syntax_width, hidden_width=hidden_width)
        self.meaning_width, self.syntax_width, self.hidden_width = meaning_width, syntax_width, hidden_width
        self.dropout, self.output_width = dropout, 2 * hidden_width
        self.neighbours, self.context = _two_way(syntax_width, syntax_width), _two_way(2 * syntax_width, hidden_width)

    def build(self, vocabulary_size: int) -> None:
        self.embedding = nn.Embedding(vocabulary_size, self.meaning_width)
        self.syntax = nn.Embedding(vocabulary_size, self.syntax_width)
        self.ends = nn.Parameter(torch.randn(2, 2 * self.syntax_width))  # in place of the neighbours of <s> and </s>

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        meanings, syntax = (
            F.dropout(each(words), self.dropout, self.training) for each in (self.embedding, self.syntax)
        )
        ahead, behind = self.neighbours.over(syntax, lengths)[-1].chunk(2, dim=2)
        steps = torch.arange(words.shape[1], device=words.device)[:, None]
        around = torch.where(steps == 0, self.ends[0], torch.cat([ahead.roll(1, 1), behind.roll(-1, 1)], dim=2))
        around = torch.where(steps == lengths[:, None, None] - 1, self.ends[1], around)
        return [meanings, *self.context.over(around, lengths)]

    def summarize(self, top: Tensor, lengths: Tensor) -> Tensor:
        return self.context.summarize(top, lengths)

    def new_decoder(self, vocabulary: Vocabulary) -> _SyntacticDecoder:
        return _SyntacticDecoder(self.output_width, self.meaning_width, len(vocabulary.outputs))


class _PointingDecoder(LoopedDecoder):
    """An output's logits are a mean of those of the source's words.

    <s> cannot be pointed at, and </s> always means the end. Left free, either would come to stand for a word that
    only ever occurs alone, such as SCAN's "jump", whose own meaning would then never be learned.
    """

    def __init__(self, width: int, meaning_width: int, n_words: int) -> None:
        super().__init__()
        self.cell, self.head = LSTM(width, width, forget_bias=1.0), nn.Identity()
        self.meanings = nn.Linear(meaning_width, n_words, bias=False)

    def remember(self, layers: list[Tensor], summary: Tensor, lengths: Tensor) -> Memory:
        logits, real = self.meanings(layers[0]), follows_start(layers[0], lengths)
        end = _END_LOGIT * (torch.arange(logits.shape[2], device=logits.device) == END)
        values = torch.where(is_real(logits, lengths - 1)[:, :, None], logits, end)
        return Memory(summary, layers[-1].contiguous(), values, real)

    def look(self, memory: Memory, state: list[Tensor]) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Dot-product attention: its weights (batch, source), the keys under them, and the state that follows."""
        weights = attention(state[0][:, None] @ memory.keys.mT, memory)
        context = (weights @ memory.keys)[:, 0]
        return weights[:, 0], context, self.stepped(F.linear(context, self.cell.input_weight, self.cell.bias), state)


class _SyntacticDecoder(_PointingDecoder):
    def __init__(self, width: int, meaning_width: int, n_words: int) -> None:
        super().__init__(width, meaning_width, n_words)
        self.summary = nn.Linear(width, width)

    def remember(self, layers: list[Tensor], summary: Tensor, lengths: Tensor) -> Memory:
        return super().remember(layers, self.summary(summary).relu(), lengths)

    def decode(self, memory: Memory, words: Tensor, past: Past) -> Tensor:
        return self.loop(memory, words, past) @ memory.values

    def step(self, memory: Memory, inputs: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        weights, _, state = self.look(memory, state)
        return weights, state


class CGPSNetwork(EncoderDecoder):
    """Li et al. 2019. Noise and a penalty make both word vectors small, so that words of one function become alike.

    Args:
        meaning_width: width of the primitive vectors.
        function_width: width of the functional ones.
        hidden_width: units in each direction of the encoder. The decoder has twice as many.
        noise: in training, the standard deviation of what is added to both vectors.
        penalty_weight: that of the vectors' mean squares, summed over the words of an example.
    """

    def __init__(
        self,
        *,
        meaning_width: int = 16,
        function_width: int = 8,
        hidden_width: int = 32,
        noise: float = 1.0,
        penalty_weight: float = 0.1,
    ) -> None:
        super().__init__()
        require_at_least(1, meaning_width=meaning_width, function_width=function_width, hidden_width=hidden_width)
        require_at_least(0, noise=noise, penalty_weight=penalty_weight)
        self.meaning_width, self.function_width, self.hidden_width = meaning_width, function_width, hidden_width
        self.noise, self.penalty_weight, self.output_width = noise, penalty_weight, 2 * hidden_width
        self.context = _two_way(function_width, hidden_width)

    def build(self, vocabulary_size: int) -> None:
        self.embedding = nn.Embedding(vocabulary_size, self.meaning_width)
        self.functions = nn.Embedding(vocabulary_size, self.function_width)
        for each in (self.embedding, self.functions):
            nn.init.uniform_(each.weight, -1, 1)

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        vectors = [each(words) for each in (self.embedding, self.functions)]
        meanings, functions = [x + self.noise * torch.randn_like(x) for x in vectors] if self.training else vectors
        return [meanings, *self.context.over(functions, lengths)]

    def summarize(self, top: Tensor, lengths: Tensor) -> Tensor:
        return self.context.summarize(top, lengths)

    def penalty(self, words: Tensor, lengths: Tensor) -> Tensor:
        by_word = self.embedding.weight.square().mean(1) + self.functions.weight.square().mean(1)
        return self.penalty_weight * (by_word[words] * (words != PAD)).sum()

    def new_decoder(self, vocabulary: Vocabulary) -> _PlaceDecoder:
        return _PlaceDecoder(self.output_width, self.meaning_width, len(vocabulary.outputs))


class _PlaceDecoder(_PointingDecoder):
    """A linear layer scores the source's places."""

    def __init__(self, width: int, meaning_width: int, n_words: int) -> None:
        super().__init__(width, meaning_width, n_words)
        self.places = nn.Linear(2 * width, MAX_WORDS + 2)

    def decode(self, memory: Memory, words: Tensor, past: Past) -> Tensor:
        length = memory.real.shape[1]
        scores = F.linear(self.loop(memory, words, past), self.places.weight[:length], self.places.bias[:length])
        return attention(scores, memory) @ memory.values

    def step(self, memory: Memory, inputs: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        _, context, state = self.look(memory, state)
        return torch.cat([state[0], context], 1), state
