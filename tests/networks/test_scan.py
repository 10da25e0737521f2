"""The fast ways to run a cell give what the plain loop gives."""

import copy
import os
import subprocess
import sys

import pytest
import torch
from torch import nn

from lightning_sva.networks import CELLS, Cell, RecurrentNetwork
from lightning_sva.networks.kernels import compile_step
from lightning_sva.networks.products import accumulating_product, product, summed_outer
from lightning_sva.networks.scan import CompiledScan, plain_scan

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


class WithOwnLayer(Cell):
    """Has a layer and a buffer of its own, and treats its two projections differently."""

    def __init__(self, input_width, hidden_width):
        super().__init__(input_width, hidden_width)
        self.mix = nn.Linear(hidden_width, hidden_width)
        self.register_buffer("gain", torch.linspace(0.5, 1.5, hidden_width))

    def forward(self, from_input, from_state, hidden):
        gate = (from_input + 2 * from_state).sigmoid()
        return {"hidden": self.mix(gate * hidden + from_input).tanh() * self.gain}


class Noisy(Cell):
    def forward(self, from_input, from_state, hidden):
        return {"hidden": (from_input + from_state + torch.rand_like(hidden)).tanh()}


class CountsTheBatch(Cell):
    def forward(self, from_input, from_state, hidden):
        return {"hidden": (from_input + from_state).tanh() / len(hidden)}


def outputs_and_gradients(run, parameters, inputs):
    outputs = run(inputs)
    weights = torch.linspace(-1, 1, outputs.numel(), device=inputs.device).view_as(outputs)
    return [outputs, *torch.autograd.grad(outputs, [inputs, *parameters], weights)]


@pytest.mark.compiler
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", [*CELLS.values(), WithOwnLayer])
def test_compiled_scan_equals_the_plain_loop(kind, device):
    cell = kind(7, 20).to(device)
    scan = CompiledScan(cell, compile_step(cell))
    # The repeated shape replays a CUDA graph; the last is large enough for oneDNN.
    for shape in [(1, 1), (6, 3), (6, 3), (4, 2000)]:
        inputs = torch.randn(*shape, 7, device=device, requires_grad=True)
        found = outputs_and_gradients(scan, cell.parameters(), inputs)
        expected = outputs_and_gradients(lambda x: plain_scan(cell, x), cell.parameters(), inputs)
        for ours, theirs in zip(found, expected, strict=True):
            torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-4 * (1 + theirs.abs().max().item()))
        with torch.no_grad():
            for parameter in cell.parameters():  # kernels must not have kept the old values
                parameter.mul_(0.9)


@pytest.mark.compiler
def test_projecting_each_distinct_word_once_changes_no_gradient():
    words, lengths, found = torch.randint(9, (5, 8)), torch.full((5,), 8), []
    for compiled in (False, True):
        torch.manual_seed(0)
        network = RecurrentNetwork(cell="gru", embedding_width=7, hidden_width=20, compiled=compiled)
        network.build(9)
        found.append(torch.autograd.grad(network(words, lengths)[-1].square().sum(), list(network.parameters())))
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-5)


@pytest.mark.compiler
def test_kernels_are_shared_between_like_cells_only():
    first, second, other = (CELLS["elman"](4, 6, activation=name) for name in ("tanh", "tanh", "relu"))
    assert compile_step(first) is compile_step(second) is not compile_step(other)


@pytest.mark.compiler
def test_a_second_backward_pass_is_refused_rather_than_wrong():
    cell = CELLS["decay"](7, 20)
    total = CompiledScan(cell, compile_step(cell))(torch.randn(3, 2, 7)).sum()
    total.backward(retain_graph=True)
    with pytest.raises(RuntimeError, match="inplace"):
        total.backward()


@pytest.mark.parametrize("kind", [Noisy, CountsTheBatch])
def test_a_step_that_cannot_be_compiled_rightly_is_left_alone(kind):
    with pytest.warns(UserWarning, match="runs uncompiled"):
        assert compile_step(kind(7, 20)) is None


def test_compiling_draws_no_random_numbers_and_leaves_the_network_copyable():
    network = RecurrentNetwork(cell="decay", embedding_width=7, hidden_width=20, compiled=True)
    network.build(5)
    before, words = torch.get_rng_state(), torch.ones(2, 3, dtype=torch.long)
    top = network(words, torch.tensor([3, 3]))[-1]
    assert torch.equal(torch.get_rng_state(), before)
    assert torch.equal(copy.deepcopy(network)(words, torch.tensor([3, 3]))[-1], top)


def test_everything_works_without_a_compiler(tmp_path):
    script = """
import torch
from lightning_sva.networks import RecurrentNetwork
tops = []
for compiled in (True, False):
    torch.manual_seed(0)
    network = RecurrentNetwork(cell="onlstm", compiled=compiled)
    network.build(5)
    tops.append(network(torch.ones(2, 3, dtype=torch.long), torch.tensor([3, 3]))[-1])
    tops[-1].sum().backward()
assert torch.equal(*tops)
"""
    environment = os.environ | {"CXX": str(tmp_path / "missing"), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "runs uncompiled" in done.stderr


@pytest.mark.parametrize("shape", [(3, 4, 5), (300, 200, 100), (300, 100, 200)])
def test_products_equal_matmul_for_any_strides(shape):
    rows, inner, out = shape
    x, weight, bias = torch.randn(rows, inner), torch.randn(out, inner), torch.randn(out)
    expected, close = (x.double() @ weight.double().T).float(), {"atol": 1e-3, "rtol": 0}
    for laid_out in (weight, weight.T.contiguous().T, weight.repeat(1, 2)[:, :inner]):
        torch.testing.assert_close(product(x, laid_out, bias), expected + bias, **close)
        torch.testing.assert_close(
            accumulating_product(laid_out, rows)(torch.ones(rows, out), x), expected + 1, **close
        )
    torch.testing.assert_close(summed_outer(x.T.contiguous(), weight.T.contiguous()), expected, **close)
