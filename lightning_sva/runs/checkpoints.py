"""Writing checkpoints whole, and loading them without running a stranger's code."""

import io
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from lightning.pytorch.plugins.io import TorchCheckpointIO

from datamodules.errors import InputError
from datamodules.files import replacing
from lightning_sva.components import rebuild
from lightning_sva.networks.weights import load_tensors
from lightning_sva.objectives import Objective, state
from lightning_sva.runs.folders import is_finished, reading

BEST, LAST = "best.ckpt", "last.ckpt"


def load_model(model: str | os.PathLike[str], *, trust: Collection[str] = ()) -> Objective:
    """A trained model, on the CPU and in evaluation mode.

    Args:
        model: a run folder, which stands for its best checkpoint, or a checkpoint file.
        trust: classes from outside this project, as `module.Class`, that the checkpoint may import.
    """
    with reading(path := find_checkpoint(model)):
        return restore(read_checkpoint(path), trust)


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
        torch.save(checkpoint, buffer := io.BytesIO())  # torch's writer would hide why a write failed
        with replacing(Path(path)) as draft:
            draft.write_bytes(buffer.getbuffer())


def curves(model: Objective) -> pd.DataFrame:
    """The model's history as a tidy table: `epoch`, `step`, `metric`, `value`."""
    wide = pd.DataFrame(model.history.rows or {"epoch": [], "step": []})
    tidy = wide.drop(columns="validation_sentences", errors="ignore").melt(["epoch", "step"], var_name="metric")
    return tidy.sort_values("step", kind="stable", ignore_index=True)
