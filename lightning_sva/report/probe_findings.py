"""Probe results of one model or several, as the report looks them up."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from lightning_sva.report.wording import name_of

SCORES = {"accuracy": "accuracy", "uuas": "UUAS", "root_accuracy": "root accuracy"}
BASELINES = {
    "majority": "per-word majority",
    "distance": "distance alone",
    "chain": "chain of words",
    "first_word": "first word",
}


class ProbeFindings:
    """`axes` are the columns that tell the models apart; without any, the one model is called ""."""

    def __init__(self, results: pd.DataFrame, axes: Sequence[str] = ()) -> None:
        axes = [axis for axis in axes if results[axis].nunique() > 1] or list(axes[:1])
        names = [", ".join(name_of(row[axis]) for axis in axes) for row in results.to_dict("records")]
        self.models, self.tasks = list(dict.fromkeys(names)), list(results["task"].unique())
        self.metrics, self.seeds = set(results["metric"]), int(results["seeds"].max()) if "seeds" in results else 1
        rows = results[["task", "layer", "metric", "value", "n", "low", "high"]].itertuples(index=False)
        self._rows: dict[tuple[str, str, str], dict[int, Any]] = {}
        for model, row in zip(names, rows, strict=True):
            self._rows.setdefault((model, row.task, row.metric), {})[int(row.layer)] = row
        self.layers = sorted({layer for rows in self._rows.values() for layer in rows})

    def by_layer(self, model: str, task: str, metric: str) -> dict[int, Any]:
        """Named tuples with `value`, `n`, `low` and `high`; empty if the metric was not measured."""
        return self._rows.get((model, task, metric), {})

    def score(self, task: str) -> str:
        """The task's main metric."""
        return next(metric for metric in SCORES if any(self.by_layer(model, task, metric) for model in self.models))

    def best_layer(self, model: str, task: str, metric: str) -> int:
        """The lowest of those with the highest value."""
        rows = self.by_layer(model, task, metric)
        return max(rows, key=lambda layer: (rows[layer].value, -layer))

    def rivals(self, model: str, task: str, metric: str) -> list[int]:
        """The layers whose value lies within the best one's interval, the best included."""
        rows = self.by_layer(model, task, metric)
        return [layer for layer, row in rows.items() if row.value >= rows[self.best_layer(model, task, metric)].low]
