"""Trains one model into one run folder."""

import logging
import os
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from lightning import Trainer

from datamodules.errors import InputError
from datamodules.files import replacing, sha256
from lightning_sva.components import describe, rebuild
from lightning_sva.objectives import state
from lightning_sva.runs import folders
from lightning_sva.runs.assembly import Assembly, quiet_lightning
from lightning_sva.runs.checkpoints import BEST, LAST, RunRecorder, curves, find_checkpoint, read_checkpoint
from lightning_sva.runs.identity import differences, flatten, identity, require_same_run
from lightning_sva.runs.settings import Config, as_flags

log = logging.getLogger(__name__)


def fit(
    *configs: Config,
    out: str | os.PathLike[str] | None = None,
    ckpt_path: str | os.PathLike[str] | None = None,
    trust: Collection[str] = (),
    flags: Sequence[str] = (),
) -> pd.DataFrame:
    """Trains a model, and returns its learning curves. `attrs["folder"]` names the run folder.

    Args:
        configs: config files, names of shipped configs such as "cell/gru", or dicts of dotted keys. Later ones win.
        out: the run folder; by default a new one under `runs`. If it holds the same run, that is resumed or,
            when finished, left as it is.
        ckpt_path: another run to go on from, for more epochs. Its model and data cannot be changed.
        trust: classes from outside this project that `ckpt_path` may import.
        flags: further LightningCLI flags.
    """
    start = None if ckpt_path is None else find_checkpoint(ckpt_path, LAST)
    assembly = Assembly(as_flags(configs, flags)) if start is None else _continuation(start, trust, configs, flags)
    folder = Path(out).expanduser() if out is not None else folders.unused_name(Path("runs"), assembly.model.task)
    train(assembly, folder, start)
    written = folder / "curves.csv"
    table = folders.read_table(written) if written.exists() else curves(assembly.model)
    table.attrs["folder"] = str(folder)
    return table


def train(assembly: Assembly, folder: Path, start: Path | None = None, **facts: object) -> None:
    """Brings the run in `folder` to its end. `facts` go into its provenance."""
    model, data, config = assembly.model, assembly.datamodule, assembly.resolved()
    run = identity(config, data.hashes) | ({"the starting checkpoint": sha256(start)} if start else {})
    require_same_run(folder, run)
    if folders.is_finished(folder):
        log.info(f"{folder} already holds this run")
        return
    with quiet_lightning():
        trainer = assembly.make_trainer(folder, RunRecorder(folder, _plain_settings(config)))
        model.prepare_for(data, "train", "validation")  # bad data is refused before any folder is made
        _require_steps(trainer, len(data.train_dataloader()))
        with folders.claimed(folder):
            require_same_run(folder, run)
            facts |= {"seed": config["seed_everything"], "data": data.hashes, "threads": torch.get_num_threads()}
            folders.begin(folder, "run", config, **facts, identity=run)
            if (folder / LAST).exists():
                start = folder / LAST
            elif start:  # the further epochs may never improve on it
                with replacing(folder / BEST) as draft:
                    shutil.copyfile(start.with_name(BEST), draft)
            trainer.fit(model, datamodule=data, ckpt_path=start, weights_only=True)
            folders.finish(folder, train_rows=model.record.rows, at_chance=model.history.at_chance)
    if model.history.at_chance:
        log.warning(f"{folder}: validation accuracy stayed at chance, so this model says nothing about agreement")


def _require_steps(trainer: Trainer, batches: int) -> None:
    if 0 in (trainer.max_epochs, trainer.max_steps, trainer.limit_train_batches):
        raise InputError("the Trainer's limits leave no step to train")
    if (
        isinstance(trainer.val_check_interval, int)
        and trainer.check_val_every_n_epoch
        and trainer.val_check_interval > batches
    ):
        raise InputError(
            f"trainer.val_check_interval is {trainer.val_check_interval}, but an epoch has {batches} batches"
        )


def _plain_settings(config: dict[str, Any]) -> dict[str, Any]:
    """The seed and those Trainer options that are numbers: all that is safe to take from a checkpoint."""
    settings = {key: value for key, value in flatten(config).items() if key.startswith(("seed_", "trainer."))}
    return {key: value for key, value in settings.items() if key.count(".") <= 1 and isinstance(value, int | float)}


def _continuation(start: Path, trust: Collection[str], configs: Sequence[Config], flags: Sequence[str]) -> Assembly:
    checkpoint = read_checkpoint(start)
    if "optimizer_states" not in checkpoint:
        raise InputError(f"{start} holds weights alone; to go on training, name the run's folder or its {LAST}")
    entry, best = state.entry_of(checkpoint), start.with_name(BEST)
    rows = state.entry_of(read_checkpoint(best))["history"] if best.exists() else None
    if rows is None or rows != entry["history"][: len(rows)] or bool(rows) != bool(entry["history"]):
        raise InputError(f"{start} needs the {BEST} of its own run beside it")
    stored = {part: describe(rebuild(entry[part], trust)) for part in ("model", "data")}
    settings = _plain_settings(checkpoint.get(f"{state.KEY}_settings", {}))
    assembly = Assembly(as_flags([stored, settings, *configs], flags))
    given = {"model": describe(assembly.model), "data": describe(assembly.datamodule)}
    if changes := differences(identity(stored, {}), identity(given, {})):
        raise InputError(f"{start} fixes the model and the data, but {changes}")
    limits, epochs, steps = assembly.config.trainer, checkpoint["epoch"] + 1, checkpoint["global_step"]
    if 0 <= (limits.max_epochs or -1) <= epochs or 0 <= limits.max_steps <= steps:
        raise InputError(f"{start} has trained for {epochs} epochs and {steps} steps; raise trainer.max_epochs")
    return assembly
