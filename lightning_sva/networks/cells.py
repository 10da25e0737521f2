"""Recurrent cells. Each states the equations of one step; `scan.py` runs them over a sentence."""

import math
from collections.abc import Callable
from typing import ClassVar, Literal

import torch
from torch import Tensor, nn

from datamodules.errors import InputError

Activation = Literal["tanh", "relu"]
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"tanh": torch.tanh, "relu": torch.relu}

# A gate that starts mostly open carries the verb to the end of the sentence, where a classifier reads it.
KEEP_BIAS = 2.0
# Agreement is an exclusive-or of two numbers. Without gates, a tanh unit at zero bias is too linear to start on it.
_UNGATED_BIAS = 0.2


class Cell(nn.Module):
    """Base of all cells. It owns the two matrices; a subclass writes `forward`, the rest of one step.

    `forward(from_input, from_state, *state)` gets `W x + b` and `U h`, each (batch, blocks * hidden_width),
    and the previous state, one (batch, hidden_width) tensor for each name in `states`. It returns a dict that
    holds the new state under those names, and any gates worth looking at.

    Attributes:
        blocks: how many hidden-sized blocks the two matrices produce.
        states: names of the tensors carried from step to step. The first is the cell's output, `h`.
        deep_gain: in a stack of three layers or more, `W` starts so many times larger. Half-open gates pass on a
            quarter of a signal, and without this next to none would reach the top.
    """

    blocks: ClassVar[int] = 1
    states: ClassVar[tuple[str, ...]] = ("hidden",)
    deep_gain: ClassVar[float] = 1

    def __init__(self, input_width: int, hidden_width: int, *, extra_rows: int = 0) -> None:
        super().__init__()
        self.hidden_width = hidden_width
        rows, bound = self.blocks * hidden_width + extra_rows, hidden_width**-0.5
        self.input_weight = nn.Parameter(torch.empty(rows, input_width).uniform_(-bound, bound))
        self.state_weight = nn.Parameter(torch.empty(rows, hidden_width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(rows))

    def recurrent_weight(self) -> Tensor:
        """The matrix `U`. Called once per batch, so it may be an expensive function of the parameters."""
        return self.state_weight

    def set_bias(self, block: int, value: float) -> None:
        """Sets the starting bias of one block."""
        nn.init.constant_(self.bias[block * self.hidden_width : (block + 1) * self.hidden_width], value)


class Elman(Cell):
    """The simple recurrent network (Elman 1990): h = f(W x + b + U h)."""

    # U is stored ten times too large, so that it learns slowly: Adam's usual steps on it would erase the memory.
    weight_scale: ClassVar[float] = 0.1

    def __init__(self, input_width: int, hidden_width: int, *, activation: Activation = "tanh") -> None:
        super().__init__(input_width, hidden_width)
        self.activation = _activation(activation)
        with torch.no_grad():  # U starts near the identity (Le, Jaitly & Hinton 2015)
            self.state_weight.copy_(torch.eye(hidden_width) * 0.95 / self.weight_scale)
            self.bias.uniform_(-_UNGATED_BIAS / 2, _UNGATED_BIAS / 2)

    def recurrent_weight(self) -> Tensor:
        return self.state_weight * self.weight_scale

    def forward(self, from_input: Tensor, from_state: Tensor, hidden: Tensor) -> dict[str, Tensor]:
        return {"hidden": self.activation(from_input + from_state)}


class LSTM(Cell):
    """Long short-term memory (Hochreiter & Schmidhuber 1997), with its blocks in torch's order."""

    blocks = 4
    deep_gain = 4
    states = ("hidden", "cell")

    def __init__(self, input_width: int, hidden_width: int, *, forget_bias: float = KEEP_BIAS) -> None:
        super().__init__(input_width, hidden_width)
        self.set_bias(1, forget_bias)

    def forward(self, from_input: Tensor, from_state: Tensor, hidden: Tensor, cell: Tensor) -> dict[str, Tensor]:
        write, forget, candidate, output = (from_input + from_state).chunk(4, dim=1)
        return _memory_step(write.sigmoid(), forget.sigmoid(), candidate.tanh(), output.sigmoid(), cell)


class GRU(Cell):
    """The gated recurrent unit (Cho et al. 2014) in torch's form: the reset gate acts after the matrix."""

    blocks = 3
    deep_gain = 4

    def __init__(self, input_width: int, hidden_width: int, *, update_bias: float = KEEP_BIAS) -> None:
        super().__init__(input_width, hidden_width)
        self.candidate_bias = nn.Parameter(torch.zeros(hidden_width))
        self.set_bias(1, update_bias)

    def forward(self, from_input: Tensor, from_state: Tensor, hidden: Tensor) -> dict[str, Tensor]:
        input_reset, input_update, input_candidate = from_input.chunk(3, dim=1)
        state_reset, state_update, state_candidate = from_state.chunk(3, dim=1)
        reset = (input_reset + state_reset).sigmoid()
        update = (input_update + state_update).sigmoid()
        candidate = (input_candidate + reset * (state_candidate + self.candidate_bias)).tanh()
        hidden = candidate + update * (hidden - candidate)
        return {"hidden": hidden, "reset_gate": reset, "update_gate": update, "candidate": candidate}


class ONLSTM(Cell):
    """The ordered-neurons LSTM (Shen et al. 2019). `chunk` adjacent units share each master gate."""

    blocks = 4
    deep_gain = 4
    states = ("hidden", "cell")

    def __init__(self, input_width: int, hidden_width: int, *, chunk: int = 10, forget_bias: float = KEEP_BIAS) -> None:
        if chunk < 1 or hidden_width % chunk:
            raise InputError(f"ON-LSTM: the hidden width, {hidden_width}, is no multiple of the chunk, {chunk}")
        if hidden_width == chunk:  # the top level's master input gate is always shut
            raise InputError(f"ON-LSTM: a single chunk can store nothing; the hidden width must exceed {chunk}")
        self.chunk, self.levels = chunk, hidden_width // chunk
        super().__init__(input_width, hidden_width, extra_rows=2 * self.levels)
        self.set_bias(1, forget_bias)

    def forward(self, from_input: Tensor, from_state: Tensor, hidden: Tensor, cell: Tensor) -> dict[str, Tensor]:
        gates, masters = (from_input + from_state).split([4 * self.hidden_width, 2 * self.levels], dim=1)
        write, forget, candidate, output = gates.chunk(4, dim=1)
        master_forget, closed = map(self._cumax, masters.chunk(2, dim=1))
        master_input = 1 - closed
        overlap = master_forget * master_input
        write = write.sigmoid() * overlap + (master_input - overlap)
        forget = forget.sigmoid() * overlap + (master_forget - overlap)
        step = _memory_step(write, forget, candidate.tanh(), output.sigmoid(), cell)
        return step | {"master_forget_gate": master_forget, "master_input_gate": master_input}

    def _cumax(self, scores: Tensor) -> Tensor:
        """Cumulative softmax over levels, spread over each level's units: (batch, levels) to (batch, hidden)."""
        if self.chunk == 1:
            return scores.softmax(1).cumsum(1)
        units = torch.arange(self.hidden_width, device=scores.device)
        reaches = units[:: self.chunk, None] <= units  # (levels, hidden); one product both sums and spreads
        return scores.softmax(1) @ reaches.to(scores.dtype)


class SlackedDecay(Cell):
    """The Decay RNN without Dale's principle (SDRNN, Bhatt et al. 2020): h = f(a h + (1 - a)(W x + b + U h)).

    Args:
        decay: the starting value of `a`, one learned number per layer.
        bounded: keep `a` between 0 and 1 through a sigmoid. The authors' classifiers leave it free.
        activation: `f`. The authors' classifiers use "relu".
    """

    def __init__(
        self,
        input_width: int,
        hidden_width: int,
        *,
        decay: float = 0.8,
        bounded: bool = True,
        activation: Activation = "tanh",
    ) -> None:
        if bounded and not 0 < decay < 1:
            raise InputError(f"Decay RNN: a bounded decay must start between 0 and 1, not at {decay}")
        super().__init__(input_width, hidden_width)
        self.bounded, self.activation = bounded, _activation(activation)
        self.decay = nn.Parameter(torch.tensor(math.log(decay / (1 - decay)) if bounded else float(decay)))
        with torch.no_grad():
            self.input_weight.mul_(2)
            self.bias.uniform_(-_UNGATED_BIAS, _UNGATED_BIAS)
            self.initialize_recurrence()

    def initialize_recurrence(self) -> None:
        """With ones on the diagonal, each unit starts by making up for its own decay."""
        nn.init.eye_(self.state_weight)

    def forward(self, from_input: Tensor, from_state: Tensor, hidden: Tensor) -> dict[str, Tensor]:
        decay = self.decay.sigmoid() if self.bounded else self.decay
        return {"hidden": self.activation(decay * hidden + (1 - decay) * (from_input + from_state))}


class Decay(SlackedDecay):
    """The Decay RNN (Bhatt et al. 2020). Dale's principle: four units in five only excite, the rest only inhibit."""

    def initialize_recurrence(self) -> None:
        """Positive weights, since the ReLU passes no gradient to others; inhibition balances excitation."""
        self.state_weight.abs_().mul_(torch.where(self._excites(), 0.5, 2.0)).fill_diagonal_(1)

    def recurrent_weight(self) -> Tensor:
        return self.state_weight.relu() * torch.where(self._excites(), 1, -1)  # the sign is the sending unit's

    def _excites(self) -> Tensor:
        return 5 * torch.arange(self.hidden_width, device=self.bias.device) < 4 * self.hidden_width


class AblatedDecay(SlackedDecay):
    """The Decay RNN without its recurrent matrix (Ab-DRNN, Bhatt et al. 2020)."""

    def initialize_recurrence(self) -> None:
        del self.state_weight

    def recurrent_weight(self) -> Tensor:
        return self.bias.new_zeros(self.hidden_width, self.hidden_width)


CELLS: dict[str, type[Cell]] = {
    "lstm": LSTM,
    "gru": GRU,
    "onlstm": ONLSTM,
    "decay": Decay,
    "decay-slacked": SlackedDecay,
    "decay-ablated": AblatedDecay,
    "elman": Elman,
}


def _memory_step(write: Tensor, forget: Tensor, candidate: Tensor, output: Tensor, cell: Tensor) -> dict[str, Tensor]:
    cell = forget * cell + write * candidate
    gates = {"input_gate": write, "forget_gate": forget, "output_gate": output, "candidate": candidate}
    return {"hidden": output * cell.tanh(), "cell": cell, **gates}


def _activation(name: str) -> Callable[[Tensor], Tensor]:
    if name not in _ACTIVATIONS:
        raise InputError(f"unknown activation {name!r}; choose from {', '.join(_ACTIVATIONS)}")
    return _ACTIVATIONS[name]
