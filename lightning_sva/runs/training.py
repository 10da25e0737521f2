"""Trains one model into one run folder."""

import logging
import os
import re
import shutil
import signal
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from lightning import Trainer

from datamodules.errors import InputError
from datamodules.files import replacing, sha256
from lightning_sva.components import describe, rebuild
from lightning_sva.objectives import state
from lightning_sva.report.wandb_options import Wandb
from lightning_sva.runs import folders
from lightning_sva.runs.assembly import Assembly, quiet_lightning
from lightning_sva.runs.checkpoints import BEST, LAST, curves, find_checkpoint, read_checkpoint
from lightning_sva.runs.identity import differences, identity, require_same_run
from lightning_sva.runs.processes import ranks
from lightning_sva.runs.processes.signals import Stopped, holding_signals
from lightning_sva.runs.recorder import RunRecorder
from lightning_sva.runs.settings import Config, as_flags, flatten, only_prints, typed_classes
from lightning_sva.runs.tracking import live_mirror, mirror_and_tell
from lightning_sva.runs.trust import Trust

log = logging.getLogger(__name__)


def fit(
    *configs: Config,
    out: str | os.PathLike[str] | None = None,
    ckpt_path: str | os.PathLike[str] | None = None,
    trust: Collection[str] = (),
    flags: Sequence[str] = (),
    wandb: bool | Wandb = False,
) -> pd.DataFrame:
    """Trains a model, and returns its learning curves. `attrs["folder"]` names the run folder.

    Args:
        configs: config files, names of shipped configs such as "cell/gru", or dicts of dotted keys. Later ones win.
        out: the run folder; by default a new one under `runs`. If it holds the same run, that is resumed or,
            when finished, left as it is.
        ckpt_path: another run to go on from, for more epochs. Its model and data cannot be changed.
        trust: classes from outside this project that `ckpt_path` may import. The configs may name any.
        flags: further LightningCLI flags.
        wandb: also mirror the run to Weights & Biases.
    """
    tracking = Wandb.of(wandb)
    start = None if ckpt_path is None else find_checkpoint(ckpt_path, LAST)
    given = as_flags(configs, flags)
    allowed = [*trust, *typed_classes(given)] if only_prints(given) else None
    assembly = Assembly(given, trust=allowed) if start is None else _continuation(start, trust, given, allowed)
    is_rank = ranks.is_launched(assembly.wants_several)
    with folders.chosen(out, Path("runs"), assembly.model.task, reserve=not is_rank) as folder:
        train(assembly, folder, start, tracking, requeue=out is not None and "SLURM_JOB_ID" in os.environ)
    if ranks.is_first():
        mirror_and_tell(folder, tracking)
    written = folder / "curves.csv"
    table = folders.read_table(written) if written.exists() else curves(assembly.model)
    table.attrs["folder"] = str(folder)
    return table


def train(
    assembly: Assembly,
    folder: Path,
    start: Path | None = None,
    wandb: Wandb | None = None,
    requeue: bool = False,
    **facts: object,
) -> None:
    """Brings the run in `folder` to its end, in as many processes as it asks for. `facts` go into its provenance."""
    model, data, config = assembly.model, assembly.datamodule, assembly.resolved()
    run = identity(config, data.hashes) | ({"the starting checkpoint": sha256(start)} if start else {})
    require_same_run(folder, run)
    if folders.is_finished(folder) and not ranks.is_launched(assembly.wants_several):  # ranks must meet first
        log.info(f"{folder} already holds this run")
        return
    with quiet_lightning(), ExitStack() as held:
        recorder = RunRecorder(folder, _plain_settings(config))
        trainer = assembly.make_trainer(folder, recorder)
        model.prepare_for(data, "train", "validation")  # bad data is refused before any folder is made
        _require_steps(trainer, len(data.train_dataloader()))
        if ranks.must_launch(trainer):
            assembly.require_importable()
            with _requeued(trainer, requeue):
                ranks.launch(trainer.num_devices, partial(train, assembly, folder, start, wandb, False, **facts))
            return
        ranks.join(trainer)

        def begin() -> bool:
            """Whether there is still work to do, now that the folder is ours."""
            held.enter_context(folders.claimed(folder))
            require_same_run(folder, run)
            if folders.is_finished(folder):
                return False
            known = {"seed": config["seed_everything"], "data": data.hashes, "threads": torch.get_num_threads()}
            folders.begin(folder, "run", config, **facts, **known, processes=trainer.world_size, identity=run)
            if data.achieved is not None:
                folders.write_table(data.achieved, folder / "counts.csv")
            if start and not (folder / LAST).exists():  # the further epochs may never improve on it
                with replacing(folder / BEST) as draft:
                    shutil.copyfile(start.with_name(BEST), draft)
            recorder.mirror = held.enter_context(live_mirror(folder, wandb))
            return True

        if not ranks.on_first(trainer, begin):
            return
        recorder.is_own = ranks.on_first(trainer, (folder / LAST).exists)
        with _requeued(trainer, requeue), holding_signals() as recorder.stop:
            trainer.fit(
                model, datamodule=data, ckpt_path=folder / LAST if recorder.is_own else start, weights_only=True
            )
        ending = {"train_rows": model.record.rows, "at_chance": model.history.at_chance, "best": model.history.best}
        ranks.on_first(trainer, partial(folders.finish, folder, **ending))
    if model.history.at_chance and trainer.is_global_zero:
        log.warning(f"{folder}: validation accuracy stayed at chance, so this model says nothing about agreement")


@contextmanager
def _requeued(trainer: Trainer, wanted: bool) -> Iterator[None]:
    """SIGUSR1 means: save, and go back in SLURM's queue."""
    try:
        yield
    except Stopped as stopped:
        if wanted and stopped.code == 128 + signal.SIGUSR1:
            ranks.requeue(trainer)
        raise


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
    numbers = {key: value for key, value in flatten(config).items() if isinstance(value, int | float)}
    return {key: value for key, value in numbers.items() if re.fullmatch(r"(seed_|trainer\.)\w+", key)}


def _continuation(start: Path, trust: Collection[str], flags: Sequence[str], allowed: Trust) -> Assembly:
    """`trust` is for the checkpoint, and `allowed` for the flags."""
    checkpoint = read_checkpoint(start)
    if "optimizer_states" not in checkpoint:
        raise InputError(f"{start} holds weights alone; to go on training, name the run's folder or its {LAST}")
    entry, best = state.entry_of(checkpoint), start.with_name(BEST)
    rows = state.entry_of(read_checkpoint(best))["history"] if best.exists() else None
    if rows is None or rows != entry["history"][: len(rows)] or bool(rows) != bool(entry["history"]):
        raise InputError(f"{start} needs the {BEST} of its own run beside it")
    with folders.reading(start):
        stored = {part: describe(rebuild(entry[part], trust)) for part in ("model", "data")}
    settings = _plain_settings(checkpoint.get(f"{state.KEY}_settings", {}))
    assembly = Assembly(as_flags([stored, settings], flags), trust=allowed)
    given = {"model": describe(assembly.model), "data": describe(assembly.datamodule)}
    if changes := differences(identity(stored, {}), identity(given, {})):
        raise InputError(f"{start} fixes the model and the data, but {changes}")
    limits, steps = assembly.config.trainer, checkpoint["global_step"]
    epochs = checkpoint["loops"]["fit_loop"]["epoch_progress"]["total"]["processed"]
    if 0 <= (limits.max_epochs or -1) <= epochs or 0 <= limits.max_steps <= steps:
        raise InputError(f"{start} has trained for {epochs} epochs and {steps} steps; raise trainer.max_epochs")
    return assembly
