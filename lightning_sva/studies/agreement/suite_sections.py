"""The part of the agreement report on constructed sentences and other suites of pairs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lightning_sva.report.figures import GREY, add_legend, nth_look, panel_grid
from lightning_sva.report.page import Block, Plot, Row, Section, Table
from lightning_sva.report.wording import BASELINES, name_of, share
from lightning_sva.scoring.breakdowns import ALL
from lightning_sva.studies.agreement import published
from lightning_sva.studies.agreement.plots import line_label
from lightning_sva.studies.agreement.tables import in_table_order, point_labels, span, spread, with_spread
from lightning_sva.studies.findings import Findings, Point

_NUMBERS = ("SS", "SP", "PS", "PP")
_PLOTTED = {
    "across-pp": "prepositional phrase",
    "across-subject-relative": "subject relative",
    "across-object-relative": "object relative",
}
_DECISION = (
    "A pair is right if the grammatical sentence scores strictly higher: a language model by its probability, a "
    "classifier by that of the label \u201cgrammatical\u201d. A classifier so chooses between two sentences, which is "
    "easier than judging each alone, as it does on the test data. Chance is .5, and \u00b1 is as above."
)


class _SuiteFindings:
    """One suite's summary over seeds."""

    def __init__(self, findings: Findings, name: str, summary: pd.DataFrame) -> None:
        self.findings, self.name, self.summary = findings, name, summary
        conditions = summary.columns[summary.columns.get_loc("method") + 1 : summary.columns.get_loc("metric")]
        self._rows = {}
        for row, values in zip(summary.to_dict("records"), summary.loc[:, "metric":].itertuples(), strict=True):
            narrowed = frozenset((name, row[name]) for name in conditions if row[name] != ALL)
            self._rows[*(row[axis] for axis in findings.axes), row["metric"], narrowed] = values

    def get(self, point: Point, metric: str, **narrowed: str) -> Any:
        return self._rows.get((*point.values(), metric, frozenset(narrowed.items())))

    def levels(self, condition: str) -> list[str]:
        return [level for level in self.summary.get(condition, pd.Series()).unique() if level != ALL]

    def footer_cells(self, points: Sequence[Point], narrowed: Mapping[str, str]) -> dict[str, str]:
        """The baselines and the counts, by label."""
        cells = {}
        for metric, label in {**BASELINES, "accuracy": "pairs", "skipped": "skipped"}.items():
            if rows := [row for point in points if (row := self.get(point, metric, **narrowed))]:
                counts = [row.n if metric == "accuracy" else row.value for row in rows]
                cells[label] = share(float(np.mean(counts))) if metric in BASELINES else span(counts)
        return cells


def suite_sections(findings: Findings) -> list[Section]:
    if findings.suite_summary is None:
        return []
    sections = []
    for name, summary in findings.suite_summary.groupby("suite", sort=False):
        suite, by_objective = _SuiteFindings(findings, name, summary), findings.grouped("objective").items()
        blocks: list[Block] = [_DECISION]
        if "agreement" in suite.levels("phenomenon"):
            blocks += [_table_2(suite, objective, points) for objective, points in by_objective]
        if {*_PLOTTED} & {*suite.levels("construction")} and {*_NUMBERS} <= {*suite.levels("numbers")}:
            caption = (
                "Accuracy by the numbers of the subject and of the noun after it: SP is a singular subject with a "
                "plural attractor. Bars are the tables' \u00b1; the dotted line is chance."
            )
            blocks.append(Plot(f"{name} by numbers", caption, _by_numbers(suite)))
        blocks += [_by_construction(suite, objective, points) for objective, points in by_objective]
        sections.append(Section(f"Minimal pairs: {name}", blocks))
    return sections


def _table_2(suite: _SuiteFindings, objective: str, points: list[Point]) -> Table:
    bins = {("attractors", level): {"phenomenon": "agreement", "attractors": level} for level in ("0", "1")}
    rows = []
    for point in in_table_order(suite.findings, points):
        row = point_labels(suite.findings, point)
        n_labels, unknown = len(row), suite.get(point, "unknown_share", phenomenon="agreement")
        row |= {column: with_spread(suite.get(point, "accuracy", **narrowed)) for column, narrowed in bins.items()}
        row["", "unk."] = share(unknown.value, 2) if unknown else "n/a"
        figures = published.TABLE_2.get((objective, point.get("sampling", ""), point.get("cell", "")), ())
        rows.append(row | {("published", str(level)): share(figure, 2) for level, figure in enumerate(figures)})
    footer: dict[str, Row] = {}
    for column, narrowed in bins.items():
        for label, cell in suite.footer_cells(points, narrowed).items():
            footer.setdefault(label, {next(iter(rows[0])): label})[column] = cell
    caption = f"{name_of(objective or 'network').capitalize()}s: subject-verb agreement in constructed sentences."
    if any(("published", "0") in row for row in rows):
        caption += " Published: Bansal, Bhatt & Agarwal 2021, Table 2, with larger models and their own sentences."
    name = f"table-2 {objective} {suite.name}"
    return Table.of_rows(name, caption, [*rows, *footer.values()], n_labels, len(footer))


def _by_construction(suite: _SuiteFindings, objective: str, points: list[Point]) -> Table:
    rows = []
    for level in suite.levels("construction") or [ALL]:
        narrowed, row = {} if level == ALL else {"construction": level}, {("", "construction"): level}
        for point in in_table_order(suite.findings, points):
            *group, name = point_labels(suite.findings, point).values()
            found = suite.get(point, "accuracy", **narrowed)
            row[", ".join(group), name] = (
                f"{share(found.value, 2)} \u00b1 {share(spread(found), 2)}" if found else "n/a"
            )
        counts = suite.footer_cells(points, narrowed)
        rows.append(row | {("", label): counts.get(label, "0") for label in ("pairs", "skipped")})
    caption = (
        f"{name_of(objective or 'network').capitalize()}s: accuracy by construction. A pair is skipped if it differs "
        "in a word that the model does not know, or if the model was trained on one of its sentences."
    )
    return Table.of_rows(f"constructions {objective} {suite.name}", caption, rows, n_labels=1)


def _by_numbers(suite: _SuiteFindings) -> Figure:
    """A row of panels for each objective and line label, so that a panel holds one line per cell."""
    findings, cells = suite.findings, list(suite.findings.grouped("cell"))
    rows = {id(p): f"{name_of(p.get('objective', ''))}\n{line_label(p)}".strip() for p in findings.points}
    figure, panels = panel_grid(list(dict.fromkeys(rows.values())), list(_PLOTTED.values()), "subject and noun", "")
    for point in findings.points:
        index = cells.index(point.get("cell", ""))
        places = np.arange(len(_NUMBERS)) + (index - (len(cells) - 1) / 2) * 0.6 / len(cells)
        for construction, title in _PLOTTED.items():
            found = [suite.get(point, "accuracy", construction=construction, numbers=each) for each in _NUMBERS]
            values, reach = zip(*((row.value, spread(row)) if row else (math.nan, 0) for row in found), strict=True)
            label = name_of(point.get("cell", "model"))
            panels[rows[id(point)], title].errorbar(
                places, values, reach, linestyle="", linewidth=1, label=label, **nth_look(index)
            )
    for panel in panels.values():
        panel.axhline(0.5, linestyle=":", color=GREY, linewidth=1)
        panel.set(xticks=range(len(_NUMBERS)), xticklabels=_NUMBERS, ylim=(-0.03, 1.03))
    add_legend(figure)
    return figure
