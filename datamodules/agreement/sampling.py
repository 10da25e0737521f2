"""The training sets of Bansal, Bhatt & Agarwal 2021."""

from typing import Literal

import numpy as np

from datamodules.sequences import Array

Sampling = Literal["natural", "selective", "intermediate"]

# Their intermediate set caps the rows without an attractor at 47,959 of 103,360.
_INTERMEDIATE_PLAIN_SHARE = 47_959 / 103_360


def sample(attractors: Array, sampling: Sampling, cap: int | None, equal_size: bool) -> Array:
    """Picks from shuffled rows, given each row's attractor count, and returns their places in order.

    "natural" takes rows as they come, "selective" only those with an attractor, and "intermediate" caps the
    others at 46%. With `equal_size`, all three take as many rows as "selective" can.
    """
    hard, plain = np.flatnonzero(attractors > 0), np.flatnonzero(attractors <= 0)
    size = len(hard) if equal_size else len(attractors)
    size = size if cap is None else min(size, cap)
    if sampling == "natural":
        return np.arange(size)
    if sampling == "selective":
        return hard[:size]
    size = min(size, int(len(hard) / (1 - _INTERMEDIATE_PLAIN_SHARE)))
    return np.union1d(hard, plain[: round(size * _INTERMEDIATE_PLAIN_SHARE)])[:size]
