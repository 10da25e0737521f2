"""Compares a study's runs with each other by their vectors for the same test sentences."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from lightning_sva.runs.folders import read_provenance
from lightning_sva.studies.layout import FURTHER, VECTORS, run_folder
from lightning_sva.studies.recipes import Run
from probes import rsa

_FEWEST = 3  # runs for a map, and sentences for a correlation


def similarity_tables(study: Path, runs: Sequence[Run]) -> dict[str, pd.DataFrame]:
    """Tables by file name. Runs are compared within a `group`: those with the same task and the same sentences."""
    similarities, places, separations = [], [], []
    for group, members in _groups(study, runs).items():
        vectors = [np.load(run_folder(study, run) / FURTHER / VECTORS) for run in members]
        usable = [len(each) >= _FEWEST and rsa.varies(each) for each in vectors]
        members, vectors = (
            [each for each, kept in zip(both, usable, strict=True) if kept] for both in (members, vectors)
        )
        if len(members) < _FEWEST:
            continue
        for measure in get_args(rsa.Measure):
            key, similarity = {"group": group, "measure": measure}, rsa.similarities(vectors, measure)
            for (a, b), value in np.ndenumerate(similarity):
                similarities.append(key | {"run_a": members[a].name, "run_b": members[b].name, "value": value})
            points, kept = rsa.mds_map(similarity)
            for run, (x, y) in zip(members, points, strict=True):
                places.append(key | {"seed": run.seed, **run.point, "map_x": x, "map_y": y})
            found = {("all", "map_share"): kept, ("all", "sentences"): len(vectors[0])}
            for axis in members[0].point:
                if 1 < len(set(labels := [run.point[axis] for run in members])) < len(members):
                    found |= {
                        (axis, name): value for name, value in rsa.separation(similarity, labels)._asdict().items()
                    }
            for (axis, metric), value in found.items():
                separations.append(key | {"axis": axis, "metric": metric, "value": value, "n": len(members)})
    tables = {"rsa_similarity.csv": similarities, "rsa_map.csv": places, "rsa_separation.csv": separations}
    return {name: pd.DataFrame(rows) for name, rows in tables.items() if rows}


def _groups(study: Path, runs: Sequence[Run]) -> dict[str, list[Run]]:
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        provenance = read_provenance(run_folder(study, run) / FURTHER)
        groups.setdefault((provenance["task"], provenance["sample"]), []).append(run)
    tasks = [task for task, _ in groups]
    return {
        task if tasks.count(task) == 1 else f"{task} {tasks[:index].count(task) + 1}": members
        for index, ((task, _), members) in enumerate(groups.items())
    }
