"""Language modelling from the left and from the right."""

from typing import Any

import torch
from torch import Tensor

from datamodules.batches import Batch
from datamodules.errors import InputError
from datamodules.vocabulary import PAD
from lightning_sva.networks import TwoStackNetwork
from lightning_sva.objectives.base import Objective, Scores
from lightning_sva.objectives.word_loss import (
    start_as_unigram_model,
    summed_word_loss,
    word_head,
    word_log_probabilities,
)


class TwoWayLanguageModel(Objective):
    """One stack predicts the next word and the other the word before; neither sees the word that it predicts.
    They share the embeddings and the output layer. Perplexity is over the predictions of both.

    Args:
        tie_embeddings: use the word vectors as the output matrix too; they must be as wide as one stack.
    """

    task = "two-way-lm"

    def __init__(self, *, tie_embeddings: bool = False, **options: Any) -> None:
        super().__init__(**options)
        if not isinstance(self.network, TwoStackNetwork):
            raise InputError("TwoWayLanguageModel needs model.network: TwoStackNetwork, whose directions never meet")
        self.tie_embeddings = tie_embeddings

    def build_head(self) -> None:
        self.head = word_head(self.network.output_width // 2, self.network.embedding, self.tie_embeddings)

    def on_train_start(self) -> None:
        super().on_train_start()
        if self.global_step == 0:
            start_as_unigram_model(self.head, self.data.examples("train").words.values)

    def predictions_per_example(self) -> float:
        return 2 * float(self.data.examples("train").words.lengths.mean() - 1)

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        states, targets, _ = self._predictions(batch)
        return summed_word_loss(states, self.head, targets), len(targets)

    def score(self, batch: Batch) -> Scores:
        states, targets, real = self._predictions(batch)
        by_word = real.new_zeros(2, *real.shape, dtype=torch.float64)
        by_word[:, real] = word_log_probabilities(states, self.head, targets).double().view(2, -1)
        forward, backward = by_word.sum(2)
        columns = {"logp": forward + backward, "logp_forward": forward, "predictions": 2 * real.sum(1)}
        return Scores(-columns["logp"].sum(), len(targets), columns)

    def _predictions(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The forward and then the backward states, their targets, and a mask (batch, time - 1) of adjacent words."""
        forward, backward = self.network(batch.words, batch.lengths)[-1].chunk(2, dim=2)
        real = batch.words[:, 1:] != PAD
        states = torch.cat([forward[:, :-1][real], backward[:, 1:][real]])
        return states, torch.cat([batch.words[:, 1:][real], batch.words[:, :-1][real]]), real
