"""Writing checkpoints whole, and loading them without running a stranger's code."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO

from datamodules.errors import InputError
from datamodules.files import replacing
from lightning_sva.components import rebuild
from lightning_sva.networks.weights import load_tensors
from lightning_sva.objectives import Objective, state
from lightning_sva.runs.folders import is_finished, write_table

BEST, LAST = "best.ckpt", "last.ckpt"


def load_model(model: str | os.PathLike[str], *, trust: Collection[str] = ()) -> Objective:
    """A trained model, on the CPU and in evaluation mode.

    Args:
        model: a run folder, which stands for its best checkpoint, or a checkpoint file.
        trust: classes from outside this project, as `module.Class`, that the checkpoint may import.
    """
    return restore(read_checkpoint(find_checkpoint(model)), trust)


def find_checkpoint(model: str | os.PathLike[str], name: str = BEST) -> Path:
    """The checkpoint that `model` means. In a run folder that is `name`."""
    path = Path(model).expanduser()
    if not path.is_dir():
        if not path.is_file():
            raise InputError(f"{model}: no such run folder or checkpoint")
        return path
    if not (path / name).is_file():
        raise InputError(f"{path}: the folder has no {name}, so it is no trained run")
    if name == BEST and (path / LAST).exists() and not is_finished(path):
        raise InputError(f"{path}: training has not finished; run it again to resume, or name {path / name} itself")
    return path / name


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Loads tensors and plain data only."""
    refusal = f"{path}: this is no checkpoint, is damaged, or holds objects that are unsafe to load"
    checkpoint: dict[str, Any] = load_tensors(path, refusal)
    try:
        state.entry_of(checkpoint)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return checkpoint


def restore(checkpoint: dict[str, Any], trust: Collection[str]) -> Objective:
    """The model of a loaded checkpoint."""
    with torch.random.fork_rng([]):  # new layers draw weights, which the caller's seed should not feel
        model: Objective = rebuild(state.entry_of(checkpoint)["model"], trust)
        model.on_load_checkpoint(checkpoint)
    model.load_state_dict(checkpoint["state_dict"])
    return model.eval()


class WholeFileIO(TorchCheckpointIO):
    """Writes beside the target and renames. Lightning's own writer may copy, and hides a refused write."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None) -> None:
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)


class RunRecorder(Checkpoint):
    """Keeps a run folder up to date: the best weights, the last epoch's whole state, and the curves."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.folder, self.settings = folder, settings

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint[f"{state.KEY}_settings"] = self.settings

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, Objective)
        history = pl_module.history
        if history.rows and not trainer.sanity_checking:
            if history.best is history.rows[-1]:
                trainer.save_checkpoint(self.folder / BEST, weights_only=True)
            write_table(curves(pl_module), self.folder / "curves.csv")

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, Objective)
        if not pl_module.history.rows:  # nothing has been validated, so the last is the best that is known
            trainer.save_checkpoint(self.folder / BEST, weights_only=True)
        trainer.save_checkpoint(self.folder / LAST, weights_only=False)


def curves(model: Objective) -> pd.DataFrame:
    """The model's history as a tidy table: `epoch`, `step`, `metric`, `value`."""
    wide = pd.DataFrame(model.history.rows or {"epoch": [], "step": []})
    tidy = wide.drop(columns="validation_sentences", errors="ignore").melt(["epoch", "step"], var_name="metric")
    return tidy.sort_values("step", kind="stable", ignore_index=True)
