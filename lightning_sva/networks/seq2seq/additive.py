"""The encoder-decoder of Bahdanau et al. 2015, as Bastings et al. 2018 ran it on SCAN."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.vocabulary import Vocabulary
from lightning_sva.networks.base import is_real
from lightning_sva.networks.decoder import Memory
from lightning_sva.networks.lookup import find_cell
from lightning_sva.networks.past import Past
from lightning_sva.networks.recurrent import RecurrentNetwork
from lightning_sva.networks.seq2seq.base import EncoderDecoder
from lightning_sva.networks.seq2seq.looped import LoopedDecoder, attention


class AdditiveAttentionNetwork(RecurrentNetwork, EncoderDecoder):
    """A two-way encoder, and a decoder of the same cell that attends before each step and reads what it finds.

    Args:
        cell: as in `RecurrentNetwork`.
        embedding_width: width of both sides' word vectors.
        hidden_width: units of the decoder, and of each direction of the encoder.
        dropout: dropout on the word vectors, the encoder's output and the decoder's.
        predict_from_word: let the previous word reach the output layer directly. Without it, this is GRU-dep.
    """

    def __init__(
        self,
        *,
        cell: str = "gru",
        embedding_width: int = 32,
        hidden_width: int = 64,
        dropout: float = 0.0,
        predict_from_word: bool = True,
    ) -> None:
        super().__init__(
            cell=cell,
            embedding_width=embedding_width,
            hidden_width=hidden_width,
            bidirectional=True,
            dropout=dropout,
            outer_dropout=dropout,
        )
        self.predict_from_word = predict_from_word

    def new_decoder(self, vocabulary: Vocabulary) -> _Decoder:
        return _Decoder(self, len(vocabulary.outputs))


class _Decoder(LoopedDecoder):
    def __init__(self, sizes: AdditiveAttentionNetwork, n_words: int) -> None:
        super().__init__()
        width, word_width, source_width = sizes.hidden_width, sizes.embedding_width, sizes.output_width
        self.embedding, self.dropout = nn.Embedding(n_words, word_width), nn.Dropout(sizes.dropout)
        self.cell = find_cell(sizes.cell)(word_width + source_width, width)
        self.summary, self.keys = nn.Linear(source_width, width), nn.Linear(source_width, width)
        self.query, self.score = nn.Linear(width, width, bias=False), nn.Linear(width, 1, bias=False)
        self.from_word = nn.Linear(word_width, width, bias=False) if sizes.predict_from_word else None
        self.combine, self.head = nn.Linear(width + source_width, width), nn.Linear(width, n_words)

    def remember(self, layers: list[Tensor], summary: Tensor, lengths: Tensor) -> Memory:
        top = layers[-1].contiguous()
        return Memory(self.summary(summary).tanh(), self.keys(top), top, is_real(top, lengths))

    def decode(self, memory: Memory, words: Tensor, past: Past) -> Tensor:
        embedded = self.dropout(self.embedding(words))
        states = self.combine(self.loop(memory, embedded, past))
        result: Tensor = self.dropout(states + self.from_word(embedded) if self.from_word else states)
        return result

    def step(self, memory: Memory, inputs: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        scores = self.score((memory.keys + self.query(state[0])[:, None]).tanh()).mT
        context = (attention(scores, memory) @ memory.values)[:, 0]
        state = self.stepped(F.linear(torch.cat([inputs, context], 1), self.cell.input_weight, self.cell.bias), state)
        return torch.cat([state[0], context], 1), state
