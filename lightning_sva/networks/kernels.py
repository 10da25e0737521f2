"""Compiles a cell's step, and its derivative, from the equations in the cell's `forward`.

Only one step is compiled, with the batch size left open, so one kernel serves every sentence length. The
graph goes straight to TorchInductor, and the generated code is called without its wrappers: those, and the guards
of `torch.compile`, take longer than a small step does.
"""

import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from types import BuiltinFunctionType
from typing import Any

import torch
from torch import Tensor
lazy from torch._inductor.compile_fx import compile_fx, compile_fx_inner
lazy from torch._subclasses.fake_tensor import FakeTensorMode
lazy from torch.fx.experimental.proxy_tensor import make_fx
lazy from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv, StatelessSymbolicContext

from lightning_sva.networks.cells import Cell

Kernel = Callable[..., Sequence[Tensor]]

_TRACED_BATCH, _CHECKED_BATCHES = 67, (1, 5)
_OPTIONS = {"size_asserts": False, "compile_threads": 1, "cpp.use_decompose_tanh": True}
_OF_ANY_MODULE = set(vars(torch.nn.Module()))
_PLAIN = (int, float, str, type(None), BuiltinFunctionType)
_COMPILED: dict[Hashable, StepKernels] = {}  # a study's worker meets the same cell again and again


@dataclass(frozen=True)
class StepKernels:
    """One step as functions of contiguous tensors.

    `projections` are `from_input` and `from_state`, or just their sum if the cell is `additive`.

    Attributes:
        forward: `(*weights, *projections, *state, *slots)` writes the new state into the slots.
        backward: `(*weights, *projections, *state, *new state's gradients, output's gradient)` overwrites the
            projections with their gradients, and returns those of the weights and the state.
        additive: whether the cell only ever adds its two projections.
        weight_names: the cell's parameters and buffers that the step itself may read.
    """

    forward: Kernel
    backward: Kernel
    additive: bool
    weight_names: tuple[str, ...]


def compile_step(cell: Cell) -> StepKernels | None:
    """The cell's kernels, checked against its own `forward`. Warns and gives None if it cannot be compiled."""
    devices, key = [cell.bias.device] if cell.bias.is_cuda else [], _sameness(cell)
    try:
        with torch.inference_mode(False), torch.no_grad(), torch.random.fork_rng(devices):
            kernels = _COMPILED.get(key) or _compile_step(cell)
    except Exception as error:  # no C++ compiler, or a step that branches on values or draws random numbers
        reason = str(error).strip().partition("\n")[0]
        warnings.warn(f"{type(cell).__name__} runs uncompiled, which is slower: {reason}", stacklevel=2)
        return None
    if key is not None:
        _COMPILED[key] = kernels
    return kernels


def _sameness(cell: Cell) -> Hashable | None:
    """All that a step can depend on besides its tensors' values; None if the cell holds more than plain settings."""
    settings = {name: value for name, value in vars(cell).items() if name == "training" or name not in _OF_ANY_MODULE}
    if any(cell.children()) or not all(isinstance(value, _PLAIN) for value in settings.values()):
        return None
    tensors = [(name, each.shape, each.device) for name, each in (*cell.named_parameters(), *cell.named_buffers())]
    return type(cell), *settings.items(), *tensors


def _compile_step(cell: Cell) -> StepKernels:
    tensors = dict(cell.named_parameters()) | dict(cell.named_buffers())
    names = tuple(name for name in tensors if name not in ("input_weight", "state_weight", "bias"))
    weights, device = [tensors[name].detach().contiguous() for name in names], cell.bias.device
    additive, n_weights, n_states = _is_additive(cell), len(names), len(cell.states)
    widths = [len(cell.bias)] * (1 if additive else 2) + [cell.hidden_width] * 2 * n_states

    def step(*inputs: Tensor) -> tuple[Tensor, ...]:
        projections, state = inputs[n_weights:-n_states], inputs[-n_states:]
        if additive:
            projections = projections[0], torch.zeros_like(projections[0])
        named = torch.func.functional_call(cell, dict(zip(names, inputs, strict=False)), (*projections, *state))
        return tuple(named[name] for name in cell.states)

    def forward(*arguments: Tensor) -> list[Tensor]:
        _fill(arguments[-n_states:], step(*arguments[:-n_states]))
        return []

    def backward(*arguments: Tensor) -> list[Tensor]:
        inputs, (by_hidden, *by_others, by_output) = arguments[: -n_states - 1], arguments[-n_states - 1 :]
        found = torch.func.vjp(step, *inputs)[1]((by_hidden + by_output, *by_others))
        returned = [each.clone(memory_format=torch.contiguous_format) for each in found[:n_weights] + found[-n_states:]]
        _fill(inputs[n_weights:-n_states], found[n_weights:-n_states])
        return returned

    backward_kernel = _compile(backward, weights, [*widths, cell.hidden_width], device)
    return StepKernels(_compile(forward, weights, widths, device), backward_kernel, additive, names)


def _is_additive(cell: Cell) -> bool:
    """Whether the two projections have one gradient: the same tensor, not merely equal values."""
    widths = [len(cell.bias)] * 2 + [cell.hidden_width] * len(cell.states)

    def step(*inputs: Tensor) -> list[Tensor]:
        named = cell(*inputs)
        return [named[name] for name in cell.states]

    state, pull_back = torch.func.vjp(step, *_sample([], widths, 2, cell.bias.device))[:2]
    by_input, by_state, *_ = pull_back(state)
    return by_input is by_state


def _fill(slots: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    for slot, value in zip(slots, values, strict=True):
        slot.copy_(value)


def _sample(weights: list[Tensor], widths: list[int], batch: int, device: torch.device) -> list[Tensor]:
    return [*weights, *(torch.randn(batch, width, device=device) for width in widths)]


def _compile(function: Kernel, weights: list[Tensor], widths: list[int], device: torch.device) -> Kernel:
    """Compiles `function(*weights, *tensors)` for tensors of shape (any batch size, width)."""
    mode = FakeTensorMode(shape_env=ShapeEnv())
    open_batch: Any = StatelessSymbolicContext([DimDynamic.DUCK, DimDynamic.STATIC])
    batched = [mode.from_tensor(x, symbolic_context=open_batch) for x in _sample([], widths, _TRACED_BATCH, device)]
    fixed = [mode.from_tensor(weight, static_shapes=True) for weight in weights]
    stand_ins: list[Any] = [batched[0].shape[0], *fixed, *batched]  # Inductor wants an open size as an argument too
    with mode:
        graph = make_fx(lambda _, *tensors: function(*tensors))(*stand_ins)
    if stand_ins[-1].shape[0].node.expr.is_number:
        raise ValueError("its step reads the batch size")
    generated: list[Any] = []

    def generate(*arguments: Any, **options: Any) -> Any:
        generated.append(compile_fx_inner(*arguments, **options))
        return generated[-1]

    with torch._functorch.config.patch(enable_autograd_cache=False):  # a hit there would pass `generate` by
        wrapped: Any = compile_fx(graph, stand_ins, generate, _OPTIONS)
    # On a GPU the wrappers see to alignment, and a CUDA graph hides their cost.
    call = generated[0].current_callable if device.type == "cpu" else lambda arguments: wrapped(*arguments)

    def kernel(*tensors: Tensor) -> Any:
        return call([tensors[-1].shape[0], *tensors])

    for batch in _CHECKED_BATCHES:
        given = _sample(weights, widths, batch, device)
        copies = [each.clone() for each in given]
        found, expected = [*kernel(*given), *given], [*function(*copies), *copies]
        torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)
    return kernel
