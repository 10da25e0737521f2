"""Whether a network uses the number that it holds: steering, swapping and erasing it, each beside a random direction.

All directions are found on other nouns than those that they are tried on.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from datamodules.sequences import Array
from probes.units.edits import Edit, Site, patch, set_to, shift
from probes.units.leace import LeaceEraser
from probes.units.number import Agreements, fit_probe
from probes.units.protocols import Traceable

CONTROL = "random"

Plan = Iterator[tuple[str, Edit]]  # each edit with the name of the pass that it belongs to


@dataclass(frozen=True)
class Experiment:
    """Interventions on some of a model's states. Each method gives every sentence's margin, by the pass's name.

    Attributes:
        states: the intact model's, (sentences, steps, width), of the sites to change, in the order of their layers.
    """

    model: Traceable
    items: Agreements
    states: Mapping[Site, Tensor]
    seed: int = 0

    def steered(self, strength: float) -> dict[str, Array]:
        """At the subject, a step along the number probe's gradient: towards the "right" number, and the "wrong" one.

        A `strength` of 1 moves the probe's output by the gap between its means for the two numbers.
        """

        def plan(train: Array, test: Array) -> Plan:
            signs, subject = torch.from_numpy(self.items.plural[test])[:, None] * 2.0 - 1, self.items.steps[test, :1]
            for site, states in self.states.items():
                weight = fit_probe(states[train, 0], self.items.plural[train]).weight
                gap = self._mean_difference(states[:, 0], train) @ weight
                step = strength * gap * weight / weight.square().sum().clamp_min(1e-30)
                yield "right", shift(site, signs * step, steps=subject)
                yield "wrong", shift(site, -signs * step, steps=subject)
                yield CONTROL, shift(site, step.norm() * self._random_directions(site, test, 0)[:, 0], steps=subject)

        return self._held_out(plan, "right", "wrong")

    def swapped(self) -> dict[str, Array]:
        """At the subject, each sentence takes the "number" direction, the difference of the two numbers' means, from a
        sentence of the other number.
        """
        donors = self._donors()

        def plan(train: Array, test: Array) -> Plan:
            for site, states in self.states.items():
                source, subject = states[donors[test], :1], self.items.steps[test, :1]
                if (direction := self._mean_difference(states[:, 0], train)).norm() > 1e-6:
                    yield "number", patch(site, source, directions=direction, steps=subject)
                    yield CONTROL, patch(site, source, directions=self._random_directions(site, test, 0), steps=subject)

        return self._held_out(plan, "number")

    def erased(self) -> dict[str, Array]:
        """LEACE (Belrose et al. 2023) removes "number" at every step from the subject to the verb."""

        def plan(train: Array, test: Array) -> Plan:
            for site, step, eraser in self._erasers(train):
                where, directions = self.items.steps[test, step, None], self._random_directions(site, test, step)
                yield "number", _as_edit(site, eraser, where)
                centre = directions @ self.states[site][train, step].mean(0)
                yield CONTROL, set_to(site, centre[:, None], directions=directions, steps=where)

        return self._held_out(plan, "number")

    def _held_out(self, plan: Callable[[Array, Array], Plan], *names: str) -> dict[str, Array]:
        margins = {name: np.zeros(len(self.items.plural)) for name in (*names, CONTROL)}
        for train, test in self.items.folds(self.seed):
            planned, questions = list(plan(train, test)), self.items.questions.take(test)
            for name, found in margins.items():
                found[test] = self.model.run(questions, [edit for own, edit in planned if own == name]).margins
        return margins

    def _erasers(self, train: Array) -> Iterator[tuple[Site, int, LeaceEraser]]:
        """In a recurrent network, each is fitted on the states that the earlier ones leave."""
        questions, steps = self.items.questions.take(train), self.items.steps[train]
        plural, earlier = torch.from_numpy(self.items.plural[train]).double(), list[Edit]()
        for _, layer in groupby(self.states, lambda site: site.layer_name):
            sites: Sequence[Site] = list(layer)
            for step in range(steps.shape[1])[:: -1 if sites[0].backward else 1]:
                where = steps[:, step, None]
                found = {site: self.states[site][train, step, None] for site in sites}
                if earlier and self.model.recurrent:
                    found = self.model.run(questions, earlier, sites, where).states
                for site in (site for site in sites if found[site].std(0).max() > 1e-6):
                    # The constraint would blend in another projection, which gives up LEACE's guarantee.
                    eraser = LeaceEraser.fit(found[site][:, 0].double(), plural, constrain_cov_trace=False)
                    earlier.append(_as_edit(site, eraser, where))
                    yield site, step, eraser

    def _mean_difference(self, states: Tensor, rows: Array) -> Tensor:
        plural = self.items.plural[rows]
        return states[rows[plural]].mean(0) - states[rows[~plural]].mean(0)

    def _random_directions(self, site: Site, rows: Array, step: int) -> Tensor:
        """(rows, 1, width), of length 1. Each sentence has its own, so one pass averages over many."""
        random = np.random.default_rng([self.seed, rows[0], step, list(self.model.widths).index(site)])
        drawn = torch.from_numpy(random.standard_normal((len(rows), 1, self.model.widths[site]), np.float32))
        return torch.nn.functional.normalize(drawn, dim=2)

    def _donors(self) -> Array:
        """The same sentence with the subject's other number, or failing that any with that number."""
        random, plural = np.random.default_rng(self.seed), self.items.plural
        keys = list(zip(self.items.frame.tolist(), plural.tolist(), strict=True))
        rows, pools = {key: row for row, key in enumerate(keys)}, (np.flatnonzero(plural), np.flatnonzero(~plural))
        return np.array([rows.get((frame, not own), random.choice(pools[own])) for frame, own in keys])


def _as_edit(site: Site, eraser: LeaceEraser, steps: Array) -> Edit:
    read, write = eraser.proj_right[None].float(), eraser.proj_left.T[None].float()
    return Edit(site, read, write, (eraser.bias.float() @ read.mT)[None], torch.from_numpy(steps))
