"""Weighted choice for inner loops, where the set-up in ``random.choices`` would dominate."""

from bisect import bisect
from collections.abc import Iterable
from itertools import accumulate
from random import Random


class Lottery[Outcome]:
    """Outcomes to draw in proportion to their weights.

    Attributes:
        total: The sum of the weights; zero when there is nothing to draw.
    """

    __slots__ = ("_boundaries", "_outcomes", "total")

    def __init__(self, weighted: Iterable[tuple[Outcome, float]]) -> None:
        possible = [(outcome, weight) for outcome, weight in weighted if weight > 0]
        running_totals = list(accumulate(weight for _, weight in possible))
        self.total = running_totals[-1] if possible else 0.0
        self._outcomes = [outcome for outcome, _ in possible]
        self._boundaries = [running / self.total for running in running_totals[:-1]]

    def draw(self, rng: Random) -> Outcome:
        """Draw one outcome."""
        return self._outcomes[bisect(self._boundaries, rng.random())]
