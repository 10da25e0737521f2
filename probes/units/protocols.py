"""All that the unit analyses ask of a model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from torch import Tensor

from datamodules.sequences import Array, Sequences
from probes.units.edits import Edit, Site, zero


@dataclass(frozen=True)
class Questions:
    """Token ids to read, each sequence with a right and a wrong answer.

    Attributes:
        place: the step at which the answer is given.
        twins: for a model that judges whole sentences, the wrong ones, each as long as its sentence.
    """

    ids: Sequences
    place: Array
    right: Array
    wrong: Array
    twins: Sequences | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Array) -> Questions:
        twins = None if self.twins is None else self.twins.take(rows)
        return Questions(self.ids.take(rows), self.place[rows], self.right[rows], self.wrong[rows], twins)


@dataclass(frozen=True)
class Trace:
    """Attributes:
    margins: for each question, the log odds of the right answer over the wrong one.
    states: (questions, steps, width), as they are after any edits; NaN past a sequence's end.
    """

    margins: Array
    states: dict[Site, Tensor] = field(default_factory=dict)


class Unit(NamedTuple):
    """One place in all the states that a layer hands on: in an LSTM, in both `hidden` and `cell`."""

    sites: tuple[Site, ...]
    number: int

    def __str__(self) -> str:
        return f"{self.layer}:{self.number}"

    @property
    def layer(self) -> str:
        return self.sites[0].layer_name

    def removed(self) -> list[Edit]:
        return [zero(site, units=self.number) for site in self.sites]


class Traceable(Protocol):
    """A model whose insides can be read and changed.

    Attributes:
        widths: of every site that can be read.
        layers: for each layer and direction, by `Site.layer_name`, the sites that can be changed.
        recurrent: whether a change at one step reaches the same site at later ones.
    """

    widths: dict[Site, int]
    layers: dict[str, tuple[Site, ...]]
    recurrent: bool

    def run(
        self, questions: Questions, edits: Sequence[Edit] = (), record: Iterable[Site] = (), at: Array | None = None
    ) -> Trace:
        """Keeps the sites in `record`: at all steps, or `at` (questions, k) of them."""
        ...


@runtime_checkable
class HasSweep(Protocol):
    """Without this, the model is run once for each unit."""

    def sweep(self, questions: Questions, units: Sequence[Unit]) -> Array:
        """The margins (units, questions) without each unit in turn."""


def units_of(model: Traceable, layers: Iterable[str]) -> list[Unit]:
    return [Unit(sites, n) for name in layers for sites in [model.layers[name]] for n in range(model.widths[sites[0]])]
