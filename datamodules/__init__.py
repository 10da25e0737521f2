"""Text to batches: file formats, vocabulary, inflection, grammars, data sources and DataModules."""

import importlib
from typing import Any

# Imported on first use, so that reading a file or listing the sources does not wait for Lightning.
_HOMES = {
    "ConstructedDataModule": "datamodules.agreement.modules",
    "FrequencyDataModule": "datamodules.frequency.module",
    "LinzenDataModule": "datamodules.agreement.modules",
    "MarvinLinzenDataModule": "datamodules.suites.module",
    "MemorizationDataModule": "datamodules.memorization.module",
    "PairDataModule": "datamodules.compositional.module",
    "ParallelDataModule": "datamodules.parallel.module",
    "SimplifiedLinzenDataModule": "datamodules.agreement.modules",
    "TextDataModule": "datamodules.text.module",
    "TreebankDataModule": "datamodules.treebanks.module",
    "VerbDataModule": "datamodules.verbs.module",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
