"""A probe's test items as rows of tidy results."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from lightning_sva.scoring.intervals import Estimate, clustered, paired_difference


def measure_probe(items: pd.DataFrame, metric: str, others: Mapping[str, tuple[float, int]]) -> pd.DataFrame:
    """`metric` for the probe and `metric_NAME` for each baseline and control; with `_known`, on known words alone."""
    found = dict(_measurements(items, metric))
    found |= {f"{name}_known": estimate for name, estimate in _measurements(items[items["known"]], metric)}
    found["unknown_share"] = Estimate(1 - items["known"].mean(), len(items))
    found |= {name: Estimate(*measured) for name, measured in others.items()}
    return pd.DataFrame([{"metric": name, **estimate._asdict()} for name, estimate in found.items()])


def _measurements(items: pd.DataFrame, metric: str) -> Iterator[tuple[str, Estimate]]:
    if items.empty:
        return
    columns = sorted((name for name in items if name.startswith("correct")), key=lambda name: name != "correct")
    sentences = items.groupby("sentence")
    right, sizes = sentences[columns].sum(), sentences.size().to_numpy()
    for name in columns:
        yield name.replace("correct", metric), clustered(np.asarray(right[name]), sizes)
    if "correct_control" in columns:
        yield "selectivity", paired_difference(np.asarray(right["correct"] - right["correct_control"]), sizes)
