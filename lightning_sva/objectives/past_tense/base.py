"""What the models of the past tense share: each ranks forms for a stem, and weighs forms that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from datamodules.base import SentenceDataModule
from datamodules.batches import Batch, Task
from datamodules.errors import InputError
from datamodules.splits import Split
from datamodules.verbs.forms import PAST
from datamodules.verbs.module import VerbDataModule
from datamodules.vocabulary import END
from lightning_sva.objectives.base import Objective, Scores
from lightning_sva.objectives.metrics import Ratios

Ranked = list[tuple[Sequence[int], float]]  # forms, each with a score from 0 to 1, the best first

_WATCHED = 200  # training verbs of each kind


class PastTenseModel(Objective, ABC):
    """Base of the three.

    Attributes:
        needs_phonemes: whether it codes its symbols by their features.
        is_staged: whether it follows the data's schedule.
    """

    task: ClassVar[Task] = "past-tense"
    ratios: ClassVar[Ratios] = {"exact_match": ("right", ("asked",))}
    needs_phonemes: ClassVar[bool] = True
    is_staged: ClassVar[bool] = False

    @abstractmethod
    def ranked(self, batch: Batch) -> list[Ranked]:
        """For each stem."""

    @abstractmethod
    def assess(self, batch: Batch) -> dict[str, Tensor]:
        """For each target: `logp`; whether it is `right` at first go, without a search; and any further columns."""

    def weigh(self, batch: Batch) -> Tensor:
        """A score for each target. Rows with the same `item` are rival forms of one stem."""
        return self.assess(batch)["logp"].exp()

    def score(self, batch: Batch) -> Scores:
        columns = {} if batch.target is None else self.assess(batch) | {"asked": torch.ones_like(batch.item)}
        loss = -columns.pop("logp").sum() if columns else None
        if self._trainer is not None and self.trainer.state.fn == "fit":
            return Scores(loss, len(batch.item), columns)
        found, words = self.ranked(batch), self.vocabulary.outputs
        forms = [[[words[symbol] for symbol in form] for form, _ in each] for each in found]
        return Scores(loss, len(found), columns, {"forms": forms, "scores": [[s for _, s in each] for each in found]})

    def require_suitable(self, data: VerbDataModule) -> None:
        if self.needs_phonemes and data.symbols != "phonemes":
            raise InputError(f"a {type(self).__name__} codes phonemes by their features, so it cannot read spelling")
        if data.schedule != "all" and not self.is_staged:
            raise InputError(f"the schedule {data.schedule} is for the PatternAssociator")

    def prepare_for(self, data: SentenceDataModule, *splits: Split) -> None:
        if isinstance(data, VerbDataModule):
            self.require_suitable(data)
        super().prepare_for(data, *splits)

    def further_curves(self) -> dict[str, float]:
        """How many of the training verbs' pasts are right: where a U would show."""
        assert isinstance(self.data, VerbDataModule)
        verbs, found = [each.verb for each in self.data.verbs("train")], {}
        for name, regular in (("regular", True), ("irregular", False)):
            if len(rows := np.flatnonzero([verb.tag == PAST and verb.regular == regular for verb in verbs])[:_WATCHED]):
                batch = self.transfer_batch_to_device(self.data.examples("train").batch(rows), self.device, 0)
                found[f"train_exact_match_{name}"] = float(self._judge(batch)[1].columns["right"].double().mean())
        return found


def unframed(ids: Tensor) -> list[list[int]]:
    """The rows of a batch's words or targets, without <s>, </s> and padding."""
    return [[symbol for symbol in row if symbol > END] for row in ids.tolist()]
