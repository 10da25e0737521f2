"""The frequency study's three figures: a panel per test set, a colour per learner."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lightning_sva.report.figures import GREY, add_legend, nth_colour, panel_grid, plot_with_band
from lightning_sva.studies.frequency.views import TEST_SETS

BASELINES = {"accuracy_frequent_form": "more frequent form", "accuracy_frequent_pair": "more frequent pair"}

_PAIRS, _GREYS = ("seen", "unseen"), ("#9aa2a8", "#cfd4d8")


def errors_by_pair(rows: pd.DataFrame) -> Figure:
    """The baselines are those on the first learner's items."""
    figure, panels = panel_grid([""], TEST_SETS, "subject and verb in training", "error")
    learners = rows["learner"].unique().tolist()
    bars = [(name, name, "accuracy", nth_colour(index)) for index, name in enumerate(learners)]
    bars += [
        (label, learners[0], metric, grey) for (metric, label), grey in zip(BASELINES.items(), _GREYS, strict=True)
    ]
    for (_, test_set), panel in panels.items():
        for index, (label, learner, metric, colour) in enumerate(bars):
            own = rows[(rows["test_set"] == test_set) & (rows["learner"] == learner) & (rows["metric"] == metric)]
            places = own["pair"].map(_PAIRS.index).astype(float) + (index - (len(bars) - 1) / 2) * 0.8 / len(bars)
            reach = np.abs([own["high"] - own["value"], own["value"] - own["low"]])
            style = {"elinewidth": 0.8}
            panel.bar(
                places,
                1 - own["value"],
                0.8 / len(bars),
                yerr=reach,
                color=colour,
                label=label,
                error_kw=style,
                zorder=2,
            )
        panel.set_xticks(range(len(_PAIRS)), _PAIRS)
    add_legend(figure)
    return figure


def accuracy_along(
    rows: pd.DataFrame, column: str, ticks: dict[float, str], x_label: str, learners: list[str]
) -> Figure:
    """Over a logarithmic axis."""
    figure, panels = panel_grid([""], TEST_SETS, x_label, "accuracy")
    for (_, test_set), panel in panels.items():
        for index, learner in enumerate(learners):
            own = rows[(rows["test_set"] == test_set) & (rows["learner"] == learner)]
            plot_with_band(panel, own[column], own, index, learner)
            if "balanced" in own:
                label = "the wrong form as rare" if index == len(learners) - 1 else None
                rarer = own[own[column] <= 1]
                panel.plot(rarer[column], rarer["balanced"], "--", color=nth_colour(index), linewidth=1, label=label)
        panel.axhline(0.5, linestyle=":", color=GREY, linewidth=1, label="chance")
        panel.set(xscale="log", ylim=(0, 1.02))
        panel.set_xticks(list(ticks), list(ticks.values()), rotation=45 * (len(ticks) > 7))
        panel.minorticks_off()
    add_legend(figure)
    return figure
