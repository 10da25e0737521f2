"""Splits by content, so that no sentence or twin falls on both sides."""

from typing import Literal

import numpy as np

from datamodules.sequences import Array, scramble, word_codes

Split = Literal["train", "validation", "test", "predict"]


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
