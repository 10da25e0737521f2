"""Builds a split whose compound divergence is as high as can be, or near a given one, while its atoms stay alike."""

import numpy as np
from scipy.sparse import csr_array
from tqdm.auto import tqdm

from datamodules.compositional.divergence import ATOM_POWER, COMPOUND_POWER, Counts, chernoff
from datamodules.errors import InputError
from datamodules.sequences import Array

_GROWING, _ROUNDS = 300, 1200
_EXCHANGED = 0.01  # of a part, in each round once it is whole
_OFFERED = 0.25  # of the candidates; the very best are much alike, and taken together they overshoot
_FREE, _TRAIN, _TEST = -1, 0, 1


class _Tally:
    """The two parts' counts of atoms or of compounds."""

    def __init__(self, matrix: csr_array, power: float) -> None:
        self.matrix, self.powers, self.sizes = matrix, (power, 1 - power), matrix.sum(1)
        self.counts = np.zeros((2, matrix.shape[1]))

    def move(self, rows: Array, part: int, sign: int) -> None:
        self.counts[part] += sign * self.matrix[rows].sum(0)

    def divergence(self) -> float:
        return 1 - chernoff(self.counts[_TRAIN], self.counts[_TEST], self.powers[_TRAIN])

    def after(self, rows: Array, part: int, sign: int) -> Array:
        """The divergence if each of the rows alone entered the part, or left it. A repeated atom is taken as linear."""
        own, power, other = self.counts[part], self.powers[part], self.counts[1 - part]
        weights = (other / max(1, other.sum())) ** (1 - power)
        steps = weights * (np.maximum(own + sign, 0) ** power - own**power)
        gains, sizes = self.matrix[rows] @ steps, self.sizes[rows]
        return np.asarray(1 - (weights @ own**power + gains) / np.maximum(1, own.sum() + sign * sizes) ** power)


def divergent_split(
    counts: Counts, sizes: tuple[int, int], *, atom_limit: float, compound_target: float = 1.0, seed: int = 0
) -> tuple[Array, Array]:
    """The rows of train and of test. Training has every atom of the test.

    Both parts grow greedily, and then exchange their worst rows for the best free ones. Atom divergence costs a
    weight that rises while it is over its limit. The result is the best round that kept the limit.
    """
    random, tallies = (
        np.random.default_rng(seed),
        (_Tally(counts.atoms, ATOM_POWER), _Tally(counts.compounds, COMPOUND_POWER)),
    )
    atoms, compounds = tallies
    owner, weight, best, lowest = np.full(len(atoms.sizes), _FREE), 1.0, None, np.inf

    def move(part: int, sign: int, number: int) -> None:
        rows = np.flatnonzero(owner == (_FREE if sign > 0 else part))
        rows = random.choice(rows, min(len(rows), max(4 * number, round(_OFFERED * len(rows)))), replace=False)
        costs = np.abs(compounds.after(rows, part, sign) - compound_target) + weight * atoms.after(rows, part, sign)
        if (unmet := (atoms.counts[_TRAIN] == 0) & (atoms.counts[_TEST] > 0 if part == _TRAIN else True)).any():
            costs += (atoms.matrix[rows] @ unmet > 0) * (sign if part == _TEST else -sign) * 1e3
        if (part, sign) == (_TRAIN, -1):
            costs += (atoms.matrix[rows] @ ((atoms.counts[_TRAIN] <= 1) & (atoms.counts[_TEST] > 0)) > 0) * 1e3
        chosen = rows[np.argsort(costs, kind="stable")[:number]]
        owner[chosen] = part if sign > 0 else _FREE
        for tally in tallies:
            tally.move(chosen, part, sign)

    for step in tqdm(range(1, _ROUNDS + 1), "Splitting", delay=2, leave=False, disable=None):
        wanted = [-(-size * min(step, _GROWING) // _GROWING) for size in sizes]
        for part in (_TRAIN, _TEST):
            move(part, -1, int(np.ceil(_EXCHANGED * (owner == part).sum())))
        for part in (_TRAIN, _TEST):
            move(part, 1, wanted[part] - int((owner == part).sum()))
        apart, miss = atoms.divergence(), abs(compounds.divergence() - compound_target)
        weight = float(np.clip(weight * (1.05 if apart > atom_limit else 1 / 1.05), 1e-3, 1e3))
        if step >= _GROWING and not atoms.counts[_TEST][atoms.counts[_TRAIN] == 0].any():
            lowest = min(lowest, apart)
            if apart <= atom_limit and (best is None or miss < best[0]):
                best = miss, owner.copy()
    if best is None:
        found = (
            f"the lowest atom divergence was {lowest:.3f}" if lowest < np.inf else "the test always had unseen atoms"
        )
        raise InputError(f"no split of these sizes keeps the limit: {found}. Raise --atom-divergence, or the sizes")
    return np.flatnonzero(best[1] == _TRAIN), np.flatnonzero(best[1] == _TEST)
