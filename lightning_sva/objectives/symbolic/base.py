"""What the symbolic systems share."""

from abc import abstractmethod
from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor

from datamodules.base import SentenceDataModule
from datamodules.batches import Batch
from datamodules.errors import InputError
from datamodules.sequences import Sequences
from datamodules.vocabulary import END, PAD, START
from lightning_sva.networks import RecurrentNetwork
from lightning_sva.objectives.base import Scores
from lightning_sva.objectives.seq2seq import Seq2Seq

Ids = tuple[int, ...]


class SymbolicSeq2Seq(Seq2Seq):
    """It gives no probabilities, so its loss outside training is the share of wrong pairs.

    It draws its own training examples; a batch of the data only says how many.
    """

    adjustable = ()

    @abstractmethod
    def answers(self, sources: list[Ids]) -> list[Ids]:
        """The output for each source, both without <s> and </s>."""

    def build_head(self) -> None:
        if not isinstance(self.network, RecurrentNetwork) or self._system:
            raise InputError(f"{type(self).__name__} needs a RecurrentNetwork, not a {type(self.network).__name__}")
        if self.label_smoothing or self.weigh_pairs_alike:
            raise InputError(f"label_smoothing and weigh_pairs_alike would do nothing in a {type(self).__name__}")

    @property
    def reads_by_word(self) -> bool:
        return False

    def translate(self, words: Tensor, lengths: Tensor) -> list[str]:
        return [*map(self.vocabulary.output_text, self.answers(unframed(words)))]

    def begin_training(self) -> None:
        """There is nothing to set."""

    def predictions_per_example(self) -> float:
        return 1.0

    def score(self, batch: Batch) -> Scores:
        found = self.answers(unframed(batch.words))
        texts = {"output": [self.vocabulary.output_text(each) for each in found]}
        if batch.target is None:
            return Scores(None, 0, {}, texts)
        right = torch.tensor([a == b for a, b in zip(found, unframed(batch.target), strict=True)], device=self.device)
        return Scores(
            (~right).sum().double(), len(right), {"right": right, "pairs": torch.ones_like(batch.lengths)}, texts
        )

    def training_pairs(self, data: SentenceDataModule) -> list[tuple[Ids, Ids]]:
        """Each once."""
        examples = data.examples("train")
        sides = (np.split(each.values, each.offsets[1:-1]) for each in (examples.words, examples.sequences["target"]))
        return list(
            dict.fromkeys((tuple(a[1:-1].tolist()), tuple(b[1:-1].tolist())) for a, b in zip(*sides, strict=True))
        )

    def new_random(self) -> Random:
        """It follows torch's generator, which is seeded for each rank and kept in checkpoints."""
        return Random(int(torch.randint(1 << 62, ())))

    def framed(self, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Padded words (rows, time) between <s> and </s>, and their lengths."""
        values = np.fromiter((word for row in rows for word in row), np.int64)
        words = Sequences.of_lengths(values, np.array([*map(len, rows)])).framed(START, END)
        padded = torch.from_numpy(words.padded(np.arange(len(rows)), PAD))
        return padded.to(self.device), torch.from_numpy(words.lengths).to(self.device)


def unframed(words: Tensor) -> list[Ids]:
    return [tuple(row[1 : row.index(END)]) for row in words.tolist()]
