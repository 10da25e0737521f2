"""Builds a folder's report from the tables on disk."""

import os
from pathlib import Path

import pandas as pd
import yaml

from datamodules.errors import InputError
from lightning_sva.report.probe_report import probe_report
from lightning_sva.report.run_report import run_report
from lightning_sva.runs import eval_folders, folders
from lightning_sva.studies import hierarchy
from lightning_sva.studies.agreement import analysis as agreement
from lightning_sva.studies.findings import Findings
from lightning_sva.studies.recipes import load_recipe

_ANALYSES = {"agreement": agreement, "hierarchy": hierarchy}


def rebuild_report(
    folder: str | os.PathLike[str], *others: str | os.PathLike[str], out: str | os.PathLike[str] | None = None
) -> pd.DataFrame:
    """Writes report.html, `figures` and `tables` anew for any folder of results, and returns those.

    Several folders of `evaluate` are merged into the new folder `out`.
    """
    path = Path(folder).expanduser()
    if others or out is not None:
        merged = Path(out).expanduser() if out is not None else folders.unused_name(Path("runs"), "merged")
        return eval_folders.merge_evaluations([path, *(Path(other).expanduser() for other in others)], merged)
    provenance = folders.read_provenance(path)
    if not provenance or not (path / "results.csv").exists():
        raise InputError(f"{path}: the folder holds no results of a study, a test, an evaluation or probes")
    results = folders.read_table(path / "results.csv")
    with folders.claimed(path):
        if provenance["kind"] == eval_folders.KIND:
            eval_folders.rewrite_report(path)
        elif provenance["kind"] == "probe" and "probing" in provenance:
            probe_report(results, provenance).write(path)
        elif provenance["kind"] in ("test", "validate"):
            run_report(results, yaml.safe_load((path / "config.yaml").read_bytes()), provenance).write(path)
        elif "missing" not in provenance:
            raise InputError(f"{path}: the work was interrupted; run it again to resume")
        else:
            write_study_report(path)
    results.attrs["folder"] = str(path)
    return results


def write_study_report(study: Path) -> None:
    findings = _findings(study)
    _ANALYSES[findings.recipe.analysis].report(findings).write(study)


def study_overview(study: Path) -> str:
    """The study's main table and its notices, for a terminal."""
    findings = _findings(study)
    text: str = _ANALYSES[findings.recipe.analysis].overview(findings)
    return text


def _findings(study: Path) -> Findings:
    def table(name: str) -> pd.DataFrame | None:
        return folders.read_table(study / f"{name}.csv") if (study / f"{name}.csv").exists() else None

    recipe, summary = load_recipe(study / "config.yaml"), folders.read_table(study / "summary.csv")
    further = {
        name: table(name)
        for name in ("curves", "suite_summary", "rsa_map", "rsa_separation", "probe_summary", "source_summary")
    }
    return Findings(recipe, summary, folders.read_provenance(study), **further)
