import copy

import pytest
import torch
from torch import nn

from lightning_sva.networks import TransformerNetwork, products
from lightning_sva.networks.attention import _rotated


def built(**options):
    network = TransformerNetwork(hidden_width=16, heads=2, **options)
    network.build(30)
    return network.eval()


@pytest.mark.parametrize("bidirectional", [False, True])
def test_without_positions_a_block_is_torchs_own(bidirectional):
    block = built().blocks[0]
    theirs = nn.TransformerEncoderLayer(16, 2, 64, dropout=0, batch_first=True, norm_first=True)
    theirs.self_attn.in_proj_weight, theirs.self_attn.in_proj_bias = block.queries_keys_values.parameters()
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = block.mix, block.expand, block.contract
    states, real = torch.randn(3, 5, 16), torch.arange(5) < torch.tensor([5, 2, 4])[:, None]
    mask = {"src_key_padding_mask": ~real} if bidirectional else {"src_mask": torch.ones(5, 5).triu(1).bool()}
    found = block(states, torch.ones(5, 4, dtype=torch.complex64), real[:, None, None] if bidirectional else None)
    torch.testing.assert_close(found[real], theirs(states, **mask)[real])


def test_attention_scores_depend_on_the_distance_alone():
    turns = torch.polar(torch.ones(6, 4), torch.arange(6.0)[:, None] * torch.rand(4))
    queries, keys = (_rotated(torch.randn(8).repeat(1, 1, 6, 1), turns)[0, 0] for _ in range(2))
    scores = queries @ keys.T
    torch.testing.assert_close(scores[1:, 1:], scores[:-1, :-1])
    assert scores[0].std() > 0.1


@pytest.mark.parametrize("bidirectional", [False, True])
def test_padding_changes_nothing_and_only_a_bidirectional_one_sees_ahead(bidirectional):
    network, words = built(bidirectional=bidirectional, embedding_width=6), torch.randint(30, (2, 7))
    layers = network(words, torch.tensor([7, 4]))
    assert [layer.shape[2] for layer in layers] == [6, 16, 16]
    torch.testing.assert_close([layer[1:, :4] for layer in layers], network(words[1:, :4], torch.tensor([4])))
    assert torch.allclose(layers[-1][:1, :4], network(words[:1, :4], torch.tensor([4]))[-1], atol=1e-5) != bidirectional


def test_the_fast_linear_layer_has_torchs_gradients():
    layer, x = products.Linear(128, 200), torch.randn(7, 31, 128, requires_grad=True)
    outputs, weights = (layer(x), nn.functional.linear(x, *layer.parameters())), torch.randn(7, 31, 200)
    torch.testing.assert_close(*outputs)
    gradients = (torch.autograd.grad(each, [x, *layer.parameters()], weights) for each in outputs)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.gpu
@pytest.mark.parametrize("bidirectional", [False, True])
def test_a_gpu_gives_the_cpus_vectors(bidirectional):
    network, given = built(bidirectional=bidirectional), (torch.randint(30, (2, 7)), torch.tensor([7, 4]))
    found = copy.deepcopy(network).cuda()(*(each.cuda() for each in given))
    torch.testing.assert_close([layer.cpu() for layer in found], network(*given), atol=1e-4, rtol=1e-4)
