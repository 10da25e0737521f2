"""What every reader and generator of test items makes."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from datamodules.cache import digest
from datamodules.suites.formulas import Formula

MAX_PAIRS = 2_000_000
MAX_SUITE_CHARACTERS = 500_000_000  # in all sentences
MAX_LEVELS = 200  # a column with more values is carried along, but is no breakdown

Breakdown = tuple[str, ...]  # the columns that it narrows at once


@dataclass(frozen=True, eq=False)
class Suite:
    """Minimal pairs.

    Attributes:
        items: one row per pair: `good`, `bad`, and columns of text that describe it. `line`, if present, is its line
            in its file, and `correct_NAME` the verdict of a baseline.
        breakdowns: results are also given for each combination of values of these columns.
        averaged_over: the column over whose values the suite's authors average, if any.
        hashes: the SHA-256 of each file that was read.
        about_verbs: whether a pair that differs in "books/book" is known to differ in a verb.
        coverage: for a sample that may have been narrowed to a vocabulary, what it was drawn from.
    """

    name: str
    items: pd.DataFrame
    breakdowns: Sequence[Breakdown] = ()
    averaged_over: str | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    about_verbs: bool = False
    coverage: str = ""

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two suites with the same items in the same order."""
        return digest(self.items["good"].tolist(), self.items["bad"].tolist())


@dataclass(frozen=True)
class RegionItem:
    """One sentence per condition, each as its text by region number, and what is predicted of their surprisals."""

    conditions: dict[str, dict[int, str]]
    predictions: tuple[Formula, ...]


@dataclass(frozen=True, eq=False)
class RegionSuite(Suite):
    """Items in SyntaxGym's manner. `items` describes them, and has no `good` or `bad`."""

    regions: Sequence[RegionItem] = ()

    @cached_property
    def fingerprint(self) -> str:
        return digest([(item.conditions, [each.text for each in item.predictions]) for item in self.regions])


def tidy(text: str) -> str:
    """Text with composed accents, single spaces, and none at either end."""
    return " ".join(unicodedata.normalize("NFC", text).split())
