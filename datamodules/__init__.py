"""Text to batches: file formats, vocabulary, inflection, grammars, data sources and DataModules."""

# Imported on first use, so that reading a file or listing the sources does not wait for Lightning.
lazy from datamodules.agreement.modules import ConstructedDataModule, LinzenDataModule, SimplifiedLinzenDataModule
lazy from datamodules.compositional.module import PairDataModule
lazy from datamodules.frequency.module import FrequencyDataModule
lazy from datamodules.memorization.module import MemorizationDataModule
lazy from datamodules.parallel.module import ParallelDataModule
lazy from datamodules.suites.module import MarvinLinzenDataModule
lazy from datamodules.text.module import TextDataModule
lazy from datamodules.treebanks.module import TreebankDataModule
lazy from datamodules.verbs.module import VerbDataModule

__all__ = [
    "ConstructedDataModule",
    "FrequencyDataModule",
    "LinzenDataModule",
    "MarvinLinzenDataModule",
    "MemorizationDataModule",
    "PairDataModule",
    "ParallelDataModule",
    "SimplifiedLinzenDataModule",
    "TextDataModule",
    "TreebankDataModule",
    "VerbDataModule",
]
