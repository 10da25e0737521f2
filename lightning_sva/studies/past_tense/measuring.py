"""One run's wug test and, for the pattern associator, its course of learning by kind of verb."""

import math
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import stats

from datamodules.errors import InputError
from datamodules.verbs.forms import ends_in_dental
from datamodules.verbs.module import VerbDataModule
from datamodules.verbs.wugs import read_wugs, wug_file
from lightning_sva.objectives.past_tense.associator import RESPONSES, PatternAssociator
from lightning_sva.objectives.past_tense.base import PastTenseModel
from lightning_sva.runs import folders
from lightning_sva.runs.assembly import Assembly
from lightning_sva.scoring.intervals import MEASUREMENT_COLUMNS, Estimate

_SCORERS = {
    "spearman": "score",
    "spearman_normalised": "normalised",
    "spearman_rule_based": "rule_based",
    "spearman_analogical": "analogical",
    "spearman_shortness": "shortness",
}


def check(assembly: Assembly, read_data: bool) -> None:
    if not isinstance(assembly.model, PastTenseModel) or not isinstance(assembly.datamodule, VerbDataModule):
        raise InputError("the past-tense analysis needs a model of the past tense and the data VerbDataModule")
    assembly.model.require_suitable(assembly.datamodule)


def write(model: PastTenseModel, data: VerbDataModule, recipe: Any, tested: Path, folder: Path) -> None:
    """Writes course.csv, wugs.csv and wug_results.csv, where the run has them."""
    model.cpu().eval().prepare_for(data)
    if isinstance(model, PatternAssociator) and data.schedule != "all":
        folders.write_table(course_by_kind(model, data), folder / "course.csv")
    if (file := wug_file()) and data.symbols == "phonemes" and len(wugs := scored_wugs(model, data, read_wugs(file))):
        folders.write_table(
            wugs.assign(**{name: wugs[name].map(" ".join) for name in ("stem", "form")}), folder / "wugs.csv"
        )
        folders.write_table(wug_correlations(wugs), folder / "wug_results.csv")


def course_by_kind(model: PatternAssociator, data: VerbDataModule) -> pd.DataFrame:
    """Means over the training verbs of each frequency `band`, `type` and `ending`, after each epoch."""
    placed, course = data.verbs("train"), torch.stack(model.course).double().numpy()
    kinds = pd.DataFrame(
        [(each.band, each.type, "t/d" if ends_in_dental(each.verb.stem) else "other") for each in placed],
        columns=["band", "type", "ending"],
    )
    index = pd.MultiIndex.from_product([range(1, len(course) + 1), ["features", *RESPONSES]], names=["epoch", "metric"])
    tables = [
        pd.DataFrame(dict(zip(kinds, kind, strict=True)), index).assign(
            value=course[:, rows].mean(1).ravel(), n=len(rows)
        )
        for kind, rows in kinds.groupby(list(kinds)).indices.items()
    ]
    return pd.concat(tables).round(5).reset_index()[[*kinds, "epoch", "metric", "value", "n"]]


@torch.inference_mode()
def scored_wugs(model: PastTenseModel, data: VerbDataModule, wugs: pd.DataFrame) -> pd.DataFrame:
    """With the model's `score` for each form, and that over the sum of its wug's. A training verb is left out.

    Empty if the model lacks one of their phonemes: it then has another dialect, or has met too few verbs.
    """
    trained = {each.verb.stem for each in data.verbs("train")}
    if not set(model.vocabulary.outputs).issuperset(chain(*wugs["stem"], *wugs["form"])):
        return wugs[:0]
    wugs = wugs[[stem not in trained for stem in wugs["stem"]]]
    examples = data.encoded(wugs["stem"].tolist(), wugs["form"].tolist())
    examples.columns["item"] = pd.factorize(wugs["wug"])[0]
    wugs = wugs.assign(score=model.weigh(examples.batch(np.arange(len(wugs)))).numpy())
    return wugs.assign(normalised=(wugs["score"] / wugs.groupby("wug")["score"].transform("sum")).fillna(0))


def wug_correlations(wugs: pd.DataFrame) -> pd.DataFrame:
    """Of the model's scores, the stored models' and mere shortness with each `human` measure, by kind of form."""
    wugs = wugs.assign(shortness=-wugs["form"].map(len))
    rows = [
        (verbs, human, metric, *_spearman(own[column], own[human]))
        for verbs, own in wugs.groupby("verbs", sort=False)
        for human in ("production", "rating")
        for metric, column in _SCORERS.items()
    ]
    return pd.DataFrame(rows, columns=["verbs", "human", *MEASUREMENT_COLUMNS])


def _spearman(first: pd.Series, second: pd.Series) -> Estimate:
    """With the interval of Bonett & Wright 2000."""
    n = len(first)
    if n <= 3 or first.nunique() == 1:
        return Estimate(math.nan, n)
    value = float(stats.spearmanr(first, second).statistic)
    reach = float(stats.norm.ppf(0.975)) * math.sqrt((1 + value**2 / 2) / (n - 3))
    centre = math.atanh(np.clip(value, -0.999999, 0.999999))
    return Estimate(value, n, math.tanh(centre - reach), math.tanh(centre + reach))
