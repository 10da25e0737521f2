"""Networks that are wired by hand, so that the truth about their units is known."""

import math

import pytest
import torch
from torch import nn

import lightning_sva as sva
from datamodules.suites.template_files import SHIPPED, read_templates
from datamodules.vocabulary import SPECIALS, Vocabulary
from lightning_sva.networks import RecurrentNetwork
from lightning_sva.scoring.scorers.word_level import WordLanguageModelScorer

WIDTH, NUMBER, COUNTER, TILT, UNUSED = 16, 7, 3, 11, 12
INPUT, FORGET, CANDIDATE, OUTPUT = (block * WIDTH for block in range(4))


@pytest.fixture(scope="session")
def lakretz():
    return sva.load_suite("lakretz")


@pytest.fixture(scope="session")
def vocabulary(lakretz):
    texts = [*lakretz.items["good"], *lakretz.items["bad"]]
    return Vocabulary((*SPECIALS, ".", *sorted({word for text in texts for word in text[:-1].lower().split()})))


@pytest.fixture(scope="session")
def random_model(vocabulary):
    def make(seed=0, network=None, **options):
        torch.manual_seed(seed)
        network = network or RecurrentNetwork(**{"embedding_width": WIDTH, "hidden_width": WIDTH} | options)
        network.build(len(vocabulary))
        nn.init.normal_(network.embedding.weight)
        return WordLanguageModelScorer(network.eval(), nn.Linear(network.output_width, len(vocabulary)), vocabulary)

    return make


@pytest.fixture(scope="session")
def wired(random_model, vocabulary):
    """A random LSTM language model but for four units. NUMBER stores the subject's number and decides the verb, and
    COUNTER counts. Two are decoys: TILT is constant and favours plurals, and UNUSED holds number that nothing reads.
    """
    scorer, words = random_model(), read_templates(SHIPPED["lakretz"]).words
    (cell,), embedding, head = scorer.network.forward_cells, scorer.network.embedding.weight, scorer.head
    with torch.no_grad():
        embedding[:, :2], cell.input_weight[:, :2] = 0, 0
        head.weight.mul_(0.2), head.bias.zero_()
        for unit in (NUMBER, COUNTER, TILT, UNUSED):
            rows = [block + unit for block in (INPUT, FORGET, CANDIDATE, OUTPUT)]
            cell.input_weight[rows], cell.state_weight[rows], cell.state_weight[:, unit], head.weight[:, unit] = (
                0,
                0,
                0,
                0,
            )
            cell.bias[rows] = torch.tensor([20.0, 20, 0, 20])
        for unit in (NUMBER, UNUSED):
            cell.bias[INPUT + unit], cell.input_weight[INPUT + unit, 1], cell.input_weight[CANDIDATE + unit, 0] = (
                -20,
                40,
                5,
            )
        cell.bias[CANDIDATE + COUNTER], cell.bias[CANDIDATE + TILT] = 0.05, 20
        cell.bias[FORGET + TILT], level = -20, math.tanh(1)
        for column, sign in enumerate((-1, 1)):
            nouns, verbs = (
                vocabulary.word_ids([entry[column] for entry in words[kind]]) for kind in ("person", "verb")
            )
            embedding[nouns, 0], embedding[nouns, 1] = sign, 1
            head.weight[verbs, NUMBER], head.weight[verbs, TILT], head.bias[verbs] = (
                2.0 * sign,
                4.0 * sign,
                -4.0 * sign * level,
            )
    return scorer
