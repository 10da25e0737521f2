"""Each cell against an oracle that shares no code with it."""

import math

import pytest
import torch
from torch import nn

from datamodules.errors import InputError
from lightning_sva.networks import CELLS
from lightning_sva.networks.fused import fused_scan
from lightning_sva.networks.kernels import compile_step
from lightning_sva.networks.scan import CompiledScan, plain_scan

SCANS = {
    "plain": plain_scan,
    "fused": fused_scan,
    "compiled": lambda cell, inputs: CompiledScan(cell, compile_step(cell))(inputs),
}


def randomized(name, *widths, **options):
    cell = CELLS[name](*widths, **options)
    for parameter in cell.parameters():
        nn.init.uniform_(parameter, -0.5, 0.5)
    return cell


@pytest.mark.parametrize("scan", ["plain", "fused", pytest.param("compiled", marks=pytest.mark.compiler)])
@pytest.mark.parametrize(("name", "layer"), [("lstm", nn.LSTM), ("gru", nn.GRU)])
def test_outputs_and_gradients_equal_torchs(name, layer, scan):
    theirs, ours = layer(7, 20), CELLS[name](7, 20)
    n_shared = 80 if name == "lstm" else 40  # the GRU's last state bias sits inside the reset gate
    with torch.no_grad():
        ours.input_weight.copy_(theirs.weight_ih_l0)
        ours.state_weight.copy_(theirs.weight_hh_l0)
        ours.bias.copy_(theirs.bias_ih_l0)
        ours.bias[:n_shared] += theirs.bias_hh_l0[:n_shared]
        if name == "gru":
            ours.candidate_bias.copy_(theirs.bias_hh_l0[40:])
    inputs, weights = torch.randn(9, 3, 7, requires_grad=True), torch.randn(9, 3, 20)
    expected, found = theirs(inputs)[0], SCANS[scan](ours, inputs)
    wanted = list(torch.autograd.grad(expected, [inputs, *theirs.parameters()], weights))
    state_bias = wanted.pop()
    wanted += [state_bias[40:]] * (name == "gru")
    gradients = torch.autograd.grad(found, [inputs, *ours.parameters()], weights)
    torch.testing.assert_close([found, *gradients], [expected, *wanted], atol=1e-5, rtol=0)


def test_elman_equals_torchs_rnn():
    ours, theirs = randomized("elman", 4, 6), nn.RNN(4, 6)
    weights = ours.input_weight, ours.recurrent_weight(), ours.bias, torch.zeros(6)
    theirs.load_state_dict(dict(zip(theirs.state_dict(), weights, strict=True)))
    inputs = torch.randn(8, 2, 4)
    torch.testing.assert_close(plain_scan(ours, inputs), theirs(inputs)[0], atol=1e-5, rtol=0)


def dot(row, vector):
    return sum(a * b for a, b in zip(row, vector, strict=True))


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def cumax(scores):
    return [sum(map(math.exp, scores[: k + 1])) / sum(map(math.exp, scores)) for k in range(len(scores))]


@pytest.mark.parametrize("chunk", [1, 2, 3])
def test_onlstm_follows_shens_equations_unit_by_unit(chunk):
    cell, inputs = randomized("onlstm", 4, 6, chunk=chunk).double(), torch.randn(5, 1, 4).double()
    w, u, b = (each.tolist() for each in (cell.input_weight, cell.state_weight, cell.bias))
    h, c, levels, expected = [0.0] * 6, [0.0] * 6, 6 // chunk, []
    for x in inputs[:, 0].tolist():
        z = [dot(w[row], x) + dot(u[row], h) + b[row] for row in range(len(b))]
        forgets, inputs_ = cumax(z[24 : 24 + levels]), [1 - each for each in cumax(z[24 + levels :])]
        h = []
        for j in range(6):
            mf, mi = forgets[j // chunk], inputs_[j // chunk]
            omega = mf * mi
            i, f = sigmoid(z[j]) * omega + (mi - omega), sigmoid(z[6 + j]) * omega + (mf - omega)
            c[j] = f * c[j] + i * math.tanh(z[12 + j])
            h.append(sigmoid(z[18 + j]) * math.tanh(c[j]))
        expected.append(h)
    torch.testing.assert_close(plain_scan(cell, inputs)[:, 0], torch.tensor(expected, dtype=torch.float64))


@pytest.mark.parametrize("options", [{}, {"activation": "relu", "bounded": False}])
@pytest.mark.parametrize("name", ["decay", "decay-slacked", "decay-ablated"])
def test_decay_cells_follow_their_equations_unit_by_unit(name, options):
    cell, inputs = randomized(name, 4, 10, **options).double(), torch.randn(5, 1, 4).double()
    u = [[0.0] * 10] * 10 if name == "decay-ablated" else cell.state_weight.tolist()
    if name == "decay":
        u = [[max(weight, 0) * (1 if sender < 8 else -1) for sender, weight in enumerate(row)] for row in u]
    alpha = cell.decay.item() if options else sigmoid(cell.decay.item())
    f = (lambda x: max(x, 0)) if options else math.tanh
    w, b, h, expected = cell.input_weight.tolist(), cell.bias.tolist(), [0.0] * 10, []
    for x in inputs[:, 0].tolist():
        h = [f(alpha * h[j] + (1 - alpha) * (dot(u[j], h) + dot(w[j], x) + b[j])) for j in range(10)]
        expected.append(h)
    torch.testing.assert_close(plain_scan(cell, inputs)[:, 0], torch.tensor(expected, dtype=torch.float64))


def test_decay_starts_at_point_eight_either_way():
    assert CELLS["decay"](2, 5).decay.sigmoid().item() == pytest.approx(0.8)
    assert CELLS["decay"](2, 5, bounded=False).decay.item() == pytest.approx(0.8)


@pytest.mark.parametrize("name", CELLS)
def test_gradcheck(name):
    cell = randomized(name, 2, 6, **({"chunk": 2} if name == "onlstm" else {})).double()
    inputs = torch.randn(3, 2, 2, dtype=torch.float64, requires_grad=True)
    # gradcheck perturbs its arguments in place, so the cell sees the changes to its parameters.
    assert torch.autograd.gradcheck(lambda x, *_: plain_scan(cell, x), (inputs, *cell.parameters()))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("onlstm", {"chunk": 4}, "no multiple"),
        ("onlstm", {}, "single chunk"),
        ("decay", {"decay": 1}, "between"),
        ("elman", {"activation": "x"}, "x"),
    ],
)
def test_bad_options_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        CELLS[name](3, 10, **options)
