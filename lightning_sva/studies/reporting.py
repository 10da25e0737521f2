"""Builds a folder's report from the tables on disk."""

import os
from pathlib import Path

import pandas as pd
import yaml

from datamodules.errors import InputError
from lightning_sva.report.run_report import run_report
from lightning_sva.runs import folders
from lightning_sva.studies.agreement import analysis as agreement
from lightning_sva.studies.findings import Findings
from lightning_sva.studies.recipes import load_recipe

_ANALYSES = {"agreement": agreement}


def rebuild_report(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """Writes report.html, `figures` and `tables` anew for a study or an evaluation, and returns its results."""
    path = Path(folder).expanduser()
    provenance = folders.read_provenance(path)
    if not provenance or not (path / "results.csv").exists():
        raise InputError(f"{path}: the folder holds no results of a study or a test")
    results = folders.read_table(path / "results.csv")
    with folders.claimed(path):
        if provenance["kind"] != "study":
            run_report(results, yaml.safe_load((path / "config.yaml").read_bytes()), provenance).write(path)
        elif "missing" not in provenance:
            raise InputError(f"{path}: the study was interrupted; run it again to resume")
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
    curves = folders.read_table(study / "curves.csv") if (study / "curves.csv").exists() else None
    summary = folders.read_table(study / "summary.csv")
    return Findings(load_recipe(study / "config.yaml"), summary, curves, folders.read_provenance(study))
