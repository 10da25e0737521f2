"""Atom and compound divergence (Keysers et al. 2020)."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from datamodules.compositional.examples import Example, Node
from datamodules.compositional.trees import target_structure
from datamodules.errors import InputError
from datamodules.sequences import Array

ATOM_POWER, COMPOUND_POWER = 0.5, 0.1  # of the training distribution; the test's gets the rest
LARGEST_COMPOUND = 5  # nodes
MAX_SUBTREES = 100_000  # of one node

Subtrees = list[tuple[int, int]]  # each one's number, and its size


class Counts(NamedTuple):
    """(examples, kinds). Atoms count each time that they occur, and compounds once in an example."""

    atoms: csr_array
    compounds: csr_array


def chernoff(train: Array, test: Array, power: float) -> float:
    """The overlap of two distributions, given as counts: 1 if they are equal, 0 if they share nothing."""
    if not train.sum() or not test.sum():
        return float(not test.sum())
    return float((train / train.sum()) ** power @ (test / test.sum()) ** (1 - power))


def divergences(counts: Counts, train: Array, test: Array) -> tuple[float, float]:
    """Of atoms and of compounds, between these rows."""
    atoms, compounds = (
        max(0.0, 1 - chernoff(matrix[train].sum(0), matrix[test].sum(0), power))
        for matrix, power in zip(counts, (ATOM_POWER, COMPOUND_POWER), strict=True)
    )
    return atoms, compounds


def count(examples: Sequence[Example]) -> Counts:
    """From the derivations: their rules, and their connected parts of 2 to 5 nodes. Else from the targets alone."""
    finder = _Subtrees()
    if all(each.tree for each in examples):
        found: Iterable[tuple[Iterable[Hashable], Iterable[Hashable]]] = (
            finder.of(each.tree) for each in examples if each.tree
        )
    else:
        found = (target_structure(each.target) for each in examples)
    numbers = dict[Hashable, int](), dict[Hashable, int]()
    columns, ends = (array("i"), array("i")), (array("q", [0]), array("q", [0]))
    for atoms, compounds in found:
        for keys, known, own, end in zip((atoms, sorted(compounds, key=str)), numbers, columns, ends, strict=True):
            own.extend([known.setdefault(key, len(known)) for key in keys])
            end.append(len(own))
    matrices = [
        csr_array((np.ones(len(own)), own, end), (len(examples), max(1, len(known))))
        for known, own, end in zip(numbers, columns, ends, strict=True)
    ]
    matrices[0].sum_duplicates()
    return Counts(*matrices)


class _Subtrees:
    """Numbers the connected parts of trees. A part is its root's label and, by their places, its children's parts."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}

    def of(self, tree: Node) -> tuple[list[str], set[int]]:
        atoms, compounds = list[str](), set[int]()
        self._visit(tree, atoms, compounds)
        return atoms, compounds

    def _visit(self, node: Node, atoms: list[str], compounds: set[int]) -> Subtrees:
        atoms.append(node.label)
        parts = [(self._number(node.label), 1)]
        for place, child in enumerate(node.children):
            below = [part for part in self._visit(child, atoms, compounds) if part[1] < LARGEST_COMPOUND]
            parts += [
                (self._number((own, place, other)), size + more)
                for own, size in parts
                for other, more in below
                if size + more <= LARGEST_COMPOUND
            ]
            if len(parts) > MAX_SUBTREES:
                raise InputError(
                    f"a node {node.label} has so many children that it roots over {MAX_SUBTREES:,} compounds"
                )
        compounds.update(number for number, _ in parts[1:])
        return parts

    def _number(self, key: Hashable) -> int:
        return self.numbers.setdefault(key, len(self.numbers))
