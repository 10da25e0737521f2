"""Puts the agreement study's report together. Every number in its prose is read from the results."""

from datamodules.treebanks.catalog import SYNTHETIC
from lightning_sva.report import probe_report
from lightning_sva.report.figures import house_style
from lightning_sva.report.page import Block, Plot, Report, Section, Table, for_terminal
from lightning_sva.report.probe_findings import ProbeFindings
from lightning_sva.report.wording import is_synthetic, name_of, provenance_facts, share
from lightning_sva.studies.agreement import plots, published
from lightning_sva.studies.agreement.similarity_section import similarity_section
from lightning_sva.studies.agreement.suite_sections import suite_sections
from lightning_sva.studies.agreement.tables import AT_CHANCE_MARK, accuracy_table, runs_at_chance
from lightning_sva.studies.findings import Findings

_LEAD = (
    "An attractor is a noun between subject and verb that differs from the subject in number, as in \u201cthe key to "
    "the cabinets is\u201d. Natural sampling trains on sentences as they come, and most have none. Selective sampling "
    "trains only on sentences that have one. A network that learned the rule does well on all test sentences either "
    "way; one that learned a shortcut fails on the kind that it seldom met."
)
_SPREAD = (
    "Mean \u00b1 standard deviation over seeds; with one seed, \u00b1 half the 95% interval over items. "
    "Unk.: the share of test words that a model saw as a tag or as <unk>. Rows: sentences trained on."
)
_BASELINES = (
    "The grey lines are baselines: agree with the nearest noun, agree with the first noun, "
    "and always give the number that is commoner among those test sentences."
)


def report(findings: Findings) -> Report:
    with house_style():
        sections = [_by_attractors(findings), _balanced(findings), _other_conditions(findings)]
        sections += [*suite_sections(findings), similarity_section(findings), *_probes(findings), _learning(findings)]
    return Report(
        title=findings.recipe.title,
        lead=_LEAD,
        sections=sections,
        notices=_notices(findings),
        facts=provenance_facts(findings.provenance),
    )


def overview(findings: Findings) -> str:
    """Table 1 and the notices as plain text."""
    tables = _tables(findings, "", "accuracy by attractors", ["attractors"])
    return for_terminal([*tables, *_notices(findings)])


def _notices(findings: Findings) -> list[str]:
    notices = [SYNTHETIC] * any(map(is_synthetic, findings.provenance["data_classes"]))
    if findings.probe_summary is not None:
        notices += [notice for notice in probe_report.notices(findings.provenance) if notice not in notices]
    notices += findings.missing_runs()
    if count := sum(runs_at_chance(findings, point) for point in findings.points):
        notices.append(
            f"{count} of the runs stayed at chance on their validation data. They failed to train, which is no finding "
            f"about agreement. They are part of the means; {AT_CHANCE_MARK} in a table gives their number."
        )
    return notices


def _by_attractors(findings: Findings) -> Section:
    if not findings.levels("attractors"):
        return Section("", [])
    caption = f"Test accuracy by number of attractors; the bands are the tables' \u00b1. {_BASELINES}"
    figure = Plot("accuracy-by-attractors", caption, plots.accuracy_by(findings, "attractors", "attractors"))
    source = (
        f"Published: Bansal, Bhatt & Agarwal 2021, Table 1, trained on {published.TRAINING_ROWS:,} sentences of "
        "Linzen's corpus, with language models of 2 x 650 units."
    )
    tables = _tables(findings, "table-1", f"accuracy by attractors. {_SPREAD} {source}", ["attractors"], compare=True)
    return Section("Accuracy by attractors", [*_headlines(findings), figure, *tables])


def _headlines(findings: Findings) -> list[str]:
    """For each objective, what each sampling scores without an attractor and with one."""
    sentences = []
    for objective, points in findings.grouped("objective").items():
        parts = []
        for sampling, sampled in findings.grouped("sampling").items():
            chosen = [point for point in points if point in sampled]
            none, one = (findings.mean(chosen, "accuracy", "attractors", level) for level in ("0", "1"))
            if sampling and none is not None and one is not None:
                parts.append(
                    f"{sampling} sampling scores {share(none, 2)} without an attractor and {share(one, 2)} with one"
                )
        if parts:
            sentences.append(f"{name_of(objective or 'network').capitalize()}s, on average: {'; '.join(parts)}.")
    return sentences


def _balanced(findings: Findings) -> Section:
    if not findings.levels("attractors"):
        return Section("", [])
    reason = (
        "Where one number is much commoner than the other, as plural subjects are among real sentences with many "
        "attractors, a constant answer scores well. Balanced accuracy is the mean over singular and plural subjects."
    )
    tables = _tables(findings, "balanced", "balanced accuracy by attractors.", ["attractors"], "accuracy_balanced")
    return Section("Balanced accuracy", [reason, *tables])


def _other_conditions(findings: Findings) -> Section:
    blocks: list[Block] = []
    if findings.levels("distance"):
        caption = f"Test accuracy by distance from subject to verb; adjacent words are at 1. {_BASELINES}"
        blocks.append(
            Plot("accuracy-by-distance", caption, plots.accuracy_by(findings, "distance", "distance in words"))
        )
    if findings.levels("subject_number"):
        caption = "accuracy by the subject's number, and by whether the last noun between subject and verb has it too."
        blocks += _tables(findings, "number", caption, ["subject_number", "last_intervening"])
    return Section("Distance, subject number and the last intervening noun", blocks)


def _probes(findings: Findings) -> list[Section]:
    if findings.probe_summary is None:
        return []
    return probe_report.probe_sections(
        ProbeFindings(findings.probe_summary, findings.axes), findings.provenance["probing"]
    )


def _learning(findings: Findings) -> Section:
    captions = {
        "validation_accuracy": "Accuracy of every run on its validation set, sampled like its training set.",
        "validation_perplexity": "Perplexity of every language model on its validation set.",
    }
    measured = set() if findings.curves is None else set(findings.curves["metric"])
    return Section(
        "Learning curves",
        [
            Plot(metric.replace("_", "-"), caption, plots.learning_curves(findings, metric))
            for metric, caption in captions.items()
            if metric in measured
        ],
    )


def _tables(
    findings: Findings, name: str, caption: str, conditions: list[str], metric: str = "accuracy", compare: bool = False
) -> list[Table]:
    """One table per objective."""
    return [
        accuracy_table(
            findings,
            points,
            name=f"{name} {objective}",
            caption=f"{name_of(objective or 'network').capitalize()}s: {caption}",
            conditions=conditions,
            metric=metric,
            with_published=compare,
        )
        for objective, points in findings.grouped("objective").items()
    ]
