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
from lightning_sva.networks.products import linear, repeated_product, summed_outer

Loop = Callable[..., Sequence[Tensor]]


def plain_scan(cell: Cell, inputs: Tensor) -> Tensor:
    """The cell's outputs (time, batch, hidden) for `inputs` (time, batch, width), from a zero state."""
    weight = cell.recurrent_weight()
    state = [inputs.new_zeros(inputs.shape[1], cell.hidden_width) for _ in cell.states]
    outputs = []
    for from_input in linear(inputs, cell.input_weight, cell.bias).unbind():
        step = cell(from_input, F.linear(state[0], weight), *state)
        state = [step[name] for name in cell.states]
        outputs.append(state[0])
    return torch.stack(outputs)


class CompiledScan:
    """`plain_scan` for one cell, without autograd inside the loop.

    The backward pass recomputes the gates instead of storing them, and forms the recurrent matrix's gradient
    in one product after the loop instead of once a step.
    """

    def __init__(self, cell: Cell, kernels: StepKernels) -> None:
        self.cell, self.weight_names = cell, kernels.weight_names
        self.forward_loop: Loop = partial(_forward_loop, kernels, len(cell.states))
        self.backward_loop: Loop = partial(_backward_loop, kernels, len(cell.states))
        if cell.bias.is_cuda:
            self.forward_loop, self.backward_loop = Replayed(self.forward_loop), Replayed(self.backward_loop)

    def __call__(self, inputs: Tensor) -> Tensor:
        cell = self.cell
        from_inputs = linear(inputs, cell.input_weight, cell.bias).contiguous()
        weights = [attrgetter(name)(cell).contiguous() for name in self.weight_names]
        outputs: Tensor = _Scan.apply(self, from_inputs, cell.recurrent_weight(), *weights)
        return outputs


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scan: CompiledScan, *arguments: Tensor) -> Tensor:
        history = scan.forward_loop(*(each.detach() for each in arguments))
        ctx.scan = scan
        ctx.save_for_backward(*history, *arguments)
        return history[1][1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradients: Tensor) -> tuple[Tensor | None, ...]:
        saved = (each.detach() for each in ctx.saved_tensors)
        return None, *ctx.scan.backward_loop(gradients.contiguous(), *saved)


def _forward_loop(
    kernels: StepKernels, n_states: int, from_inputs: Tensor, recurrent: Tensor, *weights: Tensor
) -> list[Tensor]:
    """Returns `U h` (time, batch, rows), then each state (time + 1, batch, hidden) with its zeros first."""
    n_steps, batch, _ = from_inputs.shape
    from_states = torch.empty_like(from_inputs)
    states = [from_inputs.new_zeros(n_steps + 1, batch, recurrent.shape[1]) for _ in range(n_states)]
    multiply = repeated_product(recurrent, batch)
    by_step = list(_unbind(*states))
    for projections, before, after in zip(
        _unbind(from_inputs, from_states), by_step, by_step[1:], strict=False
    ):
        multiply(before[0], projections[1])
        kernels.forward(*weights, *projections, *before, *after)
    return [from_states, *states]


def _backward_loop(
    kernels: StepKernels, n_states: int, output_gradients: Tensor, from_states: Tensor, *saved: Tensor
) -> list[Tensor]:
    """Returns the gradients of `_forward_loop`'s tensor arguments, given its results and those arguments."""
    states, (from_inputs, recurrent, *weights) = saved[:n_states], saved[n_states:]
    before = [state[:-1] for state in states]
    projection_gradients = [torch.empty_like(from_inputs) for _ in range(kernels.n_slots)]
    steps = zip(
        _unbind(from_inputs, from_states, *before, output_gradients),
        _unbind(*projection_gradients),
        strict=True,
    )
    multiply = repeated_product(recurrent.T, from_inputs.shape[1])
    through_matrix, *carried = (torch.zeros_like(state[0]) for state in (states[0], *states))
    weight_gradients = []
    for step, slots in reversed(list(steps)):
        found = kernels.backward(*weights, *step, *carried, *slots)
        weight_gradients.append(found[: len(weights)])
        carried = list(found[len(weights) :])
        multiply(slots[-1], through_matrix)
        carried[0] = carried[0] + through_matrix
    recurrent_gradient = summed_outer(projection_gradients[-1].flatten(0, 1), before[0].flatten(0, 1))
    summed = (torch.stack(each).sum(0) for each in zip(*weight_gradients, strict=True))
    return [projection_gradients[0], recurrent_gradient, *summed]


def _unbind(*sequences: Tensor) -> Iterator[tuple[Tensor, ...]]:
    return zip(*(sequence.unbind() for sequence in sequences), strict=True)
