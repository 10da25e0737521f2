"""Compiles a cell's step, and its derivative, from the equations in the cell's `forward`.

Only one step is compiled, with the batch size left open, so one kernel serves every sentence length. The
graph goes straight to TorchInductor: `torch.compile` would check its guards on every call, which takes longer
than a small step does.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from lightning_sva.networks.cells import Cell

Kernel = Callable[..., Sequence[Tensor]]

_TRACED_BATCH, _CHECKED_BATCHES = 67, (1, 5)
_OPTIONS = {"size_asserts": False, "compile_threads": 1, "cpp.use_decompose_tanh": True}


@dataclass(frozen=True)
class StepKernels:
    """One step as functions of contiguous tensors. `step` stands for `from_input, from_state, *state`.

    Attributes:
        forward: `(*weights, *step, *slots)` writes the new state into the slots.
        backward: `(*weights, *step, output gradient, *new state's gradients, *slots)` writes the gradients
            of `from_input` and `from_state` into the slots, and returns those of the weights and the state.
        n_slots: 1 if the cell only ever adds its two projections, so that they share a gradient; else 2.
        weight_names: the cell's parameters and buffers that the step itself may read.
    """

    forward: Kernel
    backward: Kernel
    n_slots: int
    weight_names: tuple[str, ...]


def compile_step(cell: Cell) -> StepKernels | None:
    """The cell's kernels, checked against its own `forward`. Warns and gives None if it cannot be compiled."""
    devices = [cell.bias.device] if cell.bias.is_cuda else []
    try:
        with torch.inference_mode(False), torch.no_grad(), torch.random.fork_rng(devices):
            return _compile_step(cell)
    except Exception as error:  # no C++ compiler, or a step that branches on values or draws random numbers
        reason = str(error).strip().partition("\n")[0]
        warnings.warn(f"{type(cell).__name__} runs uncompiled, which is slower: {reason}", stacklevel=2)
        return None


def _compile_step(cell: Cell) -> StepKernels:
    tensors = dict(cell.named_parameters()) | dict(cell.named_buffers())
    names = tuple(name for name in tensors if name not in ("input_weight", "state_weight", "bias"))
    weights = [tensors[name].detach().contiguous() for name in names]
    n_weights, n_inputs = len(names), len(names) + 2 + len(cell.states)
    projection, state = [len(cell.bias)], [cell.hidden_width] * len(cell.states)

    def step(*inputs: Tensor) -> tuple[Tensor, ...]:
        named = torch.func.functional_call(cell, dict(zip(names, inputs, strict=False)), inputs[n_weights:])
        return tuple(named[name] for name in cell.states)

    def gradients(*arguments: Tensor) -> tuple[Tensor, ...]:
        of_output, of_hidden, *of_others = arguments[n_inputs:]
        return tuple(torch.func.vjp(step, *arguments[:n_inputs])[1]((of_output + of_hidden, *of_others)))

    forward_widths, backward_widths = projection * 2 + state * 2, projection * 2 + state * 2 + state[:1]
    trial = gradients(*_sample(weights, backward_widths, 2, cell.bias.device))
    n_slots = 1 if trial[n_weights] is trial[n_weights + 1] else 2

    def forward(*arguments: Tensor) -> list[Tensor]:
        _fill(arguments[n_inputs:], step(*arguments[:n_inputs]))
        return []

    def backward(*arguments: Tensor) -> list[Tensor]:
        found = gradients(*arguments[:-n_slots])
        _fill(arguments[-n_slots:], found[n_weights : n_weights + n_slots])
        return [each.contiguous() for each in (*found[:n_weights], *found[n_weights + 2 :])]

    return StepKernels(
        _compile(forward, weights, forward_widths, cell.bias.device),
        _compile(backward, weights, backward_widths + projection * n_slots, cell.bias.device),
        n_slots,
        names,
    )


def _fill(slots: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    for slot, value in zip(slots, values, strict=True):
        slot.copy_(value)


def _sample(weights: list[Tensor], widths: list[int], batch: int, device: torch.device) -> list[Tensor]:
    return [*weights, *(torch.randn(batch, width, device=device) for width in widths)]


def _compile(function: Kernel, weights: list[Tensor], widths: list[int], device: torch.device) -> Kernel:
    """Compiles `function(*weights, *tensors)` for tensors of shape (any batch size, width)."""
    from torch import _inductor
    from torch._subclasses.fake_tensor import FakeTensorMode
    from torch.fx.experimental.proxy_tensor import make_fx
    from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv, StatelessSymbolicContext

    mode = FakeTensorMode(shape_env=ShapeEnv())
    open_batch: Any = StatelessSymbolicContext([DimDynamic.DUCK, DimDynamic.STATIC])
    batched = [
        mode.from_tensor(x, symbolic_context=open_batch) for x in _sample([], widths, _TRACED_BATCH, device)
    ]
    stand_ins: list[Any] = [*(mode.from_tensor(weight, static_shapes=True) for weight in weights), *batched]
    with mode:
        graph = make_fx(function)(*stand_ins)
    if stand_ins[-1].shape[0].node.expr.is_number:
        raise ValueError("its step reads the batch size")
    kernel: Kernel = _inductor.compile(graph, stand_ins, _OPTIONS)
    for batch in _CHECKED_BATCHES:
        given = _sample(weights, widths, batch, device)
        copies = [each.clone() for each in given]
        found, expected = [*kernel(*given), *given], [*function(*copies), *copies]
        torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)
    return kernel
