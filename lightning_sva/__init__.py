"""Did the network learn the rule, or a shortcut? Each `sva` command is one of the functions named here."""

import importlib
from typing import Any

# Imported on first use, so that `sva --help` waits for neither torch nor Lightning.
_HOMES = {
    "fit": "lightning_sva.runs.training",
    "validate": "lightning_sva.runs.evaluation",
    "test": "lightning_sva.runs.evaluation",
    "predict": "lightning_sva.runs.evaluation",
    "load_model": "lightning_sva.runs.checkpoints",
    "evaluate": "lightning_sva.runs.targeted",
    "score": "lightning_sva.runs.targeted",
    "load_scorer": "lightning_sva.runs.models",
    "probe": "lightning_sva.runs.probing",
    "load_encoder": "lightning_sva.runs.models",
    "inspect": "lightning_sva.runs.inspection",
    "trace": "lightning_sva.runs.inspection",
    "load_treebank": "datamodules.treebanks.catalog",
    "WordEncoder": "probes.protocols",
    "Scorer": "lightning_sva.scoring.scorers.base",
    "load_suite": "datamodules.suites.catalog",
    "export_data": "lightning_sva.runs.export",
    "intervene": "lightning_sva.runs.export",
    "split_data": "lightning_sva.runs.splitting",
    "measure_split": "lightning_sva.runs.splitting",
    "mine": "lightning_sva.runs.mining",
    "run_study": "lightning_sva.studies.runner",
    "list_studies": "lightning_sva.studies.recipes",
    "rebuild_report": "lightning_sva.studies.reporting",
    "list_sources": "datamodules.sources",
    "get_sources": "datamodules.sources",
    "Wandb": "lightning_sva.report.wandb_options",
    "RunsFailed": "lightning_sva.runs.processes.signals",
    "InputError": "datamodules.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
