"""Keeping test sentences out of training: splits by content, and a record of what a model has met."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from datamodules.sequences import Array, Sequences, scramble, word_codes
from datamodules.vocabulary import Vocabulary

Split = Literal["train", "validation", "test", "predict"]

SEEN = "seen in training"

# Two corpora hide different rare words, so sentences are compared by the model's commonest words alone.
_COMPARED_WORDS = 5000


def split_by_key(keys: Array, *, test_share: float, validation_share: float, seed: int) -> dict[Split, Array]:
    """Shuffled row numbers for each split. Rows with equal keys stay together, whatever the file's order.

    `validation_share` is a share of what the test split leaves.
    """
    salt = word_codes([str(seed)])
    draws = (scramble(keys ^ salt) >> np.uint64(11)) / 2**53
    order = np.argsort(draws, kind="stable")
    bounds = [test_share, test_share + (1 - test_share) * validation_share]
    test, validation, train = np.split(order, np.searchsorted(draws[order], bounds))
    return {"train": train, "validation": validation, "test": test}


@dataclass(frozen=True)
class TrainingRecord:
    """What a model was trained and validated on. It holds hashes, not text.

    Attributes:
        split_id: names the data and its split; other data must be checked against the keys.
        rows: the number of training sentences.
        sentence_keys: `overlap_keys` of the sentences.
        prefix_keys: `overlap_keys` of the words before each marked verb.
    """

    split_id: str
    rows: int
    sentence_keys: Array
    prefix_keys: Array


def overlap_keys(sentences: Sequences, vocabulary: Vocabulary) -> Array:
    """Hashes of sentences of vocabulary ids, in which all tags, unknown words and rare words are alike."""
    ids = np.arange(len(vocabulary), dtype=np.uint64)
    compared = vocabulary.is_word & (ids < _COMPARED_WORDS)
    return sentences.keys(scramble(np.where(compared, ids, np.uint64(1)))).view(np.int64)
