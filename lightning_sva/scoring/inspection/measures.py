"""The ablation sweep, the number probes and the interventions as rows of results."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from datamodules.sequences import Array
from lightning_sva.scoring.breakdowns import ALL
from lightning_sva.scoring.inspection.samples import Sample
from lightning_sva.scoring.intervals import Estimate, clustered, mean_over, proportion
from probes.units.edits import Site
from probes.units.protocols import Unit

Row = dict[str, Any]

CONDITIONS = [
    *("analysis", "layer", "unit", "state", "trained_at", "tested_at", "construction", "attractors", "subject_number"),
    *("sentence", "position", "word"),
]


def row(metric: str, estimate: Estimate, **conditions: object) -> Row:
    return {**{name: str(level) for name, level in conditions.items()}, "metric": metric, **estimate._asdict()}


def ablation_rows(sample: Sample, units: Sequence[Unit], ablated: Array, intact: Array) -> Iterator[Row]:
    """Accuracy without each unit, overall and in each cell of the design. The whole model's has the unit "all"."""
    names = ["construction", "attractors", "subject_number"]
    cells = [(dict(zip(names, key, strict=True)), rows) for key, rows in sample.items.groupby(names).indices.items()]
    for levels, rows in [({}, np.arange(len(intact))), *sorted(cells, key=lambda cell: cell[1][0])]:
        where = {"analysis": "ablation", **levels}
        yield row("accuracy_intact", proportion(intact[rows].mean(), len(rows)), **where)
        for metric, verdicts in _baselines(sample, rows, overall=not levels).items():
            yield row(metric, proportion(verdicts.mean(), len(rows)), **where)
        for unit, share in zip(units, ablated[:, rows].mean(1), strict=True):
            yield row("accuracy", proportion(share, len(rows)), **where, layer=unit.layer, unit=unit.number)


def probe_rows(sample: Sample, right: Mapping[Site, Array]) -> Iterator[Row]:
    """`right` has each site's `generalization`. Steps count words from the subject."""
    for attractors, rows, share in _by_attractors(sample):
        where = {"analysis": "probes", "attractors": attractors}
        yield row("accuracy_majority", share(_baselines(sample, rows, overall=True)["accuracy_majority"]), **where)
        for site, verdicts in right.items():
            for trained, tested in np.ndindex(verdicts.shape[:2]):
                place = {"layer": site.layer_name, "state": site.name, "trained_at": trained, "tested_at": tested}
                yield row("accuracy", share(verdicts[trained, tested, rows]), **where, **place)


def intervention_rows(sample: Sample, items: pd.DataFrame) -> Iterator[Row]:
    """`items` has one intervention's `margin`, `margin_random` and `margin_intact` for each pair of the sample."""
    where, nouns = items.iloc[0][["analysis", "layer"]].to_dict(), pd.factorize(sample.items["noun"])[0]
    for attractors, rows, share in _by_attractors(sample):
        for suffix in ("", "_random", "_intact"):
            margins = items[f"margin{suffix}"].to_numpy()[rows]
            yield row(f"accuracy{suffix}", share(margins > 0), **where, attractors=attractors)
            if suffix != "_intact":
                change = mean_over(margins - items["margin_intact"].to_numpy()[rows], nouns[rows])
                yield row(f"log_odds_change{suffix}", change, **where, attractors=attractors)


def surprisal_rows(words: pd.DataFrame) -> Iterator[Row]:
    for word in words.itertuples():
        where = {"analysis": "surprisal", "sentence": word.sentence, "position": word.position, "word": word.word}
        yield row("surprisal", Estimate(word.surprisal, 1, math.nan, math.nan), **where)


def _by_attractors(sample: Sample) -> Iterator[tuple[str, Array, Any]]:
    """Each level with its rows, and a function from their verdicts to a share whose interval is over nouns."""
    nouns = pd.factorize(sample.items["noun"])[0]
    for level, rows in (sample.items.groupby("attractors").indices | {ALL: np.arange(len(nouns))}).items():
        own = nouns[rows]
        yield level, rows, lambda right, own=own: clustered(np.bincount(own, right), np.bincount(own), few=True)


def _baselines(sample: Sample, rows: Array, overall: bool) -> dict[str, Array]:
    """The majority means nothing among subjects of one number."""
    items, plural = sample.items.iloc[rows], sample.plural[rows]
    found = {"accuracy_majority": plural == (plural.mean() > 0.5)} if overall else {}
    verdicts = items.filter(regex="^correct_(nearest|first)_noun$").select_dtypes("boolean").dropna(axis=1)
    return found | {name.replace("correct", "accuracy"): verdicts[name].to_numpy(bool) for name in verdicts}
