"""The memorization study's report. Every measured number in its prose is read from the results."""

from typing import Any

import pandas as pd

from lightning_sva.report.figures import house_style
from lightning_sva.report.page import Plot, Report, Row, Section, Table
from lightning_sva.report.wording import provenance_facts, share, with_interval
from lightning_sva.studies.findings import Findings
from lightning_sva.studies.memorization import plots

_LEAD = (
    "Each network reads a sequence and names its middle word, after Liu, Levy, Schwartz, Tan & Smith 2018. The task "
    "needs no language, and the test sequences, drawn from the rarest words, have none. Only the training text "
    "differs. Published: networks that trained on language recall from much longer sequences than the others."
)
_INTERVALS = "95% intervals are over seeds; with one seed, over sequences."
_COUNTING = (
    "A counting neuron's cell state tells the step, up to the middle word. Units are ranked on one set of sequences "
    "and scored on another. Published, for 100 units at length 300: an R squared of .92 for the best, in sample."
)
_LEARNED = 0.5


def report(findings: Findings) -> Report:
    runs, showcase = _Runs(findings), _showcase(findings)
    with house_style():
        accuracy = plots.accuracy_by_length(runs.summary, runs.x, runs.lines, runs.panels)
        recall: list[str | Table | Plot] = [
            Plot("accuracy-by-length", f"Test accuracy. {_INTERVALS}", accuracy),
            _accuracies(runs),
        ]
        sections = [Section("Recall", recall), *_training(findings, runs, showcase)]
        counters = findings.table("counters")
        best = Plot(
            "counting-neurons",
            f"The best counting units of one run ({_label(showcase, [*findings.axes, 'seed'])}): their mean cell state "
            "and its standard deviation. That run recalls best at the greatest length at which any does.",
            plots.counters(_rows_of(counters, showcase, [*findings.axes, "seed"])),
        )
    sections.append(Section("Counting neurons", [_COUNTING, best, _counting(findings)]))
    return Report(
        findings.recipe.title, _LEAD, sections, findings.missing_runs(), provenance_facts(findings.provenance)
    )


def overview(findings: Findings) -> str:
    tables = _accuracies(_Runs(findings)), _counting(findings)
    return "\n\n".join([*(f"{table.caption}\n{table.to_text()}" for table in tables), *findings.missing_runs()])


class _Runs:
    """The summary with the roles of its axes: `x` across, a line for each of `lines`, and `panels` for all others."""

    def __init__(self, findings: Findings) -> None:
        axes = findings.axes
        self.x = "length" if "length" in axes else axes[-1]
        self.lines = "setting" if "setting" in axes and self.x != "setting" else ""
        self.others = [axis for axis in axes if axis not in (self.x, self.lines)]
        self.panels, self.summary = "panel", self.labelled(findings.summary)

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(panel=[_label(row, self.others) for row in table.to_dict("records")])


def _label(row: Any, axes: list[str]) -> str:
    return ", ".join(f"{axis} {row[axis]}" for axis in axes)


def _rows_of(table: pd.DataFrame, run: Any, axes: list[str]) -> pd.DataFrame:
    return table[(table[axes] == run[axes]).all(axis=1)]


def _showcase(findings: Findings) -> pd.Series:
    """The run that recalls best at the greatest length at which any does."""
    runs = findings.table("results").query("metric == 'accuracy'")
    length = pd.to_numeric(runs.get("length", pd.Series(0, runs.index)), errors="coerce")
    ranked = runs.assign(reach=length.where(runs["value"] >= _LEARNED, -1)).sort_values(
        ["reach", "value"], kind="stable"
    )
    return ranked.iloc[-1]


def _accuracies(runs: _Runs) -> Table:
    rows: dict[tuple[str, str], Row] = {}
    for metric in ("accuracy", "accuracy_commonest_word"):
        for row in runs.summary[runs.summary["metric"] == metric].to_dict("records"):
            key = (row["panel"], row.get(runs.lines, "model")) if metric == "accuracy" else ("", "commonest word")
            cells = rows.setdefault(key, {("", "networks"): key[0], ("", "training"): key[1]})
            cells[runs.x, row[runs.x]] = (
                with_interval(pd.Series(row), 2) if key[1] != "commonest word" else share(row["value"], 2)
            )
    size = runs.summary.query("metric == 'accuracy'")["n"].min()
    caption = f"Test accuracy on {size:,} sequences, and that of naming each one's commonest word. {_INTERVALS}"
    return Table.of_rows("recall", caption, list(rows.values()), n_labels=2, n_footer_rows=1)


def _training(findings: Findings, runs: _Runs, showcase: pd.Series) -> list[Section]:
    if findings.curves is None:
        return []
    axes = [runs.x, *runs.others]
    caption = (
        f"Accuracy at each validation, one line for each seed ({_label(showcase, axes)}). Validation follows the "
        "training text. Published: validation leads the test early on, and later the two move together."
    )
    figure = plots.validation_and_test(_rows_of(findings.curves, showcase, axes), runs.lines)
    return [Section("Over training", [Plot("validation-and-test", caption, figure)])]


def _counting(findings: Findings) -> Table:
    """Means over the runs that have learned the task: a network that recalls nothing has nothing to lose."""
    runs = findings.table("results").pivot(index=[*findings.axes, "seed"], columns="metric", values="value")
    learned, rows = runs[runs["accuracy"] >= _LEARNED], []
    columns = {
        "r2_best_unit": ("R squared, best unit", "trained"),
        "r2_best_unit_untrained": ("R squared, best unit", "untrained"),
        "r2_all_units": ("R squared, all units", "trained"),
        "r2_all_units_untrained": ("R squared, all units", "untrained"),
        "accuracy": ("accuracy", "intact"),
    }
    for name in runs.filter(like="accuracy_without").columns:
        _, _, kind, count = name.split("_")
        columns[name] = f"without {count}", kind
    for point in findings.points:
        own = learned[(learned.index.to_frame()[findings.axes] == pd.Series(point)).all(axis=1)]
        if len(own):
            labels = {("", axis): label for axis, label in point.items()} | {("", "runs"): str(len(own))}
            rows.append(labels | {header: share(own[name].mean(), 2) for name, header in columns.items()})
    caption = "Counting, and accuracy without the best or as many random units. Means over the runs that recall half."
    return Table.of_rows("counting", caption, rows or [{("", "runs"): "none"}], n_labels=len(findings.axes))
