"""The DataModule of the frequency study."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from datamodules.agreement.corpus import NO_VALUE, PENN_TAGS, Corpus
from datamodules.agreement.modules import LinzenDataModule
from datamodules.errors import InputError, require_at_least
from datamodules.frequency.interventions import Interventions, Occurrences
from datamodules.frequency.nonce import Forms
from datamodules.inflection import SINGULAR_TAG

AUXILIARIES = ("is", "has", "does")


@dataclass(kw_only=True, eq=False)
class FrequencyDataModule(LinzenDataModule):
    """A corpus in Linzen's columns in whose training rows some verbs have set counts (Wei et al. 2021).

    The verbs are the rarest that have enough sentences, so that the corpus changes least.
    """

    levels: list[list[int]] = field(default_factory=list)
    """Each level is a count of the singular form and one of the plural. The verbs take them in turn."""
    verbs: int = 60
    """The most verbs to control. Each level gets the same number."""
    least_count: int | None = None
    """How often a verb's two forms must be available; by default the highest count in `levels`."""
    rotation: int = 0
    """Moves each verb on by so many levels, and decides which of its sentences stay."""
    equal_size: bool = False
    """Give every sampling as many rows as "selective" has."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(len(level) != 2 or min(level) < 1 for level in self.levels):
            raise InputError(f"each of levels is two counts of at least 1, as in [[100, 10]], unlike {self.levels}")
        require_at_least(max(1, len(self.levels)), verbs=self.verbs)
        require_at_least(max(map(max, self.levels), default=1), least_count=self.least_count)
        require_at_least(0, rotation=self.rotation)

    @cached_property
    def controlled(self) -> dict[Forms, list[int]]:
        """Each chosen verb's level."""
        if not self.levels:
            return {}
        train = self.corpus.take(self._sampled("train"))
        found, least = Occurrences(train.words, train.types), self.least_count or max(map(max, self.levels))
        taken = set(super()._plan.forms)
        candidates = [verb for verb in _verbs_by_rising_count(train, found, least) if not {*verb} & taken]
        while chosen := candidates[: min(self.verbs, len(candidates)) // len(self.levels) * len(self.levels)]:
            supply = (
                np.array([*map(len, found.alone([form for verb in chosen for form in verb]))]).reshape(-1, 2).min(1)
            )
            if supply.min() >= least:
                return {verb: self.levels[(at + self.rotation) % len(self.levels)] for at, verb in enumerate(chosen)}
            candidates.remove(chosen[supply.argmin()])
        raise InputError(
            f"{self.files[0]}: {len(self.levels)} levels need as many verbs with {least:,} training sentences for each "
            f"form, but there are {len(candidates)}; lower data.levels, or use a larger corpus"
        )

    @property
    def _plan(self) -> Interventions:
        counts = {
            form: count for verb, level in self.controlled.items() for form, count in zip(verb, level, strict=True)
        }
        return replace(own := super()._plan, counts={**own.counts, **counts})

    @property
    def _intervention_seed(self) -> int:
        return self.split_seed + self.rotation


def _verbs_by_rising_count(train: Corpus, found: Occurrences, least: int) -> list[Forms]:
    """Those whose singular is mostly a verb: a form that is mostly a noun would get its count as one."""
    marked, foils, plural = train.words.at(train["verb"]), train["foil"], train["plural"]
    pairs = np.unique(np.where(plural[:, None], np.c_[foils, marked], np.c_[marked, foils])[foils != NO_VALUE], axis=0)
    totals = found.table.sum(0)
    is_singular_verb = np.array([tag == SINGULAR_TAG for tag in train.tag_types])[train.tags.values]
    as_verb = np.bincount(train.words.values[is_singular_verb], minlength=len(totals))
    ranked = sorted(
        (int(totals[pair].sum()), train.types[pair[0]], train.types[pair[1]])
        for pair in pairs
        if totals[pair].min() >= least and 2 * as_verb[pair[0]] > totals[pair[0]]
    )
    return [(singular, plural) for _, singular, plural in ranked if singular not in (*AUXILIARIES, *PENN_TAGS)]
