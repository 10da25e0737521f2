"""The report of the hierarchy study: how good the source models are, and what their layers hold."""

from types import SimpleNamespace

from lightning_sva.report import probe_report
from lightning_sva.report.page import Report, Row, Section, Table
from lightning_sva.report.probe_findings import ProbeFindings
from lightning_sva.report.wording import name_of, provenance_facts, score_text, with_interval
from lightning_sva.studies.findings import Findings

_LEAD = (
    "Networks of the same shape were trained on different tasks and then frozen. Probes read each layer's vector for a "
    "word, and name its tag, the phrases above it, or its head. Blevins, Levy & Zettlemoyer 2018 found that all such "
    "networks beat the per-word majority, and that in most of them deeper layers hold higher constituents."
)
_SCORES = {
    "uas": "UAS",
    "las": "LAS",
    "uas_next_word": "UAS of attaching to the next word",
    "f1": "span F1",
    "f1_adjacent": "F1 of the words beside the predicate",
    "bleu": "BLEU",
    "bleu_copy": "BLEU of copying the source",
    "accuracy": "accuracy",
    "perplexity": "perplexity",
}


def report(findings: Findings) -> Report:
    sections = probe_report.probe_sections(_probes(findings), findings.provenance["probing"])
    return Report(
        title=findings.recipe.title,
        lead=_LEAD,
        sections=[Section("The source models", [_sources(findings)]), *sections],
        notices=_notices(findings),
        facts=provenance_facts(findings.provenance),
    )


def overview(findings: Findings) -> str:
    probes = _probes(findings)
    tables = [_sources(findings), probe_report.overview(probes), *probe_report.depth_trend(probes)]
    return "\n\n".join([*(table.to_text() for table in tables), *_notices(findings)])


def _probes(findings: Findings) -> ProbeFindings:
    return ProbeFindings(findings.summary, findings.axes)


def _notices(findings: Findings) -> list[str]:
    return probe_report.notices(findings.provenance) + findings.missing_runs()


def _sources(findings: Findings) -> Table:
    assert findings.source_summary is not None
    rows: list[Row] = []
    for row in findings.source_summary.query(
        "attractors == distance == subject_number == last_intervening == 'all'"
    ).to_dict("records"):
        if (metric := row["metric"]) in _SCORES:
            is_share = row["low"] <= row["high"] <= 1
            rows.append(
                {
                    ("", "model"): ", ".join(name_of(row[axis]) for axis in findings.axes),
                    ("", "measure"): _SCORES[metric],
                    ("test", "score"): with_interval(SimpleNamespace(**row))
                    if is_share
                    else score_text(metric, row["value"]),
                    ("test", "n"): f"{row['n']:,}",
                }
            )
    caption = (
        "Each source model on its own test data. Perplexity is over the model's own vocabulary, in which <unk> is a "
        "word. BLEU is on tokenised text."
    )
    return Table.of_rows("sources", caption, rows, n_labels=2)
