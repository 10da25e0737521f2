"""Each search against brute force."""

import itertools

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from datamodules.vocabulary import END, START, UNKNOWN
from lightning_sva.networks import RecurrentNetwork
from lightning_sva.networks.decoder import Decoder
from lightning_sva.networks.search import beam_search
from lightning_sva.objectives.spans import argument_spans, best_tags
from lightning_sva.objectives.trees import best_tree


def best_outputs(*arguments):
    return [found[0][0] for found in beam_search(*arguments)]


def is_tree(heads):
    return heads.count(0) == 1 and nx.is_arborescence(nx.DiGraph((head, word) for word, head in enumerate(heads, 1)))


TREES = {n: np.array([h for h in itertools.product(range(n + 1), repeat=n) if is_tree(h)]) for n in range(1, 6)}


@given(st.integers(1, 5), st.integers(0, 10**6), st.booleans())
def test_the_best_tree_is_the_best_of_all_trees(n, seed, with_ties):
    scores = np.random.default_rng(seed).normal(size=(n + 1, n + 1)).round(0 if with_ties else 9)
    found, words = best_tree(scores), np.arange(1, n + 1)
    assert is_tree(found.tolist())
    assert scores[words, found].sum() == pytest.approx(scores[words, TREES[n]].sum(1).max())


def test_a_long_sentence_with_many_cycles_gets_a_tree():
    assert is_tree(best_tree(np.random.default_rng(0).normal(size=(301, 301))).tolist())


@given(st.integers(0, 10**6))
def test_the_best_tags_are_the_best_well_formed_ones(seed):
    names, lengths = ["B-A", "B-B", "I-A", "I-B", "O"], [4, 1, 3]
    scores = torch.randn(3, 4, 5, generator=torch.Generator().manual_seed(seed))
    for row, length, found in zip(
        scores.tolist(), lengths, best_tags(scores, torch.tensor(lengths), names), strict=True
    ):
        allowed = [
            tags
            for tags in itertools.product(range(5), repeat=length)
            if all(names[b][0] != "I" or names[a][2:] == names[b][2:] for a, b in itertools.pairwise([4, *tags]))
        ]
        assert tuple(found[:length].tolist()) == max(
            allowed, key=lambda tags: sum(map(list.__getitem__, row, tags, strict=False))
        )


def test_spans_leave_out_the_predicate():
    tags = ["B-ARG0", "I-ARG0", "B-V", "I-V", "O", "B-ARG1", "B-ARG1", "I-ARG1"]
    assert argument_spans(tags) == {("ARG0", 0, 1), ("ARG1", 5, 5), ("ARG1", 6, 7)}


def decoder_and_memory(cell, attention):
    decoder = Decoder(RecurrentNetwork(cell=cell, embedding_width=20, hidden_width=20, layers=2), 6, 6, attention)
    torch.nn.init.normal_(decoder.head.weight, std=1.5)
    torch.nn.init.normal_(decoder.network.embedding.weight)
    return decoder.eval(), decoder.remember([3 * torch.randn(8, 5, 6)], 3 * torch.randn(8, 6), torch.arange(8) % 5 + 1)


def forced(decoder, memory, row, words):
    """The log probabilities after each prefix, by the path that training takes."""
    ids = torch.tensor([[START, *words]])
    return decoder.head(decoder(memory.take(torch.tensor([row])), ids, torch.tensor([ids.shape[1]])))[0].log_softmax(1)


@pytest.mark.parametrize(("cell", "attention", "penalty"), [("lstm", True, 1), ("gru", False, 0), ("onlstm", True, 2)])
@torch.no_grad()
def test_a_wide_beam_is_exhaustive(cell, attention, penalty):
    (decoder, memory), limits = decoder_and_memory(cell, attention), [3, 2, 3, 1, 3, 3, 0, 3]

    def score(row, words):
        total = forced(decoder, memory, row, words)[range(len(words) + 1), [*words, END]].sum()
        return total / (len(words) + 1) ** penalty

    for row, found in enumerate(best_outputs(decoder, memory, torch.tensor(limits), 64, penalty)):
        outputs = [list(w) for n in range(limits[row] + 1) for w in itertools.product([UNKNOWN, 4, 5], repeat=n)]
        assert found == max(outputs, key=lambda words: score(row, words))


@torch.no_grad()
def test_a_beam_of_one_is_greedy_and_a_batch_changes_nothing():
    (decoder, memory), limits, allowed = decoder_and_memory("lstm", True), torch.full((8,), 6), [UNKNOWN, END, 4, 5]
    for row, found in enumerate(best_outputs(decoder, memory, limits, 1, 1)):
        best = [allowed[index] for index in forced(decoder, memory, row, found)[:, allowed].argmax(1)]
        assert best[:6] == [*found, END][:6]
    alone = [best_outputs(decoder, memory.take(torch.tensor([row])), limits[:1], 3, 1)[0] for row in range(8)]
    assert best_outputs(decoder, memory, limits, 3, 1) == alone and len({*map(tuple, alone)}) > 1
