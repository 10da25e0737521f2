"""The perceptron rule for stochastic units, one pattern after the other."""

import numpy as np
from threadpoolctl import ThreadpoolController

from datamodules.sequences import Array

_BLOCK = 64
_POOLS = ThreadpoolController()  # these products are too small to share out, and torch's threads are waiting too


def perceptron_pass(
    weights: Array, inputs: Array, targets: Array, temperature: float, random: np.random.Generator
) -> Array:
    """The change in `weights` (inputs, outputs) from learning the rows of `inputs` and `targets` in their order.

    A unit fires with probability sigmoid(net input / temperature), and its weights change by its error times their
    inputs. Within a block, what the earlier patterns' changes add to a net input follows from their overlap with it,
    so the weights themselves are touched once per block. All sums are whole numbers, and so exact.
    """
    current = weights.copy()
    draws = random.random(targets.shape, np.float32).clip(min=1e-9)
    hurdles = temperature * np.log(draws / (1 - draws))
    with _POOLS.limit(limits=1, user_api="blas"):
        for start in range(0, len(inputs), _BLOCK):
            block = slice(start, start + _BLOCK)
            some, errors = inputs[block], np.zeros_like(targets[block])
            needed, overlaps = hurdles[block] - some @ current, some @ some.T
            for error, target, overlap, need in zip(errors, targets[block], overlaps, needed, strict=True):
                np.subtract(target, overlap @ errors > need, out=error)
            current += some.T @ errors
    return np.asarray(current - weights)
