"""The memorization task of Liu et al. 2018: name the middle word of a sequence after reading all of it."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from datamodules.batches import Batch
from datamodules.errors import require_at_least
from lightning_sva.networks.readout import margins_over_all
from lightning_sva.objectives.base import Objective, Scores
from lightning_sva.objectives.metrics import Ratios
from lightning_sva.objectives.word_loss import summed_word_loss, word_head, word_log_probabilities

_SOLVED_LOSS = 0.001


class Recaller(Objective):
    """Only the layers learn: the embeddings are random and frozen, and so is the output layer, which shares them. They
    must be as wide as the top layer. Training stops once validation is all right, at a loss under 0.001.

    Args:
        watched: so many test sequences are scored at each validation, for the curves. They decide nothing.
    """

    task = "recall"
    ratios: ClassVar[Ratios] = {
        "accuracy": ("recalled", ("asked",)),
        "accuracy_commonest_word": ("is_commonest_word", ("asked",)),
    }

    def __init__(self, *, learning_rate: float = 0.01, watched: int = 1000, **options: Any) -> None:
        super().__init__(learning_rate=learning_rate, **options)
        require_at_least(0, watched=watched)
        self.watched = watched

    def build_head(self) -> None:
        nn.init.normal_(self.network.embedding.weight)
        self.head = word_head(self.network.output_width, self.network.embedding, tied=True).requires_grad_(False)

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        assert batch.label is not None
        return summed_word_loss(self.decision_states(batch), self.head, batch.label), len(batch.label)

    def score(self, batch: Batch) -> Scores:
        assert batch.label is not None
        states = self.decision_states(batch)
        columns = {
            "recalled": margins_over_all(states, self.head, batch.label) > 0,  # a tie is wrong
            "is_commonest_word": batch.words.cpu().mode(1).values.to(states.device) == batch.label,
            "asked": torch.ones_like(batch.label),
        }
        return Scores(-word_log_probabilities(states, self.head, batch.label).double().sum(), len(states), columns)

    def further_curves(self) -> dict[str, float]:
        tests = self.data.examples("test")
        rows = np.arange(min(self.watched, len(tests.words)))
        if not len(rows):
            return {}
        parts = np.split(rows, rows[:: self.data.eval_batch_size][1:])
        batches = (self.transfer_batch_to_device(tests.batch(part), self.device, 0) for part in parts)
        return {
            "test_accuracy": sum(int(self._judge(each)[1].columns["recalled"].sum()) for each in batches) / len(rows)
        }

    def has_converged(self) -> bool:
        last = self.history.rows[-1:]
        solved = any(row["validation_accuracy"] == 1 and row["validation_loss"] < _SOLVED_LOSS for row in last)
        return solved or super().has_converged()
