"""Sequence to sequence: any network as the encoder, any cell in the decoder."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from datamodules.batches import Batch, Task
from datamodules.errors import require_at_least
from datamodules.sequences import MAX_WORDS
from datamodules.vocabulary import PAD
from lightning_sva.networks import RecurrentNetwork
from lightning_sva.networks.decoder import AnyDecoder, Decoder, Memory
from lightning_sva.networks.search import Hypotheses, beam_search
from lightning_sva.objectives.base import Objective, Scores
from lightning_sva.objectives.word_loss import (
    start_as_unigram_model,
    summed_word_loss,
    word_log_probabilities,
)

_SPARE_WORDS = 10
_WORDS_AT_ONCE = 1024


class Translator(Objective):
    """An encoder-decoder. `network` is the encoder. Outside training it also writes out each translation.

    Args:
        decoder_cell: the decoder's cell, named as in `RecurrentNetwork`.
        decoder_cell_options: keyword arguments of that cell.
        decoder_width: width of the decoder's embeddings and layers.
        decoder_layers: number of its recurrent layers.
        decoder_dropout: dropout on its embeddings, its layers and its output.
        attention: if false, the decoder gets only the encoder's summary of the source.
        beam_width: hypotheses kept for each source; 1 is greedy.
        length_penalty: a hypothesis's log probability is divided by its length to this power.
        max_length_ratio: an output has at most so many words for each of the source, and ten more.
    """

    task: ClassVar[Task] = "translation"
    adjustable: ClassVar[tuple[str, ...]] = ("beam_width", "length_penalty", "max_length_ratio")
    decoder: AnyDecoder

    def __init__(
        self,
        *,
        decoder_cell: str = "lstm",
        decoder_cell_options: dict[str, Any] | None = None,
        decoder_width: int = 256,
        decoder_layers: int = 1,
        decoder_dropout: float = 0.15,
        attention: bool = True,
        beam_width: int = 5,
        length_penalty: float = 1.0,
        max_length_ratio: float = 2.0,
        learning_rate: float = 0.003,
        **options: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **options)
        require_at_least(1, beam_width=beam_width, decoder_width=decoder_width, decoder_layers=decoder_layers)
        require_at_least(0, length_penalty=length_penalty, max_length_ratio=max_length_ratio)
        self.decoder_cell, self.decoder_cell_options = decoder_cell, decoder_cell_options
        self.decoder_width, self.decoder_layers, self.decoder_dropout = decoder_width, decoder_layers, decoder_dropout
        self.attention, self.beam_width = attention, beam_width
        self.length_penalty, self.max_length_ratio = length_penalty, max_length_ratio

    def build_head(self) -> None:
        self.decoder = self.recurrent_decoder(len(self.vocabulary.outputs))

    def recurrent_decoder(self, n_words: int) -> Decoder:
        network = RecurrentNetwork(
            cell=self.decoder_cell,
            cell_options=self.decoder_cell_options,
            embedding_width=self.decoder_width,
            hidden_width=self.decoder_width,
            layers=self.decoder_layers,
            dropout=self.decoder_dropout,
            outer_dropout=self.decoder_dropout,
        )
        return Decoder(network, self.network.output_width, n_words, self.attention)

    def translate(self, words: Tensor, lengths: Tensor) -> list[str]:
        """The best output for each row of `words` (batch, time), which are framed by <s> and </s>."""
        return [self.vocabulary.output_text(found[0][0]) for found in self.search(words, lengths)]

    def search(self, words: Tensor, lengths: Tensor, limits: Tensor | None = None) -> list[Hypotheses]:
        limits = self.limits(lengths) if limits is None else limits
        return beam_search(self.decoder, self.memory(words, lengths), limits, self.beam_width, self.length_penalty)

    def limits(self, lengths: Tensor) -> Tensor:
        """The most words in each output."""
        return (self.max_length_ratio * (lengths - 2) + _SPARE_WORDS).long().clamp_max(MAX_WORDS)

    def on_train_start(self) -> None:
        super().on_train_start()
        if self.global_step == 0:
            self.begin_training()

    def begin_training(self) -> None:
        target = self.data.examples("train").sequences["target"]
        start_as_unigram_model(self._head, target.values[target.positions() > 0])

    def predictions_per_example(self) -> float:
        return float(self.data.examples("train").sequences["target"].lengths.mean() - 1)

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        states, targets, _ = self.predictions(batch)
        return summed_word_loss(states, self._head, targets), len(targets)

    def score(self, batch: Batch) -> Scores:
        if batch.target is None:
            return Scores(None, 0, {}, {"output": self.translate(batch.words, batch.lengths)})
        states, targets, real = self.predictions(batch)
        by_word = torch.zeros_like(real, dtype=torch.float64)
        by_word[real] = word_log_probabilities(states, self._head, targets).double()
        texts = {} if self.is_fitting else {"output": self.translate(batch.words, batch.lengths)}
        return Scores(-by_word.sum(), len(targets), {"logp": by_word.sum(1), "predictions": real.sum(1)}, texts)

    @property
    def _head(self) -> nn.Linear:
        assert isinstance(self.decoder, Decoder)
        return self.decoder.head

    @property
    def is_fitting(self) -> bool:
        return self._trainer is not None and self.trainer.state.fn == "fit"

    def memory(self, words: Tensor, lengths: Tensor) -> Memory:
        layers = self.network(words, lengths)
        return self.decoder.remember(layers, self.network.summarize(layers[-1], lengths), lengths)

    def forced(self, batch: Batch) -> dict[str, Tensor]:
        """Each target's log probability, and whether greedy decoding would get it `right`."""
        states, targets, real = self.predictions(batch)
        logp, missed = torch.zeros_like(real, dtype=torch.float64), torch.zeros_like(real)
        found = []
        for some, wanted in zip(states.split(_WORDS_AT_ONCE), targets[:, None].split(_WORDS_AT_ONCE), strict=True):
            scores = self.decoder.head(some).float().log_softmax(1)
            found.append(torch.cat([scores.gather(1, wanted), scores.argmax(1, keepdim=True) != wanted], dim=1))
        both = torch.cat(found)  # (words, its log probability or whether another word is likelier)
        logp[real], missed[real] = both[:, 0].double(), both[:, 1] > 0
        return {"logp": logp.sum(1), "right": ~missed.any(1)}

    def predictions(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The states that predict a real word, those words, and a mask (batch, time) of their places."""
        assert batch.target is not None
        real = batch.target[:, 1:] != PAD
        states = self.decoder(self.memory(batch.words, batch.lengths), batch.target[:, :-1], real.sum(1))
        return states[real], batch.target[:, 1:][real], real
