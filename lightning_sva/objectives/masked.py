"""Masked language modelling. As for the language model, agreement is only a test."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from datamodules.batches import Batch
from datamodules.errors import InputError, require_share
from datamodules.sequences import scramble, uniform_draws
from datamodules.vocabulary import SPECIALS
from lightning_sva.networks.readout import margins
from lightning_sva.objectives.base import Objective, Scores, is_word
from lightning_sva.objectives.word_loss import (
    start_as_unigram_model,
    summed_word_loss,
    word_head,
    word_log_probabilities,
)

_MASKED_SHARE, _SWAPPED_SHARE = 0.8, 0.1  # of the chosen words; the rest are shown as they are
_TESTED_EVERY = 7


class MaskedLanguageModel(Objective):
    """Predicts hidden words from both sides (Devlin et al. 2019), without next-sentence prediction. It agrees if, with
    the verb masked, the right form is strictly more probable than the wrong one. The mask's id follows the last word's.

    Args:
        mask_rate: the share of training words to predict. Each sentence has one at least.
        tie_embeddings: use the word vectors as the output matrix too; they must be as wide as the top layer.
    """

    task = "mlm"
    extra_ids = 1

    def __init__(
        self, *, learning_rate: float = 0.003, mask_rate: float = 0.15, tie_embeddings: bool = False, **options: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **options)
        require_share(mask_rate=mask_rate)
        if self.network.causal:
            raise InputError("a masked language model reads both ways, so it needs model.network.bidirectional true")
        self.mask_rate, self.tie_embeddings, self._seed = mask_rate, tie_embeddings, 0

    def build_head(self) -> None:
        self.head = word_head(self.network.output_width, self.network.embedding, self.tie_embeddings)

    def on_train_start(self) -> None:
        super().on_train_start()
        self._seed = getattr(self.trainer.train_dataloader, "seed", 0)
        if self.global_step == 0:
            words = self.data.examples("train").words
            inside = (words.positions() > 0) & (words.positions() < words.spread(words.lengths) - 1)
            start_as_unigram_model(self.head, words.values[inside])

    def predictions_per_example(self) -> float:
        return max(1.0, self.mask_rate * float(self.data.examples("train").words.lengths.mean() - 2))

    def corrupted(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The words to show, and which to predict; both (batch, time)."""
        choice, kind, other = self._draws(batch)
        choice = choice.masked_fill(~is_word(batch), 2)
        chosen = (choice < self.mask_rate) | (choice == choice.amin(1, keepdim=True))
        swapped = len(SPECIALS) + (other * (len(self.vocabulary) - len(SPECIALS))).long()
        shown = torch.where(kind < _MASKED_SHARE + _SWAPPED_SHARE, swapped, batch.words)
        shown = shown.masked_fill(kind < _MASKED_SHARE, len(self.vocabulary))
        return torch.where(chosen, shown, batch.words), chosen

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        shown, chosen = self.corrupted(batch)
        states = self.network(shown, batch.lengths)[-1][chosen]
        return summed_word_loss(states, self.head, batch.words[chosen]), len(states)

    def score(self, batch: Batch) -> Scores:
        """The loss is that of every seventh word, from a place that the sentence alone decides."""
        steps = torch.arange(batch.words.shape[1], device=batch.words.device)
        first = batch.words.sum(1) % (batch.lengths - 2).clamp_max(_TESTED_EVERY)
        chosen = is_word(batch) & ((steps - 1) % _TESTED_EVERY == first[:, None])
        by_word = torch.zeros_like(chosen, dtype=torch.float64)
        by_word[chosen] = word_log_probabilities(self._hidden(batch, chosen), self.head, batch.words[chosen]).double()
        columns = {"logp": by_word.sum(1), "predictions": chosen.sum(1)}
        if batch.foil is not None and batch.label is not None:
            columns["margin"] = margins(self.decision_states(batch), self.head, batch.label, batch.foil)
        return Scores(-by_word.sum(), int(chosen.sum()), columns)

    def decision_states(self, batch: Batch) -> Tensor:
        assert batch.position is not None
        steps = torch.arange(batch.words.shape[1], device=batch.words.device)
        return self._hidden(batch, steps == batch.position[:, None] + 1)

    def _hidden(self, batch: Batch, chosen: Tensor) -> Tensor:
        """The top layer (chosen, width) at the chosen words, which are masked."""
        top: Tensor = self.network(batch.words.masked_fill(chosen, len(self.vocabulary)), batch.lengths)[-1]
        return top[chosen]

    def _draws(self, batch: Batch) -> Tensor:
        """Uniform numbers (3, batch, time) that depend on the seed, the epoch and the word's place in the data alone,
        so that any number of devices hides the same words.
        """
        salt = np.random.SeedSequence([self._seed, self.current_epoch]).generate_state(3, np.uint64)[:, None, None]
        rows = scramble(batch.item.cpu().numpy().astype(np.uint64)[:, None] + salt)
        draws = uniform_draws(rows + np.arange(batch.words.shape[1], dtype=np.uint64))
        return torch.from_numpy(draws).to(batch.words.device)
