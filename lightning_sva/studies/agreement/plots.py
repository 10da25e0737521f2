"""The agreement study's figures: a panel per objective and cell, a colour per sampling."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lightning_sva.report.figures import add_legend, draw_baselines, nth_look, panel_grid
from lightning_sva.report.wording import name_of
from lightning_sva.studies.agreement.tables import runs_at_chance, spread
from lightning_sva.studies.findings import Findings, Point


def accuracy_by(findings: Findings, condition: str, x_label: str) -> Figure:
    """Mean accuracy with its spread at each level of a condition, over the baselines."""
    levels, (figure, lines) = findings.levels(condition), _lines(findings, x_label, "accuracy")
    places, panels = range(len(levels)), {}
    for panel, point, style in lines:
        rows = [findings.get(point, "accuracy", condition, level) for level in levels]
        value = np.array([row.value if row else math.nan for row in rows])
        reach = np.array([spread(row) if row else math.nan for row in rows])
        panel.plot(places, value, **style)
        panel.fill_between(places, value - reach, value + reach, color=style["color"], alpha=0.15, linewidth=0)
        panels[panel] = point
    for panel, point in panels.items():
        draw_baselines(panel, levels, partial(_value, findings, point, condition))
    add_legend(figure)
    return figure


def learning_curves(findings: Findings, metric: str) -> Figure:
    """One line per run, over the epochs."""
    assert findings.curves is not None
    curves = findings.curves[findings.curves["metric"] == metric]
    by_point = dict(list(curves.groupby(findings.axes)))
    points = [point for point in findings.points if tuple(point.values()) in by_point]
    figure, lines = _lines(findings, "epoch", metric.replace("_", " "), points)
    for panel, point, style in lines:
        for _, run in by_point[tuple(point.values())].groupby("seed"):
            panel.plot(run["epoch"], run["value"], linewidth=1, markersize=2.5, alpha=0.8, **style)
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        if "accuracy" in metric:
            panel.set_ylim(min(0.45, curves["value"].min()), 1.01)
    add_legend(figure)
    return figure


def _value(findings: Findings, point: Point, condition: str, metric: str, level: str) -> float:
    return getattr(findings.get(point, metric, condition, level), "value", math.nan)


def _lines(
    findings: Findings, x_label: str, y_label: str, points: list[Point] | None = None
) -> tuple[Figure, Iterator[tuple[Axes, Point, dict[str, Any]]]]:
    """A figure, and for each grid point its panel and its line's style."""
    points = findings.points if points is None else points
    places = [(name_of(point.get("objective", "")), name_of(point.get("cell", ""))) for point in points]
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*places, strict=True))
    figure, panels = panel_grid(rows, columns, x_label, y_label)
    labels = list(dict.fromkeys(map(line_label, findings.points)))

    def style(point: Point) -> dict[str, Any]:
        return nth_look(labels.index(line_label(point))) | {"label": line_label(point)}

    for place in {place for place, point in zip(places, points, strict=True) if runs_at_chance(findings, point)}:
        panels[place].text(0.97, 0.04, "holds runs at chance", transform=panels[place].transAxes, ha="right")
    return figure, ((panels[place], point, style(point)) for place, point in zip(places, points, strict=True))


def line_label(point: Point) -> str:
    others = {axis: label for axis, label in point.items() if axis not in ("objective", "cell")}
    return ", ".join(f"{label} {axis}" for axis, label in others.items()) or "model"
