"""Paired tests between models, on the items that all of them scored."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from datamodules.suites.suite import Breakdown
from lightning_sva.scoring.breakdowns import ALL
from lightning_sva.scoring.suite_results import levels

COLUMNS = ["model_a", "model_b", "n", "accuracy_a", "accuracy_b", "only_a", "only_b", "p", "p_holm"]


def compare(by_model: Mapping[str, pd.DataFrame], breakdowns: Sequence[Breakdown]) -> pd.DataFrame:
    """McNemar's exact test for each two models on one suite, overall and under each breakdown.

    `only_a` counts the items that the first model alone gets right. Holm's correction covers one breakdown's tests.
    """
    correct = pd.DataFrame({name: items["correct"] for name, items in by_model.items()}).dropna().astype(bool)
    items, tables = next(iter(by_model.values())).loc[correct.index], []
    for breakdown in [(), *breakdowns]:
        family = []
        for a, b in combinations(correct, 2):
            first, second = correct[a], correct[b]
            counts = {"accuracy_a": first, "accuracy_b": second, "only_a": first & ~second, "only_b": second & ~first}
            sums = pd.DataFrame(counts).assign(n=1).groupby(levels(items, breakdown), sort=False).sum()
            sums[["accuracy_a", "accuracy_b"]] = sums[["accuracy_a", "accuracy_b"]].div(sums["n"], axis=0)
            family.append(sums.reset_index(drop=not breakdown).assign(model_a=a, model_b=b))
        table = pd.concat(family, ignore_index=True)
        fewer, disputed = table[["only_a", "only_b"]].min(axis=1), table["only_a"] + table["only_b"]
        table["p"] = np.minimum(1, 2 * special.bdtr(fewer.to_numpy(float), disputed.to_numpy(int), 0.5))
        ranked = table["p"].sort_values()
        tables.append(table.assign(p_holm=(ranked * np.arange(len(ranked), 0, -1)).cummax().clip(upper=1)))
    columns = list(dict.fromkeys(name for breakdown in breakdowns for name in breakdown))
    return pd.concat(tables, ignore_index=True)[[*columns, *COLUMNS]].fillna(dict.fromkeys(columns, ALL))
