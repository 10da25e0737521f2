"""Splits by content, so that no sentence or twin falls on both sides."""

import re
from typing import Literal

import numpy as np

from datamodules.sequences import Array, uniform_draws, word_codes

Split = Literal["train", "validation", "test", "predict"]

_PART = re.compile(
    r"(?<![a-z])(?:(train(?:ing)?)|(dev(?:el(?:opment)?)?|val(?:id(?:ation)?)?)|(test(?:ing)?))(?![a-z])"
)


def part_named(name: str) -> Literal["train", "dev", "test"] | None:
    """The part of a split that a file's name gives: by the last word for one in it, as in en_ewt-ud-dev.conllu."""
    if not (found := _PART.findall(name.lower())):
        return None
    train, dev, _ = found[-1]
    return "train" if train else "dev" if dev else "test"


def split_by_key(keys: Array, *, test_share: float, validation_share: float, seed: int) -> dict[Split, Array]:
    """Shuffled row numbers for each split. Rows with equal keys stay together, whatever the file's order.

    `validation_share` is a share of what the test split leaves.
    """
    salt = word_codes([str(seed)])
    draws = uniform_draws(keys ^ salt)
    order = np.argsort(draws, kind="stable")
    return split_at_shares(order, draws, test_share, validation_share)


def split_at_shares(order: Array, places: Array, test_share: float, validation_share: float) -> dict[Split, Array]:
    """Cuts the rows in `order`, along which their `places` rise from 0 to 1."""
    bounds = [test_share, test_share + (1 - test_share) * validation_share]
    test, validation, train = np.split(order, np.searchsorted(places[order], bounds))
    return {"train": train, "validation": validation, "test": test}
