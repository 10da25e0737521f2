"""The figures of one run."""

import pandas as pd

from lightning_sva.report.figures import COLOURS, add_legend, draw_baselines, house_style, panel_grid, plot_with_band
from lightning_sva.report.page import Plot


def curves_plot(curves: pd.DataFrame) -> Plot:
    by_metric = {str(metric).replace("_", " "): rows for metric, rows in curves.groupby("metric", sort=False)}
    with house_style():
        figure, panels = panel_grid([""], list(by_metric), "epoch", "", share=False)
        for name, rows in by_metric.items():
            panels["", name].plot(rows["epoch"], rows["value"], color=COLOURS[0], marker="o")
    return Plot("curves", "The run's measurements at each validation.", figure)


def attractor_plots(results: pd.DataFrame) -> list[Plot]:
    """One figure, if the results have accuracies by attractors."""
    rows = results[results["attractors"] != "all"] if "attractors" in results else results[:0]
    if not len(accuracy := rows[rows["metric"] == "accuracy"]):
        return []
    levels = accuracy["attractors"].tolist()
    values = rows.pivot(index="attractors", columns="metric", values="value").reindex(levels)
    with house_style():
        figure, panels = panel_grid([""], [""], "attractors", "accuracy")
        panel, places = panels["", ""], range(len(levels))
        plot_with_band(panel, places, accuracy, 0, "model")
        draw_baselines(panel, levels, lambda metric, level: values.loc[level].get(metric, float("nan")))
        add_legend(figure)
    return [Plot("accuracy-by-attractors", "Accuracy with its 95% interval, over the baselines.", figure)]
