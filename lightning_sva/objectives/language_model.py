"""Next-word prediction. Agreement is never a training signal here, only a test."""

from typing import Any

import torch
from torch import Tensor

from datamodules.batches import Batch
from datamodules.errors import InputError
from lightning_sva.networks.readout import margins
from lightning_sva.objectives.base import Objective, Scores
from lightning_sva.objectives.word_loss import (
    start_as_unigram_model,
    summed_word_loss,
    word_head,
    word_log_probabilities,
)


class LanguageModel(Objective):
    """Predicts each word, and the sentence's end. It agrees if, after the words before the verb, the right form
    is strictly more probable than the wrong one.

    Args:
        tie_embeddings: use the word vectors as the output matrix too; they must be as wide as the top layer.
    """

    task = "lm"

    def __init__(self, *, learning_rate: float = 0.01, tie_embeddings: bool = False, **options: Any) -> None:
        super().__init__(learning_rate=learning_rate, **options)
        if not self.network.causal:
            raise InputError("a language model cannot be bidirectional: it would see the word that it predicts")
        self.tie_embeddings = tie_embeddings

    def build_head(self) -> None:
        self.head = word_head(self.network.output_width, self.network.embedding, self.tie_embeddings)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        """The top layer after each word but the last, (batch, time - 1, width)."""
        top: Tensor = self.network(words[:, :-1], lengths - 1)[-1]
        return top

    def on_train_start(self) -> None:
        super().on_train_start()
        if self.global_step == 0:
            words = self.data.examples("train").words
            start_as_unigram_model(self.head, words.values[words.positions() > 0])

    def decision_states(self, batch: Batch) -> Tensor:
        return _before_verb(self(batch.words, batch.lengths), batch)

    def predictions_per_example(self) -> float:
        return float(self.data.examples("train").words.lengths.mean() - 1)

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        states, targets, _ = _predictions(self(batch.words, batch.lengths), batch)
        return summed_word_loss(states, self.head, targets), len(targets)

    def score(self, batch: Batch) -> Scores:
        top = self(batch.words, batch.lengths)
        states, targets, places = _predictions(top, batch)
        by_word = torch.zeros(top.shape[1], len(top), dtype=torch.float64, device=top.device)
        by_word.view(-1)[places] = word_log_probabilities(states, self.head, targets).double()
        columns = {"logp": by_word.sum(0)}
        if batch.foil is not None and batch.label is not None:
            columns["margin"] = margins(_before_verb(top, batch), self.head, batch.label, batch.foil)
        return Scores(-columns["logp"].sum(), len(targets), columns)


def _before_verb(top: Tensor, batch: Batch) -> Tensor:
    return top[torch.arange(len(top), device=top.device), batch.position]


def _predictions(top: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """The states that predict a real word, those words, and their places in a flat (time, batch) grid."""
    steps = torch.arange(1, batch.words.shape[1], device=top.device)
    places = (steps[:, None] < batch.lengths).flatten().nonzero().squeeze(1)
    return (top.transpose(0, 1).flatten(0, 1).index_select(0, places), batch.words.T[1:].flatten()[places], places)
