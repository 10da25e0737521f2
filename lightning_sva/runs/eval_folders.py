"""The output folder of `sva eval`: writing it, reading it back, and merging several."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from datamodules.errors import InputError
from datamodules.suites.suite import Breakdown, Suite
from lightning_sva.report.page import Report
from lightning_sva.report.suite_report import suite_report
from lightning_sva.runs import folders
from lightning_sva.scoring.comparisons import compare
from lightning_sva.scoring.suite_results import measure_suite, stack_conditions

KIND = "eval"

_LABELS = ["model", "suite", "method"]


@dataclass(frozen=True)
class SuiteRecord:
    """What the provenance keeps of a suite."""

    fingerprint: str
    breakdowns: Sequence[Breakdown]
    averaged_over: str | None
    hashes: dict[str, str]
    coverage: str = ""

    @classmethod
    def of(cls, suite: Suite) -> SuiteRecord:
        return cls(suite.fingerprint, suite.breakdowns, suite.averaged_over, suite.hashes, suite.coverage)


@dataclass(frozen=True)
class Scored:
    """One model's verdicts on one suite; for a suite with regions, also their surprisals."""

    model: str
    suite: str
    method: str
    items: pd.DataFrame
    regions: pd.DataFrame | None = None

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({name: getattr(self, name) for name in _LABELS}, table.index).join(table)


def write_evaluation(
    folder: Path,
    config: dict[str, Any],
    models: Mapping[str, Any],
    suites: Mapping[str, SuiteRecord],
    scored: Sequence[Scored],
) -> pd.DataFrame:
    """Fills a folder that the caller has claimed, and returns the results."""
    methods = [{name: getattr(each, name) for name in _LABELS} for each in scored]
    records = {name: asdict(record) for name, record in suites.items()}
    packages = ["transformers"] * (any("architecture" in facts for facts in models.values()) and "merged" not in config)
    folders.begin(folder, KIND, config, packages, models=models, suites=records, methods=methods)
    items = pd.concat([each.labelled(each.items) for each in scored], ignore_index=True)
    items = items.astype({"line": "Int64"} if "line" in items else {})
    for name in ("items.csv", "items.parquet"):
        folders.write_table(items, folder / name)
    if regions := [each.labelled(each.regions) for each in scored if each.regions is not None]:
        for name in ("regions.csv", "regions.parquet"):
            folders.write_table(pd.concat(regions, ignore_index=True), folder / name)
    results, comparisons = _tables(scored, suites)
    folders.write_table(results, folder / "results.csv")
    if comparisons is not None:
        folders.write_table(comparisons, folder / "comparisons.csv")
    suite_report(results, comparisons, items, folders.read_provenance(folder)).write(folder)
    folders.finish(folder)
    results.attrs["folder"] = str(folder)
    return results


def stored_report(folder: Path) -> Report:
    scored, suites = _read(folder)
    items = pd.concat([each.labelled(each.items) for each in scored], ignore_index=True)
    return suite_report(*_tables(scored, suites), items, folders.read_provenance(folder))


def merge_evaluations(sources: Sequence[Path], out: Path) -> pd.DataFrame:
    """Makes one evaluation of several, with paired tests between all models that met the same suite."""
    scored, suites, models = list[Scored](), dict[str, SuiteRecord](), dict[str, Any]()
    for source in sources:
        with folders.reading(source):
            found, records = _read(source)
        for name, record in records.items():
            if suites.setdefault(name, record).fingerprint != record.fingerprint:
                raise InputError(f"{source}: its suite {name} has other items than that of an earlier folder")
        for name, facts in folders.read_provenance(source)["models"].items():
            own = [each for each in found if each.model == name]
            taken = {each.suite for each in scored if each.model == name} & {each.suite for each in own}
            label = f"{name} ({source.resolve().name})" if taken or models.get(name, facts) != facts else name
            if label != name and label in models:
                raise InputError(f"{source}: the model {name} comes twice, from folders of the same name")
            models[label] = facts
            scored += [replace(each, model=label) for each in own]
    with folders.claimed(out):
        folders.require_unused(out, KIND)
        merged = {str(source): folders.read_provenance(source)["versions"] for source in sources}
        return write_evaluation(out, {"merged": merged}, models, suites, scored)


def _read(folder: Path) -> tuple[list[Scored], dict[str, SuiteRecord]]:
    provenance = folders.read_provenance(folder)
    if provenance.get("kind") != KIND or not provenance["finished"]:
        raise InputError(f"{folder}: the folder holds no finished results of sva eval")
    items, regions = _by_labels(folder / "items.parquet"), _by_labels(folder / "regions.parquet")
    scored = [Scored(*labels, table, regions.get(labels)) for labels, table in items.items()]
    suites = {
        name: SuiteRecord(**record | {"breakdowns": [tuple(each) for each in record["breakdowns"]]})
        for name, record in provenance["suites"].items()
    }
    return scored, suites


def _by_labels(path: Path) -> dict[tuple[str, str, str], pd.DataFrame]:
    """Undoes the stacking: each part loses the labels, and the columns that only other parts fill."""
    parts = {}
    for labels, table in pd.read_parquet(path).groupby(_LABELS, sort=False) if path.exists() else []:
        always = (
            ("correct", "logp_good", "logp_bad") if "good" in table and table["good"].notna().any() else ("correct",)
        )
        own = [name for name in table if name in always or table[name].notna().any()]
        parts[labels] = table[own].drop(columns=_LABELS).reset_index(drop=True)
    return parts


def _tables(scored: Sequence[Scored], suites: Mapping[str, SuiteRecord]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    results, comparisons = [], []
    for name, record in suites.items():
        own = [each for each in scored if each.suite == name]
        breakdowns = [each for each in record.breakdowns if all({*each} <= {*one.items} for one in own)]
        results += [each.labelled(measure_suite(each.items, breakdowns, record.averaged_over)) for each in own]
        if len(own) > 1:
            comparisons.append(compare({each.model: each.items for each in own}, breakdowns))
            comparisons[-1].insert(0, "suite", name)
    return stack_conditions(results, "metric"), stack_conditions(comparisons, "model_a") if comparisons else None
