"""The best dependency tree for a matrix of arc scores (Chu & Liu 1965; Edmonds 1967). Arcs may cross."""

import numpy as np

from datamodules.sequences import Array


def best_tree(scores: Array) -> Array:
    """The heads of words 1 to n, exactly one of them 0, from `scores` (1 + n children, 1 + n heads)."""
    scores = np.nan_to_num(scores.astype(np.float64))
    spread = np.ptp(scores)
    np.fill_diagonal(scores, -np.inf)
    heads = scores.argmax(1)
    if np.count_nonzero(heads[1:] == 0) == 1 and not _find_cycle(heads):
        return np.asarray(heads[1:])
    scores[:, 0] -= len(scores) * spread + 1  # a second arc from the root now costs more than it can gain
    contractions = []
    while cycle := _find_cycle(heads := scores.argmax(1)):
        inside, outside = np.array(cycle), np.setdiff1d(np.arange(len(scores)), cycle)
        entering = scores[np.ix_(inside, outside)] - scores[inside, heads[inside]][:, None]
        leaving = scores[np.ix_(outside, inside)]
        contractions.append((heads, outside, inside[entering.argmax(0)], inside[leaving.argmax(1)]))
        # The cycle becomes one node, the last.
        scores = np.block([[scores[np.ix_(outside, outside)], leaving.max(1)[:, None]], [entering.max(0), -np.inf]])
    for expanded, outside, entered_at, left_from in reversed(contractions):
        expanded[outside] = np.where(heads[:-1] == len(outside), left_from, outside.take(heads[:-1], mode="clip"))
        expanded[entered_at[heads[-1]]] = outside[heads[-1]]
        heads = expanded
    return np.asarray(heads[1:])


def _find_cycle(heads: Array) -> list[int]:
    reached = np.append(0, heads[1:])
    for _ in range(len(heads).bit_length()):  # by doubling, each node ends at the root or on a cycle
        reached = reached[reached]
    cycle = [start] if (start := int(reached.max())) else []
    while cycle and heads[cycle[-1]] != start:
        cycle.append(int(heads[cycle[-1]]))
    return cycle
