"""The three supervised objectives of Linzen, Dupoux & Goldberg 2016. They differ in what the data shows them."""

from typing import ClassVar

from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.batches import Batch
from lightning_sva.objectives.base import Objective, Scores


class BinaryClassifier(Objective):
    """A logistic output on the network's summary of its input.

    Attributes:
        positive: the name of class 1.
    """

    positive: ClassVar[str]

    def build_head(self) -> None:
        self.head = nn.Linear(self.network.output_width, 1)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        """The log odds of the positive class, (batch,)."""
        logits: Tensor = self.head(self.network.summarize(self.network(words, lengths)[-1], lengths))
        return logits.squeeze(1).float()

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        assert batch.label is not None
        logits = self(batch.words, batch.lengths)
        return F.binary_cross_entropy_with_logits(logits, batch.label.float(), reduction="sum"), len(logits)

    def score(self, batch: Batch) -> Scores:
        logits = self(batch.words, batch.lengths)
        columns = {f"p_{self.positive}": logits.sigmoid()}
        if batch.label is None:
            return Scores(None, 0, columns)
        margin = logits * (2 * batch.label - 1)
        columns |= {self.positive: batch.label.bool(), "margin": margin}
        return Scores(F.softplus(-margin).double().sum(), len(logits), columns)


class GrammaticalityClassifier(BinaryClassifier):
    """Judges whole sentences. Each comes with a twin whose verb has the wrong number (Bansal et al. 2021)."""

    task = "grammaticality"
    positive = "grammatical"


class NumberPredictor(BinaryClassifier):
    """Reads the words before the verb and predicts its number."""

    task = "number"
    positive = "plural"


class VerbInflector(BinaryClassifier):
    """Reads the words before the verb and the verb's singular form, and predicts its number."""

    task = "inflection"
    positive = "plural"
