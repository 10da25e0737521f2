"""The frequency study's report. Every measured number in its prose is read from the results."""

from fractions import Fraction
from types import SimpleNamespace

import pandas as pd

from lightning_sva.report.figures import house_style
from lightning_sva.report.page import Block, Plot, Report, Row, Section, Table, for_terminal
from lightning_sva.report.wording import name_of, provenance_facts, share, with_interval
from lightning_sva.studies.findings import Findings
from lightning_sva.studies.frequency import plots
from lightning_sva.studies.frequency.views import CORPUS, Views

_LEAD = (
    "A model that applies the rule of agreement should get a verb right whichever subjects it has met it with, and "
    "whichever of its forms is commoner. These models were trained on corpora in which some verbs have set counts, "
    "after Wei, Garrette, Linzen & Pavlick 2021. Nonce sentences put any noun and any verb into a natural context."
)
_INTERVALS = "95% intervals are over seeds; with one seed, over verbs."
_LEARNED = 0.85  # on natural sentences without an attractor


def report(findings: Findings) -> Report:
    views = Views(findings)
    with house_style():
        sections = [Section("The models", [_sources(findings)]), _pairs(views), _absolute(views), _ratios(views)]
    return Report(
        title=findings.recipe.title,
        lead=_LEAD,
        sections=sections,
        notices=_notices(views),
        facts=provenance_facts(findings.provenance),
    )


def overview(findings: Findings) -> str:
    page = report(findings)
    return for_terminal([*(block for block in page.blocks if isinstance(block, Table)), *page.notices])


def _notices(views: Views) -> list[str]:
    findings, shares = views.findings, views.rows[views.rows["metric"].str.startswith("known_")]
    notices = findings.missing_runs()
    known = shares.groupby("metric", sort=False).agg({"value": "min", "n": "max"})
    parts = (f"{row.value * row.n:.0f} of {row.n} {row.Index.split('_')[1]}" for row in known.itertuples())
    notices.append(f"Nonce sentences use only words that the model knows: at least {', '.join(parts)}.")
    if weak := [_label(row, findings) for row in _natural(findings, "0").to_dict("records") if row["value"] < _LEARNED]:
        notices.append(
            f"Under {share(_LEARNED, 2)} on natural sentences without an attractor, so not yet a model of agreement: "
            f"{'; '.join(weak)}."
        )
    levels = views.rows.query("counts != 'all'").groupby(CORPUS)["counts"].nunique()
    if (levels > 2).any():
        seeds = len(findings.provenance["seeds"])
        notices.append(
            f"Within a seed, each level has verbs of its own, so verbs differ along with the counts. Each further seed "
            f"moves them on by one level; this study has {seeds}."
        )
    return notices


def _natural(findings: Findings, attractors: str) -> pd.DataFrame:
    assert findings.source_summary is not None
    rows = findings.source_summary
    return rows[(rows["metric"] == "accuracy") & (rows["attractors"] == attractors)]


def _label(row: dict[str, str], findings: Findings) -> str:
    return ", ".join(name_of(row[axis]) for axis in findings.axes)


def _sources(findings: Findings) -> Table:
    rows: dict[str, Row] = {}
    for attractors in ("0", "1", "2"):
        for row in _natural(findings, attractors).to_dict("records"):
            cells = rows.setdefault(label := _label(row, findings), {("", "run"): label})
            cells["attractors", attractors] = with_interval(SimpleNamespace(**row))
    caption = "Accuracy on all natural test sentences, with any verb."
    return Table.of_rows("models", caption, list(rows.values()) or [{("", "run"): "none"}], n_labels=1)


def _pairs(views: Views) -> Section:
    if views.pairs.empty:
        return Section("", [])
    claim = (
        "Published: error rises only a little when subject and verb never shared a training sentence, and stays far "
        "below that of the two baselines."
    )
    caption = (
        "Error by whether the subject and the right verb form shared a training sentence; without be, have, do and the "
        "controlled verbs. One baseline takes the verb's commoner form, the other the form that shared more sentences "
        f"with the subject, or failing that the commoner one. {_INTERVALS}"
    )
    rows: dict[tuple[str, ...], Row] = {}
    for row in views.pairs.itertuples():
        labels = {("", "model"): row.learner, ("", "sentences"): row.test_set, ("", "pair"): row.pair}
        cells = rows.setdefault(tuple(labels.values()), labels | {("", "items"): f"{row.n:,}"})
        error = SimpleNamespace(value=1 - row.value, low=1 - row.high, high=1 - row.low)
        is_model = row.metric == "accuracy"
        cells["error", plots.BASELINES.get(row.metric, "model")] = (
            with_interval(error) if is_model else share(error.value)
        )
    table = Table.of_rows("error-by-pair", "Error on seen and unseen pairs.", list(rows.values()), n_labels=3)
    figure = Plot("error-by-pair", caption, plots.errors_by_pair(views.pairs))
    return Section("Seen and unseen subject-verb pairs", [claim, figure, table])


def _absolute(views: Views) -> Section:
    claim = "Published: a verb needs about 100 occurrences for reliable agreement."
    ticks = {count: f"{count:,}" for count in views.absolute["count"]}
    blocks = _along(views, views.absolute, "count", ticks, "count of each form in training")
    return Section("Absolute frequency", [claim, *blocks] if blocks else [])


def _ratios(views: Views) -> Section:
    claim = (
        "Published: imbalance hurts the rarer form, since the model favours the frequent one. A rarer form is also "
        "rare, so the dashed lines give the accuracy where both forms have its count. The gap is due to the imbalance."
    )
    ticks = {row.ratio: _ratio_text(Fraction(row.count, row.other)) for row in views.ratios.itertuples()}
    blocks = _along(views, views.ratios, "ratio", ticks, "right form : wrong form in training")
    return Section("Relative frequency", [claim, *blocks] if blocks else [])


def _along(views: Views, rows: pd.DataFrame, column: str, ticks: dict[float, str], by: str) -> list[Block]:
    if rows.empty:
        return []
    cells: dict[str, Row] = {}
    for row in rows.sort_values([column, "test_set"], kind="stable").itertuples():
        own = cells.setdefault(row.counts, {("", "right : wrong"): row.counts})
        own.setdefault((row.test_set, "verbs, items"), f"{row.verbs:.0f}, {row.n:,}")
        own[row.test_set, row.learner] = with_interval(row)
    name, learners = f"accuracy-by-{column}", views.rows["learner"].unique().tolist()
    return [
        Plot(name, f"Accuracy by the {by}. {_INTERVALS}", plots.accuracy_along(rows, column, ticks, by, learners)),
        Table.of_rows(name, "Accuracy by the two forms' counts in training.", list(cells.values()), n_labels=1),
    ]


def _ratio_text(ratio: Fraction) -> str:
    return f"{float(ratio):.0f}:1" if ratio >= 1 else f"1:{float(1 / ratio):.0f}"
