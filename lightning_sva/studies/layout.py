"""Where a study keeps its runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from datamodules.errors import InputError
from datamodules.suites.catalog import load_suite
from datamodules.suites.suite import RegionSuite
from lightning_sva.runs.folders import is_finished, read_provenance
from lightning_sva.studies.analyses import ANALYSES
from lightning_sva.studies.recipes import Recipe, Run

TEST = "study-test"  # not "test", which `sva test` might fill with something else
FURTHER = "study-further"  # the run's results on the recipe's suites and probes, and its vectors for RSA
VECTORS = "vectors.npy"


def run_folder(study: Path, run: Run) -> Path:
    return study / "runs" / run.name


def further_tests(recipe: Recipe) -> dict[str, Any]:
    """All that the files in `FURTHER` depend on, besides the run; empty if the recipe asks for none."""
    suites = [load_suite(name) for name in recipe.suites]
    if regions := [suite.name for suite in suites if isinstance(suite, RegionSuite)]:
        raise InputError(f"a study takes suites of pairs, but {regions[0]} has regions; give it to sva eval")
    if len({suite.name for suite in suites}) < len(suites):
        raise InputError("two of the study's suites have the same name")
    asked: dict[str, Any] = {
        "suites": {suite.name: suite.fingerprint for suite in suites},
        "rsa_sentences": recipe.rsa_sentences,
    }
    asked |= {"probing": probes.identity()} if (probes := recipe.probes) else {}
    asked |= ANALYSES[recipe.analysis].depends_on(recipe)
    return asked if any(asked.values()) else {}


def is_done(study: Path, run: Run, further: Mapping[str, Any]) -> bool:
    """Whether the run is trained and tested, and has had those further tests that the recipe asks for."""
    folder = run_folder(study, run)
    found = read_provenance(folder / FURTHER)
    has_further = not further or bool(found and found["finished"] and found["asked"] == further)
    return is_finished(folder) and is_finished(folder / TEST) and has_further


def stored_runs(study: Path) -> list[Run]:
    """The runs that have been started in the study's folder."""
    found = (read_provenance(folder) for folder in sorted(study.glob("runs/*/")))
    return [Run(provenance["point"], provenance["seed"]) for provenance in found if "point" in provenance]
