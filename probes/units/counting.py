"""Counting neurons (Liu et al. 2018): units whose value tells the step, and what recall loses without them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from datamodules.sequences import Array, stretches_within
from probes.units.protocols import Questions, Traceable, Unit, units_of

COUNTER_R2 = 0.8  # a unit that explains this much of the step's variance is called a counter

_VALUES_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class Counting:
    """Least squares from the memory to the step. Units are ranked on the sequences that were fitted, best first.

    Attributes:
        r2: each unit's R squared on the held-out sequences, and `r2_together` that of all units.
        n: the held-out sequences that were used.
        mean: (units, steps), over the held-out sequences, at all of their steps; `sd` likewise.
    """

    units: list[Unit]
    r2: Array
    r2_together: float
    n: int
    mean: Array
    sd: Array

    @property
    def counters(self) -> list[Unit]:
        return [unit for unit, r2 in zip(self.units, self.r2, strict=True) if r2 >= COUNTER_R2]


def find_counters(model: Traceable, fitted: Questions, held_out: Questions, steps: int) -> Counting:
    """Regresses over the first `steps` of equally long sequences. A cell without a `cell` state gives its output."""
    units = units_of(model, [name for name, sites in model.layers.items() if sites[0].layer and not sites[0].backward])
    train, test = _memory(model, fitted, units)[:, :steps], _memory(model, held_out, units)
    x, y = train.reshape(-1, len(units)), np.tile(np.arange(steps), len(train))
    test_x, test_y = test[:, :steps].reshape(-1, len(units)), np.tile(np.arange(steps), len(test))
    centre = x.mean(0)
    spread, covariance = x.var(0), (y - y.mean()) @ (x - centre) / len(y)
    slopes = np.divide(covariance, spread, out=np.zeros(len(units)), where=spread > 1e-12)
    guesses = y.mean() + (test_x - centre) * slopes
    r2 = r2_score(np.broadcast_to(test_y[:, None], guesses.shape), guesses, multioutput="raw_values")
    order = np.argsort(-slopes * covariance, kind="stable")
    together = float(LinearRegression().fit(x, y).score(test_x, test_y))
    return Counting(
        [units[i] for i in order], r2[order], together, len(test), test.mean(0).T[order], test.std(0).T[order]
    )


def recalled_without(model: Traceable, questions: Questions, units: Sequence[Unit]) -> Array:
    """Whether each answer is right once the units are zeroed at every step."""
    return model.run(questions, [edit for unit in units for edit in unit.removed()]).margins > 0


def recalled_without_random(
    model: Traceable, questions: Questions, pool: Sequence[Unit], count: int, draws: int
) -> list[Array]:
    """`recalled_without` for each of several draws of `count` units, each on its own share of the questions."""
    random = np.random.default_rng(0)
    return [
        recalled_without(
            model, questions.take(rows), [pool[int(i)] for i in random.choice(len(pool), count, replace=False)]
        )
        for rows in np.array_split(np.arange(len(questions)), min(draws, len(questions)))
    ]


def _memory(model: Traceable, questions: Questions, units: Sequence[Unit]) -> Array:
    """(sequences, steps, units), for as many of the sequences as `_VALUES_AT_ONCE` allows."""
    layers = dict.fromkeys(unit.sites for unit in units)
    sites = [next((site for site in layer if site.name == "cell"), layer[0]) for layer in layers]
    some = np.arange(next(stretches_within(questions.ids.lengths * len(units), _VALUES_AT_ONCE)).stop)
    states = model.run(questions.take(some), record=sites).states
    return torch.cat([states[site] for site in sites], dim=2).double().numpy()
