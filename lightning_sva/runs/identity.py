"""What makes two runs the same run, and how two differ."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from datamodules.errors import InputError
from datamodules.files import sha256
from lightning_sva.components import foreign_classes
from lightning_sva.networks.lookup import find_class
from lightning_sva.runs.folders import read_provenance
from lightning_sva.runs.settings import flatten

# These change no number. A data file counts by its content, wherever it lies.
_INCIDENTAL = ("data.path", "trainer.enable_progress_bar", "trainer.enable_model_summary", "trainer.logger")
# Options that older run folders lack, each with the value that those runs had. That value is left out.
_IMPLIED = {"model.head_dropout": 0.25}


def identity(config: Mapping[str, Any], data_hashes: Mapping[str, str]) -> dict[str, Any]:
    """All that a run's numbers depend on: its settings, its data, and the code of the user's own classes."""
    facts = {
        key: value
        for key, value in flatten(config).items()
        if value != _IMPLIED.get(key) and not key.startswith(_INCIDENTAL)
    }
    facts["the data's SHA-256"] = list(data_hashes.values())
    for name in foreign_classes(config["model"]) + foreign_classes(config["data"]):
        source = getattr(inspect.getmodule(find_class(name)), "__file__", None)
        facts[f"the code of {name}"] = source and sha256(Path(source))
    return facts


def differences(stored: Mapping[str, Any], given: Mapping[str, Any]) -> str:
    """The first few keys on which two flat configs differ, with both values; empty if there are none."""
    keys = [key for key in {**stored, **given} if stored.get(key) != given.get(key)]
    return "; ".join(f"{key} was {stored.get(key)}, is now {given.get(key)}" for key in keys[:3])


def require_same_run(folder: Path, facts: Mapping[str, Any]) -> None:
    """Refuses a folder that holds anything but the run with this `identity`, or a run that never got going."""
    provenance = read_provenance(folder)
    if provenance and (provenance["kind"] != "run" or any(folder.glob("*.ckpt")) or provenance["finished"]):
        changes = differences(provenance["identity"], facts) if provenance["kind"] == "run" else "it is no run folder"
        if changes:
            raise InputError(f"{folder} holds other results ({changes}); choose another --out")
