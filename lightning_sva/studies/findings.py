"""What an analysis gets to see of a finished study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from lightning_sva.runs.folders import read_tables
from lightning_sva.scoring.breakdowns import ALL, CONDITIONS
from lightning_sva.studies.recipes import Recipe

Point = dict[str, str]


@dataclass(frozen=True)
class Findings:
    """A study's recipe, its provenance, and its tables by the names of their files."""

    recipe: Recipe
    summary: pd.DataFrame
    provenance: Mapping[str, Any]
    folder: Path
    curves: pd.DataFrame | None
    suite_summary: pd.DataFrame | None
    rsa_map: pd.DataFrame | None
    rsa_separation: pd.DataFrame | None
    probe_summary: pd.DataFrame | None
    source_summary: pd.DataFrame | None

    @property
    def axes(self) -> list[str]:
        return list(self.recipe.grid)

    @cached_property
    def points(self) -> list[Point]:
        """The grid points that have results."""
        points: list[Point] = self.summary[self.axes].drop_duplicates().to_dict("records")
        return points

    def table(self, name: str) -> pd.DataFrame:
        """Another of the study's tables; empty if it has none."""
        return read_tables(self.folder, [name]).get(name, pd.DataFrame())

    def missing_runs(self) -> list[str]:
        """A notice, if there are any."""
        missing = self.provenance["missing"]
        return [f"{len(missing)} runs failed or are unfinished, and are left out: {', '.join(missing)}."] * bool(
            missing
        )

    def grouped(self, axis: str) -> dict[str, list[Point]]:
        """The points by their value on one axis; one group, called "", if the grid has no such axis."""
        groups: dict[str, list[Point]] = {}
        for point in self.points:
            groups.setdefault(point.get(axis, ""), []).append(point)
        return groups

    def get(self, point: Point, metric: str, condition: str = "", level: str = ALL) -> Any:
        """One row of the summary as a named tuple, or None."""
        return self._rows.get((*point.values(), metric, condition, level))

    def mean(self, points: Sequence[Point], metric: str, condition: str = "", level: str = ALL) -> float | None:
        """The mean over those points that have the value, or None."""
        values = [row.value for point in points if (row := self.get(point, metric, condition, level))]
        return sum(values) / len(values) if values else None

    def levels(self, condition: str) -> list[str]:
        """The levels of a condition that the test data has."""
        present = set(self.summary[condition])
        return [level for level in CONDITIONS[condition] if level in present]

    @cached_property
    def _rows(self) -> dict[tuple[str, ...], Any]:
        rows, points = {}, self.summary[self.axes].itertuples(index=False, name=None)
        for point, row in zip(points, self.summary.drop(columns=self.axes).itertuples(index=False), strict=True):
            narrowed = [(name, getattr(row, name)) for name in CONDITIONS if getattr(row, name) != ALL]
            rows[*point, row.metric, *(narrowed[0] if narrowed else ("", ALL))] = row
        return rows
