"""Runs a cell over time: as a plain loop, or with compiled steps and a backward pass of its own."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from lightning_sva.networks.cells import Cell
from lightning_sva.networks.cuda_graphs import Replayed
from lightning_sva.networks.kernels import StepKernels
from lightning_sva.networks.products import accumulating_product, product, summed_outer

Loop = Callable[..., Sequence[Tensor]]


def plain_scan(cell: Cell, inputs: Tensor) -> Tensor:
    """The cell's outputs (time, batch, hidden) for `inputs` (time, batch, width), from a zero state."""
    weight = cell.recurrent_weight()
    state = [inputs.new_zeros(inputs.shape[1], cell.hidden_width) for _ in cell.states]
    outputs = []
    for from_input in F.linear(inputs, cell.input_weight, cell.bias).unbind():
        step = cell(from_input, F.linear(state[0], weight), *state)
        state = [step[name] for name in cell.states]
        outputs.append(state[0])
    return torch.stack(outputs)


class CompiledScan:
    """`plain_scan` for one cell, without autograd inside the loop.

    A small cell waits for memory rather than for arithmetic. So only the projections and the states are kept; the
    backward pass recomputes the gates, writes gradients over the projections, and forms each matrix's gradient in
    one product after the loop.
    """

    def __init__(self, cell: Cell, kernels: StepKernels) -> None:
        self.cell, self.weight_names = cell, kernels.weight_names
        self.forward_loop: Loop = partial(_forward_loop, kernels, len(cell.states))
        self.backward_loop: Loop = partial(_backward_loop, kernels, len(cell.states))
        if cell.bias.is_cuda:
            self.forward_loop, self.backward_loop = Replayed(self.forward_loop), Replayed(self.backward_loop)

    def __call__(self, inputs: Tensor, places: Tensor | None = None) -> Tensor:
        """With `places` (time, batch), `inputs` is a table (rows, width) to look them up in."""
        cell = self.cell
        weights = [cell.input_weight, cell.bias, cell.recurrent_weight()]
        weights += [attrgetter(name)(cell).contiguous() for name in self.weight_names]
        outputs: Tensor = _Scan.apply(self, inputs.new_empty(0) if places is None else places, inputs, *weights)
        return outputs


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scan: CompiledScan, *arguments: Tensor) -> Tensor:
        history = scan.forward_loop(*(each.detach() for each in arguments))
        ctx.scan = scan
        ctx.save_for_backward(*history, *arguments)  # autograd thus notices a second backward pass, and refuses it
        return history[0][1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *ctx.scan.backward_loop(gradients, *(each.detach() for each in ctx.saved_tensors))


def _forward_loop(
    kernels: StepKernels, n_states: int, places: Tensor, inputs: Tensor, *parameters: Tensor
) -> list[Tensor]:
    """Returns each state (time + 1, batch, hidden) with its zeros first, then the projections (time, batch, rows)."""
    (n_steps, batch), (input_weight, bias, recurrent, *weights) = (
        (places if len(places) else inputs).shape[:2],
        parameters,
    )
    by_row = product(inputs.flatten(0, -2), input_weight, bias)
    from_inputs = (by_row.index_select(0, places.flatten()) if len(places) else by_row).view(n_steps, batch, -1)
    projections = [from_inputs] if kernels.additive else [from_inputs, torch.zeros_like(from_inputs)]
    states = [inputs.new_zeros(n_steps + 1, batch, recurrent.shape[1]) for _ in range(n_states)]
    add_recurrence, by_step = accumulating_product(recurrent, batch), list(_unbind(*states))
    for projected, before, after in zip(_unbind(*projections), by_step, by_step[1:], strict=False):
        add_recurrence(projected[-1], before[0])
        kernels.forward(*weights, *projected, *before, *after)
    return [*states, *projections]


def _backward_loop(kernels: StepKernels, n_states: int, output_gradients: Tensor, *saved: Tensor) -> list[Tensor]:
    """Returns the gradients of `_forward_loop`'s inputs and parameters, given its results and its arguments."""
    n_results = n_states + (1 if kernels.additive else 2)
    before, projections = [state[:-1] for state in saved[:n_states]], saved[n_states:n_results]
    places, inputs, input_weight, _, recurrent, *weights = saved[n_results:]
    add_recurrence, weight_gradients = accumulating_product(recurrent.T, output_gradients.shape[1]), []
    carried = [torch.zeros_like(state[0]) for state in before]
    for output_gradient, *step in reversed(list(_unbind(output_gradients.contiguous(), *projections, *before))):
        found = kernels.backward(*weights, *step, *carried, output_gradient)
        weight_gradients.append(found[: len(weights)])
        carried = list(found[len(weights) :])
        add_recurrence(carried[0], step[len(projections) - 1])
    torch.autograd.graph.increment_version(projections)  # the kernels wrote to them behind autograd's back
    by_input, by_state = projections[0].flatten(0, 1), projections[-1].flatten(0, 1)
    if len(places):
        by_input = by_input.new_zeros(len(inputs), by_input.shape[1]).index_add_(0, places.flatten(), by_input)
    return [
        product(by_input, input_weight.T).view(inputs.shape),
        summed_outer(by_input, inputs.flatten(0, -2)),
        by_input.sum(0),
        summed_outer(by_state, before[0].flatten(0, 1)),
        *(torch.stack(each).sum(0) for each in zip(*weight_gradients, strict=True)),
    ]


def _unbind(*sequences: Tensor) -> Iterator[tuple[Tensor, ...]]:
    return zip(*(sequence.unbind() for sequence in sequences), strict=True)
