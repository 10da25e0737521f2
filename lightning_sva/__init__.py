"""Did the network learn the rule, or a shortcut? Each `sva` command is one of the functions named here."""

# Imported on first use, so that `sva --help` waits for neither torch nor Lightning.
lazy from datamodules.errors import InputError
lazy from datamodules.sources import get_sources, list_sources
lazy from datamodules.suites.catalog import load_suite
lazy from datamodules.treebanks.catalog import load_treebank
lazy from lightning_sva.report.wandb_options import Wandb
lazy from lightning_sva.runs.checkpoints import load_model
lazy from lightning_sva.runs.evaluation import predict, test, validate
lazy from lightning_sva.runs.export import export_data, intervene
lazy from lightning_sva.runs.inspection import inspect, trace
lazy from lightning_sva.runs.mining import mine
lazy from lightning_sva.runs.models import load_encoder, load_scorer
lazy from lightning_sva.runs.probing import probe
lazy from lightning_sva.runs.processes.signals import RunsFailed
lazy from lightning_sva.runs.splitting import measure_split, split_data
lazy from lightning_sva.runs.targeted import evaluate, score
lazy from lightning_sva.runs.training import fit
lazy from lightning_sva.scoring.scorers.base import Scorer
lazy from lightning_sva.studies.recipes import list_studies
lazy from lightning_sva.studies.reporting import rebuild_report
lazy from lightning_sva.studies.runner import run_study
lazy from probes.protocols import WordEncoder

__all__ = [
    "InputError",
    "RunsFailed",
    "Scorer",
    "Wandb",
    "WordEncoder",
    "evaluate",
    "export_data",
    "fit",
    "get_sources",
    "inspect",
    "intervene",
    "list_sources",
    "list_studies",
    "load_encoder",
    "load_model",
    "load_scorer",
    "load_suite",
    "load_treebank",
    "measure_split",
    "mine",
    "predict",
    "probe",
    "rebuild_report",
    "run_study",
    "score",
    "split_data",
    "test",
    "trace",
    "validate",
]
