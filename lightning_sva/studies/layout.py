"""Where a study keeps its runs."""

from pathlib import Path

from lightning_sva.runs.folders import is_finished, read_provenance
from lightning_sva.studies.recipes import Run

TEST = "study-test"  # not "test", which `sva test` might fill with something else


def run_folder(study: Path, run: Run) -> Path:
    return study / "runs" / run.name


def is_done(study: Path, run: Run) -> bool:
    """Whether the run is both trained and tested."""
    return is_finished(run_folder(study, run)) and is_finished(run_folder(study, run) / TEST)


def stored_runs(study: Path) -> list[Run]:
    """The runs that have been started in the study's folder."""
    found = (read_provenance(folder) for folder in sorted(study.glob("runs/*/")))
    return [Run(provenance["point"], provenance["seed"]) for provenance in found if "point" in provenance]
