"""The memorization study's report. Every measured number in its prose is read from the results."""

from typing import Any

import pandas as pd

from lightning_sva.report.figures import house_style
from lightning_sva.report.page import Block, Plot, Report, Row, Section, Table, for_terminal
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
_FITS = {
    "r2_best_unit": ("best unit", "trained"),
    "r2_best_unit_untrained": ("best unit", "untrained"),
    "r2_all_units": ("all units", "trained"),
    "r2_all_units_untrained": ("all units", "untrained"),
}


def report(findings: Findings) -> Report:
    runs, showcase = _Runs(findings), _showcase(findings)
    with house_style():
        accuracy = plots.accuracy_by_length(runs.summary, runs.x, runs.lines, runs.panels)
        recall: list[Block] = [
            Plot("accuracy-by-length", f"Test accuracy. {_INTERVALS}", accuracy),
            _accuracies(runs),
        ]
        sections = [Section("Recall", recall), *_training(findings, runs, showcase)]
        counters = findings.table("counters")
        best = Plot(
            "counting-neurons",
            f"The best counting units of one run ({_label(showcase, [*findings.axes, 'seed'])}): their mean cell state "
            f"and its standard deviation. Its accuracy is {share(showcase['value'], 2)}.",
            plots.counters(_rows_of(counters, showcase, [*findings.axes, "seed"])),
        )
    sections.append(Section("Counting neurons", [_COUNTING, best, *_counting(findings)]))
    return Report(
        findings.recipe.title, _LEAD, sections, findings.missing_runs(), provenance_facts(findings.provenance)
    )


def overview(findings: Findings) -> str:
    return for_terminal([_accuracies(_Runs(findings)), *_counting(findings), *findings.missing_runs()])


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
            name = row.get(runs.lines, "model") if metric == "accuracy" else "commonest word"
            cells = rows.setdefault((row["panel"], name), {("", "networks"): row["panel"], ("", "training"): name})
            cells[runs.x, row[runs.x]] = with_interval(pd.Series(row), 2)
    panels = runs.summary["panel"].unique().tolist()
    size = runs.summary.query("metric == 'accuracy'")["n"].min()
    caption = f"Test accuracy on {size:,} sequences, and that of naming each one's commonest word. {_INTERVALS}"
    return Table.of_rows(
        "recall", caption, [rows[key] for key in sorted(rows, key=lambda key: panels.index(key[0]))], n_labels=2
    )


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


def _counting(findings: Findings) -> list[Table]:
    """Only the grid points that recall: a network that recalls nothing has nothing to lose."""
    fits, ablations = list[Row](), list[Row]()
    for point, own in findings.summary.groupby(findings.axes, sort=False):
        found = {row.metric: row for row in own.itertuples()}
        if found["accuracy"].value >= _LEARNED:
            labels = {("", axis): label for axis, label in zip(findings.axes, point, strict=True)}
            fits.append(labels | {header: with_interval(found[name], 2) for name, header in _FITS.items()})
            ablations.append(labels | {("", "intact"): share(found["accuracy"].value, 2)})
            for name in (name for name in found if name.startswith("accuracy_without")):
                *_, kind, count = name.split("_")
                ablations[-1][f"without {count}", kind] = with_interval(found[name], 2)
    captions = {
        "counting": f"R squared of the step, where accuracy is at least a half. {_INTERVALS}",
        "ablation": "Accuracy without the best counting units, and without as many random ones.",
    }
    tables = zip(captions.items(), (fits, ablations), strict=True)
    return [Table.of_rows(name, caption, rows, len(findings.axes)) for (name, caption), rows in tables if rows]
