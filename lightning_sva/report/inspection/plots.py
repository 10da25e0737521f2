"""The figures of an inspection."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lightning_sva.report.figures import COLOURS, GREY, add_legend, nth_colour, nth_look, panel_grid, plot_with_band

INTERVENTIONS = {
    "steering-right": "steered to the right number",
    "steering-wrong": "steered to the wrong number",
    "swap": "number swapped",
    "erasure": "number erased",
}

_MATRICES_IN_A_ROW = 6
_LABELLED = 5


def surprisal_bars(words: pd.DataFrame) -> Figure:
    sentences = {f"sentence {number}": own for number, own in words.groupby("sentence", sort=False)}
    figure, panels = panel_grid(list(sentences), [""], "", "bits", inches=(7, 1.9))
    figure.subplots_adjust(hspace=0.6)
    for name, own in sentences.items():
        panels[name, ""].bar(range(len(own)), own["surprisal"].astype(float), color=COLOURS[0], zorder=2)
        panels[name, ""].set_xticks(range(len(own)), own["word"].str[:20], rotation=30, ha="right")
    return figure


def unit_lines(traces: pd.DataFrame, panels_by: str, lines_by: str) -> Figure:
    """A row for each state or gate."""
    traces = traces.assign(state=traces["state"].str.replace("_gate", "").str.replace("_", "\n"))
    states, columns, lines = (traces[name].unique().tolist() for name in ("state", panels_by, lines_by))
    figure, panels = panel_grid(states, columns, "", "", share="row", inches=(2.9, 1.0), below=1.3)
    for (state, column, line), own in traces.groupby(["state", panels_by, lines_by], sort=False):
        index, panel = lines.index(line), panels[state, column]
        panel.plot(own["step"], own["value"], markersize=3, linewidth=1.2, label=line, **nth_look(index))
        tokens = own["token"].fillna("").str[:12] if state == states[-1] else [""] * len(own)
        panel.set_xticks(own["step"], tokens, rotation=45, ha="right")
    add_legend(figure, columns=4)
    return figure


def ablation_scatter(accuracies: pd.DataFrame, marked: Sequence[str], title: str) -> Figure:
    """`accuracies` has one group's rows for each number of the subject; `marked` are units to name."""
    numbers = [f"{number} subject" for number in ("singular", "plural")]
    figure, panels = panel_grid([""], numbers, "unit removed", f"accuracy, {title}", inches=(3.4, 2.6))
    for number, rows in accuracies.groupby("subject_number"):
        panel, units = panels["", f"{number} subject"], rows[rows["metric"] == "accuracy"].reset_index()
        for index, (layer, own) in enumerate(units.groupby("layer", sort=False)):
            panel.scatter(own.index, own["value"], 6, nth_colour(index), label=f"layer {layer}", zorder=2)
        for unit in units[units["name"].isin(marked[:_LABELLED])].itertuples():
            if units["value"].median() - unit.value > 0.03:
                panel.annotate(unit.name, (unit.Index, unit.value), (3, -3), textcoords="offset points", fontsize=8)
        intact = rows.query("metric == 'accuracy_intact'")["value"].item()
        panel.axhline(intact, linestyle="--", color="black", linewidth=0.8, label="intact")
        panel.axhline(0.5, linestyle=":", color=GREY, linewidth=1, label="chance")
        panel.set(ylim=(0, 1.02), xticks=[])
    add_legend(figure)
    return figure


def generalization_matrices(matrices: Mapping[str, pd.DataFrame], steps: Sequence[str]) -> Figure:
    """Each matrix has a row for each training step."""
    across = min(_MATRICES_IN_A_ROW, len(matrices))
    down = -(-len(matrices) // across)
    figure = Figure((max(4.5, 1.45 * across + 1.6), max(2.8, 1.5 * down + 1)), layout="constrained")
    panels = figure.subplots(down, across, squeeze=False).ravel()
    for index, (panel, (name, matrix)) in enumerate(zip(panels, matrices.items(), strict=False)):
        image = panel.imshow(matrix.to_numpy(), cmap="RdBu", vmin=0, vmax=1)
        words, blank = [step[:12] for step in steps], [""] * len(steps)
        panel.set_xticks(range(len(steps)), words if index >= len(matrices) - across else blank, rotation=90)
        panel.set_yticks(range(len(steps)), blank if index % across else words)
        panel.set_title(name, fontsize=8)
        panel.grid(False)
    for panel in panels[len(matrices) :]:
        panel.set_axis_off()
    figure.supxlabel("tested at", fontsize=9)
    figure.supylabel("trained at", fontsize=9)
    figure.colorbar(image, ax=panels.tolist(), shrink=0.7, label="accuracy")
    return figure


def interventions_by_layer(rows: pd.DataFrame) -> Figure:
    titles, layers = [INTERVENTIONS[name] for name in rows["analysis"].unique()], rows["layer"].unique().tolist()
    figure, panels = panel_grid([""], titles, "layer", "accuracy")
    for analysis, own in rows.groupby("analysis", sort=False):
        panel = panels["", INTERVENTIONS[analysis]]
        for index, (metric, label) in enumerate({"accuracy": "number", "accuracy_random": "random direction"}.items()):
            plot_with_band(panel, np.arange(len(layers)), own[own["metric"] == metric], index, label)
        intact = own.query("metric == 'accuracy_intact'")["value"].iloc[0]
        panel.axhline(intact, linestyle="--", color="black", linewidth=0.8, label="intact")
        panel.axhline(0.5, linestyle=":", color=GREY, linewidth=1, label="chance")
        panel.set_xticks(range(len(layers)), layers, fontsize=7 if len(layers) > 8 else 9)
        panel.set(ylim=(0, 1.02), xlim=(-0.4, len(layers) - 0.6))
    add_legend(figure)
    return figure
