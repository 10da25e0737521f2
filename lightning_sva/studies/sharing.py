"""A study, or any folder of results, in Weights & Biases: its runs as one group, and its report."""

import logging
import shlex
from dataclasses import asdict, replace
from pathlib import Path

from tqdm.auto import tqdm

from lightning_sva.report import wandb_report
from lightning_sva.report.page import Report, file_stem
from lightning_sva.report.wandb_options import Wandb
from lightning_sva.runs import folders
from lightning_sva.runs.processes.signals import RunsFailed
from lightning_sva.runs.tracking import mirror_folder, remembered
from lightning_sva.studies.layout import FURTHER, TEST, run_folder, stored_runs

log = logging.getLogger(__name__)


def with_group(folder: Path, options: Wandb) -> Wandb:
    """The group's name holds the folder's id, so that two studies called alike never share a panel."""
    with remembered(folder, options) as state:
        state["group"] = options.group or state.get("group") or f"{file_stem(folder.resolve().name)}-{state['id'][:6]}"
    return replace(options, group=state["group"])


def mirror_study(folder: Path, options: Wandb) -> bool:
    """One wandb run for each finished run, and one for the study's results. Returns whether all is on the server."""
    runs, sent = [run_folder(folder, run) for run in stored_runs(folder)], []
    for run in tqdm(list(filter(folders.is_finished, runs)), "wandb", unit="run", delay=5, disable=None):
        parts = {name: run / part for name, part in (("test", TEST), ("further", FURTHER))}
        sent.append(
            mirror_folder(run, options, {name: part for name, part in parts.items() if folders.is_finished(part)})
        )
    if is_sent := all([*sent, mirror_folder(folder, options)]):
        log.info(f"In the wandb project {options.project}, as the group {options.group}")
    elif found := [each for each in ("wandb/offline-run-*", "runs/*/wandb/offline-run-*") if any(folder.glob(each))]:
        recordings = " ".join(f"{shlex.quote(str(folder))}/{pattern}" for pattern in found)
        log.log(
            logging.INFO if options.is_offline else logging.WARNING,
            f"Recorded for wandb; send it with: wandb sync {recordings}",
        )
    return is_sent


def publish(folder: Path, report: Report, options: Wandb, share: bool) -> str:
    """Creates or updates the folder's W&B Report, with the runs that its panels show, and returns its URL."""
    account, options = wandb_report.connect(options), with_group(folder, options)
    is_sent = mirror_study(folder, options)
    curves = folders.read_table(folder / "curves.csv")["metric"].unique() if (folder / "curves.csv").exists() else []
    with remembered(folder, options) as state:
        reports, place = state.setdefault("reports", {}), "/".join(asdict(account).values())
        saved = wandb_report.save(report, account, str(options.group), list(curves), reports.get(place, ""))
        reports[place] = saved.id
    if not is_sent:
        raise RunsFailed(
            f"the report {wandb_report.address(saved, False)} has its text and tables, but its panels lack runs that "
            "could not be sent; give the command again"
        )
    return wandb_report.address(saved, share)
