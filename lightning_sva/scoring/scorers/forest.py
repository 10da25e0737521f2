"""Sequences as prefix trees, so that a prefix which many share passes through a network once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from datamodules.sequences import Array, Sequences


@dataclass(frozen=True)
class Forest:
    """Nodes are numbered tree by tree, in depth-first order.

    Attributes:
        trees: each tree's tokens.
        depth: each node's position in the sequences that pass through it.
        parent: the node before it in those; meaningless at depth 0.
        node_of: the node of each value of the sequences.
    """

    trees: Sequences
    depth: Array
    parent: Array
    node_of: Array

    @classmethod
    def of(cls, sequences: Sequences, size: int) -> Forest:
        """Trees of at most `size` nodes, or of one sequence. With a size of 0, only equal sequences share nodes."""
        spelled = sequences.values.astype(">u4").tobytes()
        keys = [spelled[4 * start : 4 * end] for start, end in pairwise(sequences.offsets.tolist())]
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
        ordered = sequences.with_values(np.arange(len(sequences.values))).take(order)
        sources, ordered = ordered.values, ordered.with_values(sequences.values[ordered.values])
        shared, positions = _shared_with_previous(ordered), ordered.positions()
        firsts = _first_of_each_tree(ordered.lengths, shared, size)
        shared[firsts] = 0
        is_new = positions >= ordered.spread(shared)
        # A shared value has the node that was last made at its depth.
        by_depth, nodes = np.argsort(positions, kind="stable"), np.cumsum(is_new) - 1
        last_new = np.maximum.accumulate(np.where(is_new[by_depth], np.arange(len(by_depth)), 0))
        nodes[by_depth] = nodes[by_depth[last_new]]
        node_of = np.empty_like(nodes)
        node_of[sources] = nodes
        trees = Sequences(ordered.values[is_new], np.append(nodes[ordered.starts[firsts]], is_new.sum()))
        return cls(trees, positions[is_new], np.roll(nodes, 1)[is_new], node_of)

    def batches(self, budget: int, *, padded: bool = False) -> Iterator[Array]:
        """Matrices (trees, nodes) of node numbers, of at most `budget` entries or one tree. Padding is -1."""
        numbered, sizes = self.trees.with_values(np.arange(len(self.depth))), self.trees.lengths
        order = np.argsort(-sizes, kind="stable")
        for alike in [order] if padded else np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
            n_batches = -(-len(alike) // max(1, budget // sizes[alike[0]]))
            for rows in np.array_split(alike, n_batches):
                yield numbered.padded(rows, -1)

    def levels(self) -> Iterator[list[Array]]:
        """For each tree, its nodes at depth 0, at depth 1, and so on, in rising order."""
        for start, end in pairwise(self.trees.offsets):
            by_depth = np.argsort(self.depth[start:end], kind="stable")
            yield np.split(by_depth + start, np.cumsum(np.bincount(self.depth[start:end]))[:-1])


@torch.inference_mode()
def gather_log_probabilities(nodes: Array, targets: Array, logits: Iterable[tuple[Array, Tensor]]) -> Array:
    """Answers questions of the form: how probable are these tokens at that node?

    Args:
        nodes: one node for each question.
        targets: the tokens (questions, k) of each question, or (1, k) of all.
        logits: batches of nodes with their logits (nodes, vocabulary), which are overwritten.
    """
    found = np.full((len(nodes), targets.shape[1]), np.nan)
    by_node = Sequences.of_lengths(np.argsort(nodes, kind="stable"), np.bincount(nodes))
    for batch, scores in logits:
        asked = by_node.take(batch)
        rows = torch.from_numpy(asked.owners()[:, None])
        columns = torch.from_numpy(targets[asked.values] if len(targets) > 1 else targets).long()
        torch.log_softmax(scores, 1, out=scores)
        found[asked.values] = scores[rows.to(scores.device), columns.to(scores.device)].cpu().numpy()
    return found


def _shared_with_previous(ordered: Sequences) -> Array:
    """How many leading values each sequence has in common with the one before it."""
    positions, previous_length = ordered.positions(), ordered.spread(np.append(0, ordered.lengths[:-1]))
    same = (positions < previous_length) & (
        ordered.values == ordered.values[np.arange(len(positions)) - previous_length]
    )
    return np.minimum.reduceat(np.where(same, ordered.spread(ordered.lengths), positions), ordered.starts)


def _first_of_each_tree(lengths: Array, shared: Array, size: int) -> list[int]:
    firsts, used = [], size
    for index, (length, added) in enumerate(zip(lengths.tolist(), (lengths - shared).tolist(), strict=True)):
        used += added
        if added and used > size:
            firsts.append(index)
            used = length
    return firsts
