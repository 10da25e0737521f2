"""The figure of Blevins, Levy & Zettlemoyer 2018: a probe's score by layer."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lightning_sva.report.figures import COLOURS, add_legend, panel_grid
from lightning_sva.report.probe_findings import BASELINES, SCORES, ProbeFindings

_MOST_COLUMNS = 4


def by_layer(findings: ProbeFindings, models: Sequence[str], suffix: str = "") -> Figure:
    """A row per task and a column per model; for a single model, a panel per task. `suffix` may be "_known"."""
    tasks = findings.tasks
    if len(findings.models) > 1:
        figure, panels = panel_grid(tasks, models, "layer", "", share="row")
        for (task, model), panel in panels.items():
            _draw(panel, findings, model, task, suffix)
            if model == models[0]:
                panel.set_ylabel(f"{task}\n{SCORES[findings.score(task)]}")
    else:
        n_rows = -(-len(tasks) // _MOST_COLUMNS)
        rows, columns = ([str(index) for index in range(count)] for count in (n_rows, -(-len(tasks) // n_rows)))
        figure, panels = panel_grid(rows, columns, "", "", share=False)
        for task, panel in zip(tasks, panels.values(), strict=False):
            _draw(panel, findings, models[0], task, suffix)
            panel.set(title=task, xlabel="layer", ylabel=SCORES[findings.score(task)])
        for panel in list(panels.values())[len(tasks) :]:
            panel.remove()
    add_legend(figure)
    return figure


def _draw(panel: Axes, findings: ProbeFindings, model: str, task: str, suffix: str) -> None:
    score = findings.score(task)
    if not (rows := findings.by_layer(model, task, score + suffix)):
        return
    for name, label, colour, marker in (("", "trained", COLOURS[0], "o"), ("_untrained", "untrained", COLOURS[1], "s")):
        if own := findings.by_layer(model, task, score + name + suffix):
            value, low, high = ([getattr(row, column) for row in own.values()] for column in ("value", "low", "high"))
            panel.plot(list(own), value, color=colour, marker=marker, label=label, linewidth=1.2, markersize=3)
            panel.fill_between(list(own), low, high, color=colour, alpha=0.15, linewidth=0)
    best = findings.best_layer(model, task, score + suffix)
    panel.plot(best, rows[best].value, "*", color="#E69F00", markersize=13, mec="black", mew=0.5, label="best layer")
    for (name, label), dashes in zip(BASELINES.items(), ("--", ":", "-.", (0, (5, 1, 1, 1, 1, 1))), strict=True):
        if baseline := findings.by_layer(model, task, f"{score}_{name}{suffix}"):
            panel.axhline(baseline[best].value, linestyle=dashes, color="#55616b", linewidth=1, label=label)
    panel.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
    panel.margins(0.07, 0.1)
