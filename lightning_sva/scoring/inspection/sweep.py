"""Ablates each unit of a one-way recurrent network, doing only the work that the unit changes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from datamodules.sequences import Array, Sequences
from lightning_sva.networks import Cell, RecurrentNetwork
from lightning_sva.networks.products import product
from lightning_sva.networks.readout import margins
from lightning_sva.scoring.inspection.traced import Answer, TracedModel
from lightning_sva.scoring.scorers.forest import Forest
from probes.units.protocols import Questions, Unit

_TREE_SIZE = 8192  # nodes; with fewer, the levels of long sentences get too narrow for fast products


class _Level(NamedTuple):
    """`parents` are the nodes of the level above that have children, and `choice` picks each node's among them."""

    size: int
    parents: Tensor
    choice: Tensor


class SweptModel(TracedModel):
    """For a network whose `head` reads the top layer at the last step.

    A prefix that sentences share is read once, the layers under a unit are not run again, and of the output layer
    only the two answers are computed.
    """

    def __init__(self, network: RecurrentNetwork, head: nn.Linear, answer: Answer, batch_tokens: int) -> None:
        super().__init__(network, answer, batch_tokens)
        self.embedding, self.head = network.embedding, head
        self.cells = [cell for cell in network.forward_cells if isinstance(cell, Cell)]

    @torch.inference_mode()
    def sweep(self, questions: Questions, units: Sequence[Unit]) -> Array:
        """See `HasSweep`."""
        inputs = questions.ids if questions.twins is None else Sequences.join([questions.ids, questions.twins])
        forest, found = Forest.of(inputs, _TREE_SIZE), np.zeros((len(units), len(inputs)), np.float32)
        ends, weights = forest.node_of[inputs.offsets[1:] - 1], [cell.recurrent_weight() for cell in self.cells]
        trees = list(forest.levels())
        with tqdm(desc="Ablating", total=len(trees) * len(units), delay=2, leave=False, disable=None) as bar:
            for tree in trees:
                nodes, plan = np.concatenate(tree), self._plan(forest, tree)
                rows = np.flatnonzero(np.isin(ends, nodes))
                last = self._tensor(np.argsort(nodes)[ends[rows] - nodes[0]])
                answers = [self._tensor(each[rows % len(questions)]) for each in (questions.right, questions.wrong)]
                below, intact = self.embedding(self._tensor(forest.trees.values[nodes])), []
                for cell, weight in zip(self.cells, weights, strict=True):
                    intact.append(product(below, cell.input_weight, cell.bias))
                    below = _walk(cell, weight, intact[-1], plan)
                for index, unit in enumerate(units):
                    own = unit.sites[0].layer - 1
                    top = _walk(self.cells[own], weights[own], intact[own], plan, unit.number)
                    for cell, weight in zip(self.cells[own + 1 :], weights[own + 1 :], strict=True):
                        top = _walk(cell, weight, product(top, cell.input_weight, cell.bias), plan)
                    found[index, rows] = margins(top[last], self.head, *answers).cpu().numpy()
                    bar.update()
        return found if questions.twins is None else found[:, : len(questions)] - found[:, len(questions) :]

    def _plan(self, forest: Forest, tree: list[Array]) -> list[_Level]:
        places = [np.zeros(len(tree[0]), np.int64)]
        places += [np.searchsorted(above, forest.parent[nodes]) for above, nodes in pairwise(tree)]
        return [_Level(len(each), *map(self._tensor, np.unique(each, return_inverse=True))) for each in places]

    def _tensor(self, numbers: Array) -> Tensor:
        return torch.as_tensor(numbers, dtype=torch.long, device=self.taps.device)


def _walk(cell: Cell, weight: Tensor, from_inputs: Tensor, plan: list[_Level], unit: int | None = None) -> Tensor:
    """The cell's output at each node of a tree, level by level."""
    state, outputs = [from_inputs.new_zeros(1, cell.hidden_width) for _ in cell.states], []
    for level, from_input in zip(plan, from_inputs.split([level.size for level in plan]), strict=True):
        from_state = product(state[0].index_select(0, level.parents), weight).index_select(0, level.choice)
        step = cell(from_input, from_state, *(each.index_select(0, level.parents[level.choice]) for each in state))
        state = [step[name] for name in cell.states]
        for each in state if unit is not None else ():
            each[:, unit] = 0
        outputs.append(state[0])
    return torch.cat(outputs)
