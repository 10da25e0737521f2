"""The past-tense study's report."""

import pandas as pd

from lightning_sva.report.figures import house_style
from lightning_sva.report.page import Plot, Report, Row, Section, Table
from lightning_sva.report.wording import provenance_facts, share, with_interval
from lightning_sva.scoring.intervals import over_seeds
from lightning_sva.scoring.verb_forms import ERRORS
from lightning_sva.studies.findings import Findings
from lightning_sva.studies.past_tense import plots, published
from lightning_sva.studies.past_tense.course import course_sections

_LEAD = (
    "Can a network without rules learn the English past tense, and does it err as children do? The systems follow "
    "Rumelhart & McClelland 1986, MacWhinney & Leinbach 1991 (an approximation) and Kirov & Cotterell 2018. Under "
    "Rumelhart & McClelland's schedules a system meets 420 verbs and is tested on 86: those that the paper names, "
    "and the list's commonest regulars. The others split the whole list by lemma, so a held-out verb such as overtake "
    "may have its root in training."
)
_INTERVALS = "95% intervals are over seeds; with one seed, over verbs."
_TRANSFER = {
    "only_right_share": "only the right form",
    "right_among_others_share": "the right form among others",
    "no_response_share": "no form",
}


def report(findings: Findings) -> Report:
    summary = _labelled(findings, findings.summary)
    sections = [Section("Held-out verbs", [_held_out(summary), _errors(summary), *_transfer(summary)])]
    with house_style():
        if len(course := findings.table("course")):
            sections += course_sections(_labelled(findings, course))
        sections += _training(findings)
        if len(wugs := findings.table("wug_results")):
            sections.append(_wugs(_labelled(findings, wugs)))
    notices = findings.missing_runs() + findings.provenance.get("notices", [])
    if wugs.empty:
        notices.append("There is no wug test: it needs models of American phonemes, and the data set albright_hayes.")
    return Report(findings.recipe.title, _LEAD, sections, notices, provenance_facts(findings.provenance))


def overview(findings: Findings) -> str:
    return report(findings).to_text()


def _labelled(findings: Findings, table: pd.DataFrame) -> pd.DataFrame:
    first, *others = findings.axes
    return table.assign(learner=table[first].str.cat(table[others], sep=", ") if others else table[first])


def _held_out(summary: pd.DataFrame) -> Table:
    rows: dict[str, Row] = {}
    for row in summary[summary["metric"].isin(["exact_match", "exact_match_rule"])].itertuples():
        cells = rows.setdefault(row.learner, {("", "system"): row.learner})
        if row.metric == "exact_match":
            cells[row.verbs, "n"], cells[row.verbs, "exact match"] = f"{row.n:,}", with_interval(row)
        else:
            cells[row.verbs, "always -ed"] = share(row.value, 2)
    return Table.of_rows(
        "held-out", f"The first form is an attested past. {_INTERVALS}", list(rows.values()), n_labels=1
    )


def _errors(summary: pd.DataFrame) -> Table:
    rows: dict[str, Row] = {}
    for row in summary[summary["metric"].isin(ERRORS) & (summary["verbs"] != "all")].itertuples():
        if ERRORS[row.metric] != {"regular": "over-regularisation", "irregular": "over-irregularisation"}[row.verbs]:
            rows.setdefault(row.learner, {("", "system"): row.learner})[row.verbs, ERRORS[row.metric]] = share(
                row.value
            )
    return Table.of_rows(
        "errors", "Errors, as shares of the held-out verbs of each kind.", list(rows.values()), n_labels=1
    )


def _transfer(summary: pd.DataFrame) -> list[Table]:
    if (features := summary[summary["metric"] == "feature_accuracy"]).empty:
        return []
    wanted = pd.concat([features, summary[summary["metric"].isin(_TRANSFER) & (summary["verbs"] == "regular")]])
    rows: dict[tuple[str, str], Row] = {}
    for row in wanted.itertuples():
        figure = published.FREE_GENERATION.get(row.metric) or published.FEATURE_ACCURACY[row.verbs]
        labels = {("", "measure"): _TRANSFER.get(row.metric, "features right"), ("", "verbs"): row.verbs}
        cells = rows.setdefault((row.metric, row.verbs), labels | {("", "published"): share(figure, 2)})
        cells["measured", row.learner] = with_interval(row)
    caption = (
        "The associator on unseen verbs. A beam search finds the forms; one counts from a response strength of .2."
    )
    return [Table.of_rows("transfer", caption, list(rows.values()), n_labels=2)]


def _training(findings: Findings) -> list[Section]:
    curves = findings.curves
    if curves is None or (curves := curves[curves["metric"].str.startswith("train_exact_match")]).empty:
        return []
    caption = "Up to 200 training verbs of each kind, as the mean and the range over seeds. A U would show here."
    figure = plots.training_verbs(_labelled(findings, curves))
    return [Section("Learning in the later systems", [Plot("training-verbs", caption, figure)])]


def _wugs(results: pd.DataFrame) -> Section:
    claim = (
        "Albright & Hayes 2003 had people produce and rate the past tenses of 58 nonce verbs. Each system's score for "
        "a form is correlated with those, among the regular and among the irregular forms. Their own rule-based and "
        "analogical models' ratings come with their data. A long form has a low probability, so mere shortness is a "
        "baseline; a normalised score is a form's share among those of its wug."
    )
    rows: dict[tuple[str, ...], Row] = {}
    summary = over_seeds(results)
    summary["forms"] = summary.groupby(["learner", "metric", "human"])["n"].transform("sum")
    for row in summary.sort_values("metric", key=lambda each: each.isin(plots.RIVALS), kind="stable").itertuples():
        is_rival = row.metric in plots.RIVALS
        name = plots.RIVALS[row.metric] if is_rival else row.learner + ", normalised" * (row.metric != "spearman")
        cells = rows.setdefault((name, str(row.forms)), {("", "system"): name, ("", "forms"): str(row.forms)})
        cells[row.human, row.verbs] = share(row.value, 2) if is_rival else with_interval(row, 2)
    table = Table.of_rows("wugs", f"Spearman's correlation with people. {_INTERVALS}", list(rows.values()), n_labels=1)
    return Section(
        "The wug test", [claim, Plot("wugs", "The correlation of each seed.", plots.wug_correlations(results)), table]
    )
