"""The past-tense study's figures."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from datamodules.verbs.rumelhart import FIRST_STAGE
from lightning_sva.report.figures import COLOURS, GREY, add_legend, panel_grid

RIVALS = {
    "spearman_rule_based": "rule-based model",
    "spearman_analogical": "analogical model",
    "spearman_shortness": "shorter form",
}

_KINDS = ("regular", "irregular")


def u_curve(high: pd.DataFrame) -> Figure:
    rows = "features right", "irregulars' strength"
    figure, panels = panel_grid(rows, high["learner"].unique().tolist(), "epoch", "", share="row", inches=(3.4, 2.1))
    for learner, own in high.groupby("learner", sort=False):
        for index, verbs in enumerate(_KINDS):
            _over_epochs(panels[rows[0], learner], own[own["verbs"] == verbs], "features", index, verbs)
        for index, metric in enumerate(("correct", "regularised"), 2):
            _over_epochs(panels[rows[1], learner], own[own["verbs"] == "irregular"], metric, index, metric)
    for panel in panels.values():
        panel.axvline(FIRST_STAGE + 0.5, linestyle=":", color=GREY, linewidth=1)
        panel.set_xscale("log")
        ticks = [epoch for epoch in (1, 3, 10, 30, 100, 200) if epoch <= high["epoch"].max()]
        panel.set_xticks(ticks, map(str, ticks))
        panel.minorticks_off()
    add_legend(figure)
    return figure


def regularisations(rows: pd.DataFrame) -> Figure:
    figure, panels = panel_grid([""], [""], "epoch", "response strength")
    for index, (metric, label) in enumerate(
        {"correct": "correct", "stem_ed": "stem + ed", "past_ed": "past + ed"}.items()
    ):
        _over_epochs(panels["", ""], rows, metric, index, label)
    add_legend(figure)
    return figure


def training_verbs(curves: pd.DataFrame) -> Figure:
    figure, panels = panel_grid([""], curves["learner"].unique().tolist(), "epoch", "exact match")
    for learner, own in curves.groupby("learner", sort=False):
        for index, verbs in enumerate(_KINDS):
            _over_epochs(panels["", learner], own[own["metric"].str.endswith(f"_{verbs}")], "value", index, verbs)
        panels["", learner].set_ylim(0, 1.02)
    add_legend(figure)
    return figure


def wug_correlations(results: pd.DataFrame) -> Figure:
    """A dot for each seed, and lines for the stored models on the first learner's wugs."""
    learners, titles = results["learner"].unique().tolist(), [f"{verbs} forms" for verbs in _KINDS]
    figure, panels = panel_grid(["production", "rating"], titles, "", "Spearman", inches=(3.4, 1.9), below=1.4)
    for (human, verbs), own in results.groupby(["human", "verbs"]):
        panel, seeds = panels[human, f"{verbs} forms"], own[own["metric"] == "spearman"]
        spread = 0.06 * (seeds["seed"] - seeds["seed"].mean()) * min(1, 5 / seeds["seed"].nunique())
        panel.scatter(
            seeds["learner"].map(learners.index) + spread, seeds["value"], 14, COLOURS[0], label="a seed", zorder=3
        )
        for (metric, label), dashes in zip(RIVALS.items(), ("--", ":", "-."), strict=True):
            value, colour = own[own["metric"] == metric]["value"].iloc[0], GREY if "short" in metric else COLOURS[1]
            panel.axhline(value, linestyle=dashes, color=colour, linewidth=1, label=label)
        panel.set_xticks(
            np.arange(len(learners)), learners if human == "rating" else [""] * len(learners), rotation=25, ha="right"
        )
    add_legend(figure)
    return figure


def _over_epochs(panel: Axes, rows: pd.DataFrame, column: str, index: int, label: str) -> None:
    by_epoch = rows.groupby("epoch")[column].agg(["mean", "min", "max"])
    panel.plot(by_epoch["mean"], color=COLOURS[index], linewidth=1.3, label=label)
    panel.fill_between(by_epoch.index, by_epoch["min"], by_epoch["max"], color=COLOURS[index], alpha=0.15, linewidth=0)
