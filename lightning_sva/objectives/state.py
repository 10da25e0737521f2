"""The project's own entry in a checkpoint: with the weights, all that is needed to use the model."""

from dataclasses import asdict
from typing import Any

import torch

from datamodules.errors import InputError
from datamodules.overlap import TrainingRecord
from datamodules.vocabulary import Vocabulary
from lightning_sva.objectives.processes import ProcessState

KEY = "lightning_sva"
FORMAT_VERSION = 1


def pack(vocabulary: Vocabulary, record: TrainingRecord, **more: object) -> dict[str, Any]:
    """The entry, made only of what `weights_only=True` can load."""
    keys = {name: torch.tensor(getattr(record, name)) for name in ("sentence_keys", "prefix_keys")}
    return {"format": FORMAT_VERSION, "vocabulary": asdict(vocabulary), "record": asdict(record) | keys, **more}


def entry_of(checkpoint: object) -> dict[str, Any]:
    """The entry of a loaded checkpoint."""
    if not isinstance(checkpoint, dict) or not isinstance(checkpoint.get(KEY), dict):
        raise InputError("this checkpoint was not written by lightning-sva")
    entry: dict[str, Any] = checkpoint[KEY]
    if entry.get("format") != FORMAT_VERSION:
        raise InputError(f"this checkpoint has format {entry.get('format')}; upgrade lightning-sva to read it")
    return entry


def unpack(entry: dict[str, Any]) -> tuple[Vocabulary, TrainingRecord]:
    """Undoes `pack`."""
    record: dict[str, Any] = {
        name: value.cpu().numpy() if torch.is_tensor(value) else value for name, value in entry["record"].items()
    }
    return Vocabulary(**entry["vocabulary"]), TrainingRecord(**record)


def processes_of(entry: dict[str, Any]) -> list[ProcessState]:
    """A checkpoint without `processes` was written by one process, at the end of an epoch."""
    return list(entry.get("processes") or [{"random_states": entry["random_states"], "train_loss": (0.0, 0)}])
