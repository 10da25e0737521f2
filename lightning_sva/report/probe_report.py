"""The report on probes, for one model or for a study's."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from datamodules.treebanks.annotated import ANCESTORS
from lightning_sva.report import probe_plots
from lightning_sva.report.figures import house_style
from lightning_sva.report.page import Plot, Report, Row, Section, Table
from lightning_sva.report.probe_findings import BASELINES, SCORES, ProbeFindings
from lightning_sva.report.run_report import AT_CHANCE
from lightning_sva.report.wording import model_facts, provenance_facts, share, with_interval

HEIGHTS = ("pos", *ANCESTORS)

_MODELS_IN_A_FIGURE = 5
_FEW_SENTENCES = 100
_FURTHER = {
    "selectivity": "Selectivity: accuracy less that on a control task, in which each word has one random label. "
    "Where it is low, the probe may just have memorised the words.",
    "spearman": "Spearman's correlation with distances or depths in the tree, averaged over sentence lengths 5 to 50.",
    "mdl_compression": "Compression of the training labels by the online code, over a uniform code.",
    "mdl_compression_untrained": "The same compression for the untrained network.",
    "mdl_compression_control": "The same compression for the control task.",
}


def probe_report(results: pd.DataFrame, provenance: Mapping[str, Any]) -> Report:
    return Report(
        title=f"{', '.join(provenance['models'])}: what each layer knows about syntax",
        lead="The model stayed frozen. A probe was trained on each layer's vectors, and scored on other sentences.",
        sections=probe_sections(ProbeFindings(results), provenance["probing"]),
        notices=notices(provenance),
        facts=model_facts(provenance) | provenance_facts(provenance),
    )


def notices(provenance: Mapping[str, Any]) -> list[str]:
    probing, found = provenance["probing"], list(provenance["probing"]["notices"])
    if (count := probing["sentences"]["test"]) < _FEW_SENTENCES:
        found.append(f"Only {count} sentences test the probes, so the intervals are wide and themselves rough.")
    return found + [AT_CHANCE] * any(facts.get("at_chance") for facts in provenance.get("models", {}).values())


def probe_sections(findings: ProbeFindings, probing: Mapping[str, Any]) -> list[Section]:
    """`probing` is the provenance's entry of that name."""
    known = (
        "A word outside a model's vocabulary is read as <unk>, which lowers its scores for a reason other than syntax. "
        "Here the same probes and baselines are scored only on items whose words the model knows."
    )
    shares = [findings.by_layer(model, task, "unknown_share") for model in findings.models for task in findings.tasks]
    has_unknown = any(row.value > 0 for rows in shares for row in rows.values())
    controls = [_by_layer(findings, name, text, name) for name, text in _FURTHER.items() if name in findings.metrics]
    return [
        Section("Probes by layer", [_method(probing), *_views(findings, "")]),
        Section("Probes on known words only", [known, *_views(findings, "_known")] if has_unknown else []),
        Section("Do deeper layers hold higher constituents?", [*depth_trend(findings)]),
        Section("Further measures of the probes", [*controls]),
    ]


def overview(findings: ProbeFindings, suffix: str = "") -> Table:
    """Each task's best layer beside its controls."""
    rows: list[Row] = []
    for model, task in _cases(findings, "{score}" + suffix):
        score = findings.score(task)
        best = findings.best_layer(model, task, score + suffix)
        found = findings.by_layer(model, task, score + suffix)[best]
        row = _labels(findings, model, task) | {
            ("best", "layer"): str(best),
            ("best", "score [95% interval]"): with_interval(found),
        }
        columns = {f"{score}_{name}{suffix}": ("baselines", label) for name, label in BASELINES.items()}
        columns |= {
            f"{score}_untrained{suffix}": ("at that layer", "untrained"),
            f"selectivity{suffix}": ("at that layer", "selectivity"),
        }
        columns |= {} if suffix else {"unknown_share": ("items", "unknown")}
        for metric, column in columns.items():
            own = findings.by_layer(model, task, metric)
            row[column] = share(own[best].value) if own else ""
        rows.append(row | {("items", "n"): f"{found.n:,}"})
    used = {column for row in rows for column, text in row.items() if text}
    caption = "The layer with the highest test score, beside the controls. Intervals are over " + (
        f"{findings.seeds} seeds." if findings.seeds > 1 else "sentences, and leave out the variation between seeds."
    )
    kept = [{column: text for column, text in row.items() if column in used} for row in rows]
    return Table.of_rows(f"probe-best{suffix.replace('_', '-')}", caption, kept, n_labels=1 + any(findings.models))


def depth_trend(findings: ProbeFindings) -> list[Table]:
    rows: list[Row] = []
    for model in findings.models if len(findings.layers) > 2 else []:
        for suffix, words in (("", "all"), ("_known", "known")):
            metric = f"accuracy{suffix}"
            if all(findings.by_layer(model, task, metric) for task in HEIGHTS):
                best = [findings.best_layer(model, task, metric) for task in HEIGHTS]
                row = {("", "model"): model} if model else {}
                row["", "words"] = words
                for task, layer in zip(HEIGHTS, best, strict=True):
                    rivals = [str(each) for each in findings.rivals(model, task, metric) if each != layer]
                    row["best layer", task] = f"{layer} ({', '.join(rivals)})" if rivals else str(layer)
                rows.append(row | {("", "trend"): _trend(findings, model, metric, best)})
    caption = (
        "The best layer for labels ever higher in the tree; in brackets, other layers within its interval. The trend "
        "holds if the best layer never falls and rises in all, and holds in part if it rises in all but falls on the "
        "way. It is within noise if one layer is inside the best interval of all four tasks."
    )
    return [Table.of_rows("probe-depth-trend", caption, rows, n_labels=1 + any(findings.models))] if rows else []


def _trend(findings: ProbeFindings, model: str, metric: str, best: list[int]) -> str:
    if best[-1] <= best[0]:
        return "does not hold"
    shared = set.intersection(*({*findings.rivals(model, task, metric)} for task in HEIGHTS))
    return ("holds" if best == sorted(best) else "holds in part") + ", within noise" * bool(shared)


def _method(probing: Mapping[str, Any]) -> str:
    options, sentences = probing["options"], probing["sentences"]
    probe = f"have one hidden layer of {options['width']}" if options["probe"] == "mlp" else "are linear"
    tags = {"xpos": " The task pos uses the treebank's own tags, XPOS.", "upos": " The task pos uses universal tags."}
    return (
        f"The classifiers {probe}. They were fitted on {sentences['train']:,} sentences of {probing['treebank']}, "
        f"stopped early on {sentences['validation']:,} and scored on {sentences['test']:,}. Layer 0 is the embeddings."
        + tags.get(probing["columns"].get("pos"), "")
    )


def _views(findings: ProbeFindings, suffix: str) -> list[Plot | Table]:
    stem, models, plots = f"probe-by-layer{suffix.replace('_', '-')}", findings.models, list[Plot | Table]()
    if not _cases(findings, "{score}" + suffix):
        return []
    caption = "Test score by layer, with 95% intervals. The star is the best layer; the grey lines need no vectors."
    for start in range(0, len(models), _MODELS_IN_A_FIGURE):
        with house_style():
            figure = probe_plots.by_layer(findings, models[start : start + _MODELS_IN_A_FIGURE], suffix)
        plots.append(Plot(f"{stem}-{start // _MODELS_IN_A_FIGURE + 1}" if start else stem, caption, figure))
    table = _by_layer(findings, stem, "Test score by layer; * marks the best.", "{score}" + suffix)
    return [*plots, overview(findings, suffix), table]


def _by_layer(findings: ProbeFindings, name: str, caption: str, metric: str) -> Table:
    rows = []
    for model, task in _cases(findings, metric):
        row, best = (
            _labels(findings, model, task),
            findings.best_layer(model, task, metric.format(score=findings.score(task))),
        )
        for layer, each in findings.by_layer(model, task, metric.format(score=findings.score(task))).items():
            row["layer", str(layer)] = "*" * (layer == best) + share(each.value, 2 if name.startswith("mdl") else 3)
        rows.append(row)
    stem = "probe-" + name.removeprefix("probe-").replace("_", "-")
    return Table.of_rows(stem, caption, rows, n_labels=1 + any(findings.models))


def _cases(findings: ProbeFindings, metric: str) -> list[tuple[str, str]]:
    """The models and tasks that have `metric`, in which {score} stands for the task's main one."""
    return [
        (model, task)
        for model in findings.models
        for task in findings.tasks
        if findings.by_layer(model, task, metric.format(score=findings.score(task)))
    ]


def _labels(findings: ProbeFindings, model: str, task: str) -> Row:
    score = findings.score(task)
    return ({("", "model"): model} if model else {}) | {
        ("", "task"): task if score == "accuracy" else f"{task} ({SCORES[score]})"
    }
