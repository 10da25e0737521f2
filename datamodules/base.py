"""What all DataModules share: they encode with the model's vocabulary, never with one of their own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import torch
from lightning import LightningDataModule

from datamodules.batches import Examples, Loader, Task
from datamodules.cache import digest
from datamodules.errors import InputError, require_at_least, require_share
from datamodules.files import sha256
from datamodules.overlap import SEEN, TrainingRecord, recognize
from datamodules.sequences import Array, Sequences
from datamodules.splits import Split, split_by_key
from datamodules.vocabulary import UNKNOWN, Vocabulary, with_unknowns


@dataclass(kw_only=True, eq=False)
class SentenceDataModule(LightningDataModule, ABC):
    """Base of the DataModules. An objective calls `bind` before it asks for batches."""

    batch_size: int = 64
    """Sentences per training batch, over all devices. A twin counts as a sentence."""
    eval_batch_size: int = 256
    """Sentences per batch outside training. It changes no result."""
    train_size: int | None = None
    """Cap on training rows."""
    validation_size: int | None = None
    """Cap on validation rows."""
    test_size: int | None = None
    """Cap on test rows."""
    test_share: float = 0.1
    """Share of a single file that is kept for testing; 1 tests on all of it."""
    validation_share: float = 0.05
    """Share of the rest that is kept for validation."""
    split_seed: int = 0
    """Decides the split and the sample. It is separate from the seed of training."""
    min_count: int = 2
    """A word enters the vocabulary if the training rows hold it this often."""
    vocabulary_size: int | None = 50_000
    """Cap on the number of words in the vocabulary."""

    # Those that it can serve.
    tasks: ClassVar[tuple[Task, ...]] = ("lm", "mlm", "grammaticality", "number", "inflection")

    def __post_init__(self) -> None:
        super().__init__()
        require_at_least(1, batch_size=self.batch_size, eval_batch_size=self.eval_batch_size)
        require_at_least(1, train_size=self.train_size, validation_size=self.validation_size, test_size=self.test_size)
        require_at_least(1, min_count=self.min_count, vocabulary_size=self.vocabulary_size)
        require_share(test_share=self.test_share, validation_share=self.validation_share)
        self._encoded: dict[Split, tuple[Examples, pd.DataFrame]] = {}

    @property
    @abstractmethod
    def files(self) -> list[Path]:
        """The files that are read. Asking for them downloads or generates them."""

    @abstractmethod
    def learn_vocabulary(self, task: Task) -> tuple[Vocabulary, TrainingRecord]:
        """The vocabulary for a new model, from the training rows alone, and the record of those rows."""

    @abstractmethod
    def _encode(self, split: Split) -> tuple[Examples, pd.DataFrame]:
        """The split's examples, and its `items`."""

    @cached_property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of each file, by name."""
        return {file.name: sha256(file) for file in self.files}

    @property
    def split_id(self) -> str:
        """Equal for two DataModules only if neither's test rows can be the other's training rows."""
        return digest(list(self.hashes.values()), self.test_share, self.validation_share, self.split_seed)

    @property
    def notices(self) -> list[str]:
        """What a reader of results on this data must know."""
        return []

    @property
    def achieved(self) -> pd.DataFrame | None:
        """If some words' counts in training are set: the counts that they really have."""
        return None

    def bind(self, task: Task, vocabulary: Vocabulary, record: TrainingRecord) -> None:
        """Sets the task to make examples for, the vocabulary to encode with, and what the model has met."""
        if not self._encoded or (task, vocabulary) != (self.task, self.vocabulary) or record is not self.record:
            self._encoded = {}
        self.task: Task = task
        self.vocabulary: Vocabulary = vocabulary
        self.record: TrainingRecord = record

    def examples(self, split: Split) -> Examples:
        """What the model is shown. Skipped items have no examples."""
        return self._encode_once(split)[0]

    def items(self, split: Split) -> pd.DataFrame:
        """One row per item: its text, its conditions, `words`, `unknown_words`, and why it is `skipped`."""
        return self._encode_once(split)[1]

    def judged(self, items: pd.DataFrame, split: Split) -> pd.DataFrame:
        """The `items` with a model's outputs, after any verdicts that only the data can give."""
        return items

    def output_names(self) -> list[str]:
        """What the ids in `Batch.target` stand for: the model's outputs, then any that only the data has."""
        return list(self.vocabulary.outputs)

    def train_dataloader(self) -> Loader:
        seed = torch.initial_seed()
        if self.trainer is not None and self.trainer.world_size > 1:
            seed = self.trainer.strategy.broadcast(seed)  # all ranks must cut the same batches
        return self._loader("train", self.batch_size, seed)

    def val_dataloader(self) -> Loader:
        return self._loader("validation", self.eval_batch_size)

    def test_dataloader(self) -> Loader:
        return self._loader("test", self.eval_batch_size)

    def predict_dataloader(self) -> Loader:
        return self._loader("predict", self.eval_batch_size)

    def _loader(self, split: Split, batch_size: int, seed: int | None = None) -> Loader:
        rank, ranks = (0, 1) if self.trainer is None else (self.trainer.global_rank, self.trainer.world_size)
        return Loader(self.examples(split), batch_size, seed, rank, ranks)

    def _as_ids(self, text: Sequences, types: list[str], split: Split) -> tuple[Sequences, pd.DataFrame]:
        """Whole sentences of indices into `types` in the model's vocabulary, and the columns that all `items` have."""
        words = text.with_values(self.vocabulary.word_ids(types)[text.values])
        if split == "train":
            words = words.with_values(with_unknowns(words.values, self.vocabulary))
        seen = np.zeros(len(words), bool)
        if split in ("validation", "test") and self.record.split_id != self.split_id:
            seen = recognize(words, self.vocabulary, self.record.sentence_keys)
        items = pd.DataFrame({} if split == "train" else {"sentence": pd.array(text.texts(types), "str")})
        unknown = words.sums(words.values == UNKNOWN)
        return words, items.assign(words=words.lengths, unknown_words=unknown, skipped=np.where(seen, SEEN, ""))

    def _split_by_key(self, keys: Array) -> dict[Split, Array]:
        shares = {"test_share": self.test_share, "validation_share": self.validation_share}
        return split_by_key(keys, seed=self.split_seed, **shares)

    def _cap(self, split: Split) -> int | None:
        return {"train": self.train_size, "validation": self.validation_size}.get(split, self.test_size)

    def _empty_split(self, split: Split, cause: str) -> InputError:
        return InputError(f"{', '.join(map(str, self.files))}: the {split} split is empty: {cause}")

    def _encode_once(self, split: Split) -> tuple[Examples, pd.DataFrame]:
        if split not in self._encoded:
            examples, items = self._encode(split)
            if not len(examples.words):
                reasons = ", ".join(f"{n} {why}" for why, n in items["skipped"].value_counts().items())
                raise self._empty_split(split, f"every item is skipped ({reasons})")
            self._encoded[split] = examples, items
        return self._encoded[split]
