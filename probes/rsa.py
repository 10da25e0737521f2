"""Representational similarity analysis: which networks arrange the same sentences alike?"""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from sklearn.manifold import ClassicalMDS
from sklearn.metrics import silhouette_score

from datamodules.errors import InputError, require_one_of
from datamodules.sequences import Array

Measure = Literal["second_order", "cka"]


class Separation(NamedTuple):
    """How well a label sets networks apart.

    Attributes:
        explained: the share of the squared distances that lies between the groups (PERMANOVA's R squared).
        chance: what shuffled labels explain on average.
        p: how often shuffled labels explain as much.
        silhouette: from -1 to 1; above 0, a network is nearer to its own group than to the next one.
    """

    explained: float
    chance: float
    p: float
    silhouette: float


def similarities(states: Sequence[Array], measure: Measure = "second_order") -> Array:
    """The similarity (networks, networks) of each two networks, from their vectors (sentences, width).

    The sentences must be the same and in the same order; the widths may differ. "second_order" takes each sentence's
    dot products with all sentences, correlates those between two networks, and averages over sentences (Bansal,
    Bhatt & Agarwal 2021). "cka" is linear centred kernel alignment (Kornblith et al. 2019).
    """
    require_one_of(Measure, measure=measure)
    if len({len(each) for each in states}) != 1 or any(each.ndim != 2 or len(each) < 3 for each in states):
        raise InputError("each network needs one vector for each of the same three or more sentences")
    if not all(varies(each) for each in states):
        raise InputError("a network's vectors are not finite, or are the same for all sentences")
    raw = [np.asarray(each, np.float64) for each in states]
    centred = [each - each.mean(axis=0) for each in raw]

    def inner(a: int, b: int) -> Array:
        """No (sentences, sentences) matrix is formed: its centred column j is `centred @ raw[j]`."""
        cross = centred[a].T @ centred[b]
        return np.asarray((cross**2).sum() if measure == "cka" else ((raw[a] @ cross) * raw[b]).sum(axis=1))

    norms = [np.sqrt(inner(a, a)).clip(min=np.finfo(float).tiny ** 0.25) for a in range(len(states))]
    found = np.eye(len(states))
    for a, b in combinations(range(len(states)), 2):
        found[a, b] = found[b, a] = np.mean(inner(a, b) / (norms[a] * norms[b]))
    return found


def varies(states: Array) -> bool:
    """Whether a network's vectors can be compared with another's."""
    return bool(np.isfinite(states).all() and (states != states[0]).any())


def distances(similarity: Array) -> Array:
    """Both measures are inner products of unit vectors, so these are the Euclidean distances between those."""
    return np.asarray(np.sqrt(2 * (1 - similarity).clip(min=0)) * (1 - np.eye(len(similarity))))


def mds_map(similarity: Array) -> tuple[Array, float]:
    """Points (networks, 2) by classical multidimensional scaling, and the share of squared distance that they keep."""
    apart = distances(similarity)
    with np.errstate(invalid="ignore"):  # a second eigenvalue may be a rounding error below zero
        points: Array = np.nan_to_num(ClassicalMDS(2, metric="precomputed").fit_transform(apart))
    total = (apart**2).sum() / (2 * len(apart))
    return points, float((points**2).sum() / total) if total else 1.0


def separation(similarity: Array, labels: Sequence[str], *, permutations: int = 9999, seed: int = 0) -> Separation:
    """`labels` has one entry per network, and must form at least two groups and fewer groups than networks."""
    names, groups = np.unique(labels, return_inverse=True)
    if len(labels) != len(similarity) or not 1 < len(names) < len(labels):
        raise InputError("separation needs a label for each network, two groups, and a group with two networks")
    apart = distances(similarity)
    members, squared = np.eye(len(names))[groups] / np.sqrt(np.bincount(groups)), apart**2

    def explained(rows: Array) -> float:
        return float(1 - (rows * (squared @ rows)).sum() * len(rows) / squared.sum()) if squared.any() else 0.0

    random, found = np.random.default_rng(seed), explained(members)
    as_much = sum(explained(random.permutation(members)) >= found - 1e-12 for _ in range(permutations))
    silhouette = float(silhouette_score(apart, groups, metric="precomputed"))
    return Separation(found, (len(names) - 1) / (len(labels) - 1), (1 + as_much) / (1 + permutations), silhouette)
