"""The tools find what was wired in, and nothing in a random network."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import lightning_sva as sva
from datamodules.sequences import Sequences
from lightning_sva.networks import RecurrentNetwork
from lightning_sva.runs.folders import read_table
from lightning_sva.scoring.inspection.questions import traced_model
from lightning_sva.scoring.inspection.samples import AgreementSuite
from lightning_sva.studies.memorization.measuring import traced_recaller
from probes.units.ablation import rank_units, sweep
from probes.units.counting import find_counters, recalled_without, recalled_without_random
from probes.units.protocols import Questions, units_of

NUMBER, COUNTER, TILT = 7, 3, 11


def sequences(count, length, low, high, seed):
    ids = np.random.default_rng(seed).integers(low, high, (count, length))
    middle = ids[:, length // 2]
    return Questions(
        Sequences.of_lengths(ids.ravel(), np.full(count, length)), np.full(count, length - 1), middle, middle
    )


def hard(results, analysis, metric):
    return results.query("analysis == @analysis and metric == @metric and attractors == '1'")


@pytest.fixture(scope="module")
def inspected(wired, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wired") / "out"
    return sva.inspect(wired, size=2400, out=folder), folder


def test_the_sweep_finds_the_number_unit_and_neither_decoy(inspected):
    units = pd.read_csv(inspected[1] / "units.csv")
    assert units.dropna(subset="carries")[["layer", "unit", "carries"]].to_numpy().tolist() == [[1, NUMBER, "both"]]
    assert units.set_index("unit").loc[TILT, "loss_plural"] == 1  # it matters, but not by carrying number
    assert read_table(inspected[1] / "traces.csv")["unit"][0] == str(NUMBER)


def test_probes_and_interventions_find_the_number(inspected):
    results = inspected[0]
    assert hard(results, "probes", "accuracy").query("state == 'cell'")["value"].min() > 0.95
    after = {"steering-right": 1, "steering-wrong": 0, "swap": 0, "erasure": 0.5}
    for analysis, expected in after.items():
        assert hard(results, analysis, "accuracy_intact")["value"].item() == 1
        assert hard(results, analysis, "accuracy")["value"].item() == pytest.approx(expected, abs=0.2)
        assert hard(results, analysis, "accuracy_random")["value"].item() > 0.85


def test_the_report_is_rebuilt_from_the_tables(inspected):
    page = (inspected[1] / "report.html").read_text()
    assert f"to the other: 1:{NUMBER}." in page
    (inspected[1] / "report.html").unlink()
    sva.rebuild_report(inspected[1])
    assert (inspected[1] / "report.html").read_text() == page


@pytest.mark.parametrize("seed", range(2))
def test_a_random_network_has_no_number(random_model, seed, tmp_path):
    results = sva.inspect(random_model(seed), analyses="ablation,probes,swap", size=4000, out=tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "units.csv")["carries"].isna().all()
    probes = results.query("analysis == 'probes' and metric == 'accuracy' and attractors == 'all'")
    assert probes["value"].mean() == pytest.approx(0.5, abs=0.1)
    assert abs(hard(results, "swap", "log_odds_change")["value"].item()) < 0.05


def test_the_regression_finds_the_counter_alone(wired, random_model, vocabulary):
    fitted, held_out = (sequences(200, 40, 4, len(vocabulary), seed) for seed in (0, 1))
    found = find_counters(traced_model(wired), fitted, held_out, steps=21)
    assert [unit.number for unit in found.counters] == [COUNTER]
    assert found.r2[0] == pytest.approx(1, abs=1e-4) and found.r2_together > 0.999
    for seed in range(5):
        assert not find_counters(traced_model(random_model(seed)), fitted, held_out, steps=21).counters


@torch.no_grad()
def test_recall_is_lost_without_the_counter_but_not_without_random_units():
    """Each unit but COUNTER copies the input until the counter passes the middle."""
    width, length, rate = 40, 20, 0.02
    network = RecurrentNetwork(embedding_width=width, hidden_width=width).eval()
    network.build(30)
    network.embedding.weight.normal_().sign_()[:, COUNTER] = 0
    (cell,), head = network.forward_cells, nn.Linear(width, 30)
    head.weight.copy_(network.embedding.weight), head.bias.zero_()
    inputs, states, bias = (
        each.zero_().unflatten(0, (4, width)) for each in (cell.input_weight, cell.state_weight, cell.bias)
    )
    edge = np.tanh(rate * (length // 2 + 0.5))
    inputs[2].copy_(3 * torch.eye(width))
    states[0, :, COUNTER], states[1, :, COUNTER], bias[0], bias[1], bias[3] = -2000, 2000, 2000 * edge, -2000 * edge, 20
    states[:, COUNTER], bias[:, COUNTER] = 0, torch.tensor([20, 20, np.arctanh(rate), 20])
    model, fitted, tests = traced_recaller(network, head), *(sequences(400, length, 0, 30, seed) for seed in (0, 1))
    found = find_counters(model, fitted, tests, length // 2 + 1)
    assert [unit.number for unit in found.counters] == [COUNTER] and abs(found.r2[1:]).max() < 0.02
    assert recalled_without(model, tests, []).all()
    assert recalled_without(model, tests, found.counters).mean() < 0.1
    assert np.concatenate(recalled_without_random(model, tests, found.units[1:], 1, 10)).all()


def test_a_handful_of_pairs_makes_no_number_unit(random_model, lakretz):
    for seed in range(5):
        scorer = random_model(seed, hidden_width=50)
        model, sample = traced_model(scorer), AgreementSuite(lakretz, scorer, 30, seed).any_pairs()
        units, groups = units_of(model, ["1"]), (sample.items["construction"] + sample.items["attractors"]).to_numpy()
        margins = sweep(model, sample.questions, units), model.run(sample.questions).margins
        assert (rank_units(units, *margins, sample.plural, groups)["carries"] == "").all()
