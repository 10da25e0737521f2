"""The conditions of Marvin & Linzen 2018 as a DataModule."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from lightning import LightningDataModule
from torch.utils.data import DataLoader

from datamodules.errors import InputError, require_at_least
from datamodules.suites.catalog import Knows
from datamodules.suites.marvin_linzen import GENERATED
from datamodules.suites.suite import Suite
from datamodules.suites.template_files import shipped_templates, word_lists


@dataclass(kw_only=True, eq=False)
class MarvinLinzenDataModule(LightningDataModule):
    """Generates minimal pairs for agreement, reflexives and negative polarity items. It is for testing only."""

    words: Mapping[str, list[str]] | None = None
    """Word lists that take the place of the shipped ones of the same names."""
    constructions: list[str] | None = None
    """The conditions to generate; by default all 15."""
    size: int | None = 200
    """The most choices of words for one template; null takes them all."""
    seed: int = 0
    """Decides those choices."""
    sentence_case: bool = True
    """Start each sentence with a capital, and end it with a full stop."""
    batch_size: int = 256
    """Pairs in a batch of `test_dataloader`."""

    def __post_init__(self) -> None:
        super().__init__()
        require_at_least(1, size=self.size, batch_size=self.batch_size)
        shipped = shipped_templates(GENERATED)
        words = word_lists(self.words or {})
        for given, known in ((words, shipped.words), (self.constructions or [], shipped.phenomena)):
            if unknown := [name for name in given if name not in known]:
                raise InputError(f"{unknown[0]} is not among {', '.join(known)}")
        self.templates = replace(
            shipped,
            words={**shipped.words, **words},
            templates=[
                each for each in shipped.templates if each.construction in (self.constructions or shipped.phenomena)
            ],
            size=self.size,
            seed=self.seed,
            sentence_case=self.sentence_case,
        )

    def suite(self, knows: Knows | None = None) -> Suite:
        """The pairs, with each one's noun numbers and attractors; only of words that a model `knows`, if given."""
        return (self.templates.narrowed(knows) if knows else self.templates).generate()

    def test_dataloader(self) -> DataLoader[Any]:
        """Batches of text for a LightningModule of your own: a list for `good`, `bad` and each describing column."""
        return DataLoader(self.suite().items.select_dtypes("str").to_dict("records"), self.batch_size)

    predict_dataloader = test_dataloader
