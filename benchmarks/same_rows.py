"""A DataModule that trains on the baseline's very sentences, with a vocabulary as large as the baseline's."""

from dataclasses import dataclass

import numpy as np

from datamodules.agreement.corpus import NO_VALUE, PENN_TAGS
from datamodules.agreement.modules import LinzenDataModule
from datamodules.batches import Task
from datamodules.overlap import TrainingRecord
from datamodules.sequences import Array
from datamodules.splits import Split
from datamodules.vocabulary import SPECIALS, Vocabulary, frequent_words


@dataclass(kw_only=True, eq=False)
class SameRowsDataModule(LinzenDataModule):
    train_rows: str = ""
    """An .npy file of row numbers."""

    def rows(self, split: Split) -> Array:
        train: Array = np.load(self.train_rows)[: self.train_size]
        if split == "train":
            assert (self.corpus["foil"][train] != NO_VALUE).all()
            return train
        rows: Array = np.setdiff1d(super().rows(split), train)
        return rows

    def learn_vocabulary(self, task: Task) -> tuple[Vocabulary, TrainingRecord]:
        words = frequent_words(self.corpus.types, self.corpus.words.values, 1, None)
        tags = tuple(sorted({"VBZ", "VBP"} | PENN_TAGS.intersection(words)))
        vocabulary = Vocabulary((*SPECIALS, *(word for word in words if word not in tags), *tags), tags)
        return vocabulary, super().learn_vocabulary(task)[1]
