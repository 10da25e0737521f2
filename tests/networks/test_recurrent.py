"""What every stack of cells must satisfy."""

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from datamodules.errors import InputError
from lightning_sva.networks import CELLS, RecurrentNetwork

LENGTHS = torch.tensor([3, 7, 1, 5])


def built(**options):
    network = RecurrentNetwork(embedding_width=6, hidden_width=20, layers=2, **options)
    network.build(30)
    nn.init.normal_(network.embedding.weight)
    return network.eval()


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize("cell", CELLS)
def test_no_output_depends_on_padding_or_batch(cell, bidirectional):
    network, words = built(cell=cell, bidirectional=bidirectional), torch.randint(30, (4, 9))  # padding is noise
    together = network(words, LENGTHS)
    summaries = network.summarize(together[-1], LENGTHS)
    for row, length in enumerate(LENGTHS):
        alone = network(words[row : row + 1, :length], length[None])
        torch.testing.assert_close([layer[row, :length] for layer in together], [layer[0] for layer in alone])
        torch.testing.assert_close(summaries[row], network.summarize(alone[-1], length[None])[0])


def test_a_deep_two_directional_stack_equals_torchs():
    network, theirs = built(bidirectional=True), nn.LSTM(6, 20, 2, bidirectional=True, batch_first=True)
    cells = [cell for pair in zip(network.forward_cells, network.backward_cells, strict=True) for cell in pair]
    weights = [each for cell in cells for each in (cell.input_weight, cell.state_weight, cell.bias, torch.zeros(80))]
    theirs.load_state_dict(dict(zip(theirs.state_dict(), weights, strict=True)))
    words = torch.randint(30, (4, 7))
    packed, (final, _) = theirs(pack_padded_sequence(network.embedding(words), LENGTHS, True, enforce_sorted=False))
    top, real = network(words, LENGTHS)[-1], torch.arange(7) < LENGTHS[:, None]
    torch.testing.assert_close(top[real], pad_packed_sequence(packed, True)[0][real], atol=1e-5, rtol=0)
    torch.testing.assert_close(network.summarize(top, LENGTHS), torch.cat([final[2], final[3]], 1), atol=1e-5, rtol=0)


@pytest.mark.parametrize("option", ["dropout", "outer_dropout"])
def test_dropout_acts_in_training_alone(option):
    network, words = built(**{"dropout": 0, option: 0.5}), torch.randint(30, (4, 7))
    assert torch.equal(network(words, LENGTHS)[-1], network(words, LENGTHS)[-1])
    network.train()
    assert not torch.equal(network(words, LENGTHS)[-1], network(words, LENGTHS)[-1])


@pytest.mark.gpu
@pytest.mark.parametrize("cell", ["lstm", "gru", "onlstm", "decay"])
def test_a_gpu_gives_the_cpus_outputs_and_gradients(cell, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    network, words, found = built(cell=cell, compiled=True, dropout=0).train(), torch.randint(30, (4, 7)), []
    for device in ("cpu", "cuda"):
        top = network.to(device)(words.to(device), LENGTHS.to(device))[-1]
        found.append([each.cpu() for each in (top, *torch.autograd.grad(top.sum(), list(network.parameters())))])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cell": "lsmt"}, "unknown cell 'lsmt'; choose from lstm"),
        ({"cell": "no_such_module.Cell"}, "cannot load"),
        ({"cell": "torch.nn.Linear"}, "no subclass"),
        ({"cell_options": {"chunk": 2}}, "cell_options of lstm.*chunk"),
        ({"layers": 0}, "layers must be at least 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        RecurrentNetwork(**options)
