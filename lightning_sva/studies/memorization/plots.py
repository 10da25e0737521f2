"""The memorization study's three figures."""

import pandas as pd
from matplotlib.figure import Figure

from lightning_sva.report.figures import COLOURS, GREY, add_legend, panel_grid, plot_with_band


def accuracy_by_length(summary: pd.DataFrame, x: str, lines: str, panels_by: str) -> Figure:
    """`x`, `lines` and `panels_by` are columns; without `lines` there is one."""
    figure, panels = panel_grid(
        [""], summary[panels_by].unique().tolist(), x, "test accuracy", inches=(3.2, 2.5), below=1.1
    )
    summary, levels = summary.assign(line=summary.get(lines, "model")), summary[x].unique().tolist()
    is_number, names = all(level.isdecimal() for level in levels), summary["line"].unique().tolist()
    places = {level: int(level) if is_number else index for index, level in enumerate(levels)}
    summary = summary.assign(place=summary[x].map(places)).sort_values("place", kind="stable")
    for (_, title), panel in panels.items():
        own = summary[summary[panels_by] == title]
        for line, rows in own[own["metric"] == "accuracy"].groupby("line", sort=False):
            plot_with_band(panel, rows["place"], rows, names.index(line), line, alpha=0.07)
        baseline = own[own["metric"] == "accuracy_commonest_word"].groupby("place")["value"].mean()
        panel.plot(baseline, ":", color=GREY, linewidth=1, label="commonest word")
        panel.set_xticks(list(places.values()), levels, rotation=90 * (len(levels) > 10))
        panel.set_ylim(0, 1.02)
    add_legend(figure, columns=4)
    return figure


def validation_and_test(curves: pd.DataFrame, panels_by: str) -> Figure:
    curves = curves.assign(panel=curves.get(panels_by, ""))
    figure, panels = panel_grid([""], curves["panel"].unique().tolist(), "epoch", "accuracy", inches=(1.6, 2.0))
    for index, split in enumerate(("validation", "test")):
        for (title, _), rows in curves[curves["metric"] == f"{split}_accuracy"].groupby(["panel", "seed"]):
            panels["", title].plot(rows["epoch"], rows["value"], color=COLOURS[index], linewidth=1.1, label=split)
            panels["", title].set_ylim(0, 1.02)
    add_legend(figure)
    return figure


def counters(traces: pd.DataFrame) -> Figure:
    figure, panels = panel_grid([""], [""], "step", "cell state")
    panel = panels["", ""]
    for index, ((layer, unit, r2), rows) in enumerate(traces.groupby(["layer", "unit", "r2"], sort=False)):
        band = rows.assign(low=rows["value"] - rows["sd"], high=rows["value"] + rows["sd"])
        plot_with_band(panel, rows["step"], band, index, f"unit {layer}:{unit}, R\N{SUPERSCRIPT TWO} {float(r2):.2f}")
    panel.axvline((traces["step"].max() + 1) // 2, linestyle=":", color=GREY, linewidth=1, label="middle word")
    add_legend(figure)
    return figure
