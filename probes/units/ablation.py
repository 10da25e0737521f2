"""Number units (Lakretz et al. 2019): single units without which agreement fails."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats
from tqdm.auto import tqdm

from datamodules.sequences import Array
from probes.units.protocols import HasSweep, Questions, Traceable, Unit

LEAST_LOSS = 0.10  # of accuracy, for one number of the subject
LEAST_INTACT = 0.60  # of balanced accuracy; below it there is no agreement to lose


def sweep(model: Traceable, questions: Questions, units: Sequence[Unit]) -> Array:
    """The margins (units, questions) with each unit in turn zeroed at every step."""
    if isinstance(model, HasSweep):
        return model.sweep(questions, units)
    bar = tqdm(units, "Ablating", unit=" units", delay=2, leave=False, disable=None)
    return np.stack([model.run(questions, unit.removed()).margins.astype(np.float32) for unit in bar])


def rank_units(units: Sequence[Unit], ablated: Array, intact: Array, plural: Array, groups: Array) -> pd.DataFrame:
    """One row per unit, number units first, with what it costs in the group of items where it costs most.

    `loss` is the mean of `loss_singular` and `loss_plural`. A number unit costs one number `LEAST_LOSS`, beyond chance
    by a sign test among so many, in a group on which the intact model agrees. A unit that only tilts all answers
    is none: the other number may win back at most half of the log odds that the one loses.

    Args:
        ablated: the margins (units, items) without each unit; `intact` has those of the whole model.
        groups: each item's construction or other group.
    """
    named = [name for name in pd.unique(groups) if len(set(plural[groups == name])) == 2]
    threshold, tables = 0.05 / (len(units) * len(named)), []
    labels = {"layer": [unit.layer for unit in units], "unit": [unit.number for unit in units]}
    for name in named:
        parts = [(groups == name) & (plural == number) for number in (False, True)]
        lost = [(intact[part] > 0).astype(np.int8) - (ablated[:, part] > 0) for part in parts]
        losses = np.array([each.mean(1) for each in lost])  # (numbers, units)
        drops = np.array([(intact[part] - ablated[:, part]).mean(1) for part in parts])
        broken, mended = (sum((each == sign).sum(1) for each in lost) for sign in (1, -1))
        is_sure = stats.binom.sf(broken - 1, broken + mended, 0.5) < threshold
        agrees = np.mean([(intact[part] > 0).mean() for part in parts]) >= LEAST_INTACT
        loss, enough = losses.mean(0), losses >= LEAST_LOSS - 1e-9
        found = agrees & enough.any(0) & is_sure & (drops.min(0) > -drops.max(0) / 2)
        carries = np.select([~found, enough.all(0), enough[0]], ["", "both", "singular"], "plural")
        columns = {"group": name, "loss": loss, "loss_singular": losses[0], "loss_plural": losses[1]}
        tables.append(pd.DataFrame({**labels, "carries": carries, **columns, "found": found}))
    ranked = pd.concat(tables).sort_values(["found", "loss"], ascending=False, kind="stable")
    return ranked.drop_duplicates(list(labels), ignore_index=True).drop(columns="found")
