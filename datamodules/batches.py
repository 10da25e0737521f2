"""Examples, and their way into batches of nearly equal length."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from datamodules.sequences import Array, Sequences
from datamodules.vocabulary import PAD

Task = Literal[
    "lm",
    "mlm",
    "grammaticality",
    "number",
    "inflection",
    "two-way-lm",
    "parsing",
    "roles",
    "translation",
    "recall",
    "past-tense",
    "seq2seq",
]

_POOLED_BATCHES = 4


class Batch(NamedTuple):
    """`words` is (batch, time), right-padded and led by <s>; the rest is (batch,) unless noted, or None.

    Attributes:
        item: the example's row in the DataModule's `items` table.
        label: the right answer: a class, or for a language model the id of the right verb form.
        foil: the id of the wrong verb form.
        position: the place in `words` of the word before the verb.
        plural: 1 where the subject is plural.
        heads: (batch, time), the place in `words` of each word's head, where <s> is the root; -1 at <s> and </s>.
        predicates: (batch, most), the places in `words` of each sentence's predicates, padded with 0.
        target: (batch, longest), padded with 0: each word's relation, -1 at <s> and </s>; or such a row of role
            tags for each predicate, end to end; or the words of a translation, between <s> and </s>.
        is_filler: the batch only keeps a process in step with the others, and must count for nothing.
    """

    words: Tensor
    lengths: Tensor
    item: Tensor
    label: Tensor | None = None
    foil: Tensor | None = None
    position: Tensor | None = None
    plural: Tensor | None = None
    heads: Tensor | None = None
    predicates: Tensor | None = None
    target: Tensor | None = None
    is_filler: bool = False


@dataclass(frozen=True)
class Examples:
    """What batches are cut from.

    Attributes:
        columns: one array for each of `Batch`'s fields from `item` on that the data has.
        group: so many consecutive examples are equally long and share a batch: 2 for a sentence and its twin.
        sequences: like `columns`, for the fields that are sequences.
        redraw: gives a training epoch its own examples, as many.
        costs: what batches are sorted by, in place of the lengths of `words`. Training then sorts only a few batches
            at a time, since a batch whose targets all end together would teach where to end.
    """

    words: Sequences
    columns: dict[str, Array] = field(default_factory=dict)
    group: int = 1
    sequences: dict[str, Sequences] = field(default_factory=dict)
    redraw: Callable[[np.random.Generator], Examples] | None = None
    costs: Array | None = None

    def take(self, rows: Array) -> Examples:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Examples(
            self.words.take(rows), columns, 1, {name: each.take(rows) for name, each in self.sequences.items()}
        )

    def batch(self, rows: Array, is_filler: bool = False) -> Batch:
        arrays = {"words": self.words.padded(rows, PAD), "lengths": self.words.lengths[rows]}
        arrays |= {name: column[rows] for name, column in self.columns.items()}
        arrays |= {name: column.padded(rows, PAD) for name, column in self.sequences.items()}
        tensors = {name: torch.from_numpy(array.astype(np.int64)) for name, array in arrays.items()}
        return Batch(**tensors, is_filler=is_filler)


class Loader:
    """Batches of sentences sorted by length, so that next to nothing is spent on padding.

    With a seed, each epoch shuffles the sentences within each length and then the batches. The order depends on
    the seed and the epoch alone. Each of several `ranks` gets its share of every batch, or a filler if there is none.
    """

    batch_sampler = None  # Lightning reads this wherever it finds `sampler`

    def __init__(
        self, examples: Examples, batch_size: int, seed: int | None = None, rank: int = 0, ranks: int = 1
    ) -> None:
        self.examples, self.seed, self.rank, self.ranks = examples, seed, rank, ranks
        self.epoch, self._batches_given, self._resume_at = 0, 0, dict[int, int]()
        self.group_lengths = (examples.words.lengths if examples.costs is None else examples.costs)[:: examples.group]
        self.groups_per_batch = max(1, batch_size // examples.group)

    @property
    def sampler(self) -> Loader:
        """Where Lightning looks for `set_epoch`."""
        return self

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def state_dict(self) -> dict[str, Any]:
        return {"seed": self.seed, "epoch": self.epoch, "batches": self._batches_given}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.seed, self._resume_at = state["seed"], {state["epoch"]: state["batches"]}

    def __len__(self) -> int:
        return -(-len(self.group_lengths) // self.groups_per_batch)

    def __iter__(self) -> Iterator[Batch]:
        # Lightning starts the iterator before it sets the epoch; a generator reads the epoch only at its first batch.
        examples, groups, batches = self.examples, np.arange(len(self.group_lengths)), np.arange(len(self))
        if self.seed is None:
            batches = batches[::-1]  # the longest first, so that each batch fits in the memory of the one before
        else:
            random = np.random.default_rng([self.seed, self.epoch])
            groups, batches = random.permutation(groups), random.permutation(batches)
            examples = examples.redraw(random) if examples.redraw else examples
        size, members = self.groups_per_batch, np.arange(self.examples.group)
        is_pooled = self.seed is not None and examples.costs is not None
        pools = np.arange(len(groups)) // (_POOLED_BATCHES * size) * is_pooled
        groups = groups[np.lexsort((self.group_lengths[groups], pools))]
        first = self._resume_at.pop(self.epoch, 0)
        for count, batch in enumerate(batches[first:], first + 1):
            self._batches_given, whole = count, groups[batch * size : (batch + 1) * size]
            is_filler = self.rank >= len(whole)
            chosen = whole[:1] if is_filler else whole[self.rank :: self.ranks]
            yield examples.batch((chosen[:, None] * len(members) + members).ravel(), is_filler)
