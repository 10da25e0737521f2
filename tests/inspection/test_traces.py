"""Traces and edits against the fast paths, torch's own layers and changed weights."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

import lightning_sva as sva
from lightning_sva.networks import CELLS, RecurrentNetwork, TransformerNetwork, TwoStackNetwork
from lightning_sva.scoring.inspection.questions import traced_model
from lightning_sva.scoring.inspection.samples import AgreementSuite
from lightning_sva.scoring.scorers.word_level import GrammaticalityScorer, WordMaskedScorer
from probes.units import Site, patch, set_to, shift, zero
from probes.units.protocols import units_of

SENTENCES = ["the man near the houses knows the king", "the boys see", "the girl near the car often helps"]
WRONG = ["the man near the houses know the king", "the boys sees", "the girl near the car often help"]
SMALL = {"embedding_width": 8, "hidden_width": 20, "layers": 2}
NETWORKS = {
    **{cell: lambda cell=cell: RecurrentNetwork(cell=cell, **SMALL) for cell in CELLS},
    "two-way": lambda: RecurrentNetwork(bidirectional=True, **SMALL),
    "two stacks": lambda: TwoStackNetwork(cell="gru", **SMALL),
    "transformer": lambda: TransformerNetwork(heads=2, **SMALL),
}


def ids_of(scorer, sentence):
    ids = torch.from_numpy(scorer.tokenizer([sentence]).ids.values)[None]
    return ids, torch.tensor([ids.shape[1]])


@pytest.mark.parametrize("name", NETWORKS)
def test_traced_outputs_are_those_of_the_fast_path(random_model, name):
    scorer = random_model(network=NETWORKS[name]())
    states = sva.trace(scorer, SENTENCES).states
    for row, sentence in enumerate(SENTENCES):
        layers = scorer.network(*ids_of(scorer, sentence))
        for layer in (1, 2):
            traced = torch.cat(
                [states[site][row] for site in (Site(layer), Site(layer, backward=True)) if site in states], 1
            )
            traced, beyond = traced.split([layers[0].shape[1], len(traced) - layers[0].shape[1]])
            traced = scorer.network.norm(traced) if (name, layer) == ("transformer", 2) else traced
            torch.testing.assert_close(traced, layers[layer][0], atol=1e-5, rtol=1e-5)
            assert beyond.isnan().all()


@pytest.mark.compiler
def test_a_compiled_network_is_traced_too(random_model):
    scorer = random_model(cell="gru", compiled=True)
    with torch.no_grad():
        fast = scorer.network(*ids_of(scorer, SENTENCES[0]))[1]
    assert any(scorer.network._scans.values())
    torch.testing.assert_close(sva.trace(scorer, SENTENCES[0]).states[Site(1)], fast)


@pytest.mark.parametrize("name", NETWORKS)
def test_null_interventions_change_nothing(random_model, name):
    scorer = random_model(network=NETWORKS[name]())
    before = sva.trace(scorer, SENTENCES, wrong=WRONG)
    sites = [site for layer in traced_model(scorer).layers.values() for site in layer]
    exact = [zero(site, units=[]) for site in sites] + [shift(site, torch.zeros(20)) for site in sites]
    exact += [patch(site, before.states[site], units=range(20)) for site in sites]
    exact += [patch(site, before.states[site][:, 2], units=[1, 2], steps=2) for site in sites]
    after = sva.trace(scorer, SENTENCES, wrong=WRONG, edits=exact)
    assert (after.margins == before.margins).all()
    torch.testing.assert_close(after.states, before.states, atol=0, rtol=0, equal_nan=True)
    rounded = [patch(site, before.states[site], directions=torch.randn(3, 20)) for site in sites]
    assert sva.trace(scorer, SENTENCES, wrong=WRONG, edits=rounded).margins == pytest.approx(before.margins, abs=1e-5)
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in scorer.network.modules())


def test_gates_and_an_edit_match_torchs_cell(random_model):
    scorer = random_model()
    (cell,), ids, oracle = scorer.network.forward_cells, ids_of(scorer, SENTENCES[0])[0], nn.LSTMCell(16, 16)
    weights = cell.input_weight, cell.state_weight, cell.bias, 0 * cell.bias
    oracle.load_state_dict(dict(zip(oracle.state_dict(), weights, strict=True)))
    edits = [set_to(Site(1, "cell"), [2.0, -1], units=[4, 9], steps=2), zero(Site(1), units=5, steps=[3, 5])]
    found = {site.name: values[0] for site, values in sva.trace(scorer, SENTENCES[0], edits=edits).states.items()}
    hidden = memory = torch.zeros(16)
    for step, word in enumerate(scorer.network.embedding(ids[0]).detach()):
        gates = (oracle.weight_ih @ word + oracle.weight_hh @ hidden + oracle.bias_ih).sigmoid().view(4, 16)
        hidden, memory = (each.detach() for each in oracle(word, (hidden, memory)))
        memory[[4, 9]] = torch.tensor([2.0, -1]) if step == 2 else memory[[4, 9]]
        hidden[5] *= step not in (3, 5)
        expected = {
            "hidden": hidden,
            "cell": memory,
            "input_gate": gates[0],
            "forget_gate": gates[1],
            "output_gate": gates[3],
        }
        torch.testing.assert_close({name: found[name][step] for name in expected}, expected)


def test_directions_get_their_values_and_the_rest_stays(random_model):
    scorer, directions, steps = random_model(), torch.randn(2, 16), [[1], [2], [4]]
    before = sva.trace(scorer, SENTENCES).states[Site(1)]
    after = sva.trace(scorer, SENTENCES, edits=set_to(Site(1), [1.0, -2], directions=directions, steps=steps)).states[
        Site(1)
    ]
    others = torch.linalg.svd(directions).Vh[2:]
    for row, (step,) in enumerate(steps):
        torch.testing.assert_close(after[row, :step], before[row, :step])
        torch.testing.assert_close(nn.functional.normalize(directions) @ after[row, step], torch.tensor([1.0, -2]))
        torch.testing.assert_close(others @ after[row, step], others @ before[row, step])


def test_a_backward_cell_is_edited_at_the_word_that_is_named(random_model):
    scorer, site = random_model(bidirectional=True), Site(1, backward=True)
    before, after = (
        sva.trace(scorer, SENTENCES, edits=each).states[site] for each in ([], set_to(site, 9, units=0, steps=2))
    )
    assert (after[:, 2, 0] == 9).all() and (after[:, 1] != before[:, 1]).all()
    torch.testing.assert_close(after[:, 3:], before[:, 3:], equal_nan=True)


def test_patching_every_state_at_the_subject_gives_the_other_sentence(random_model):
    scorer, good = random_model(layers=2), ["the man near the car knows", "the men near the car knows"]
    bad = [text.removesuffix("s") for text in good]
    both = sva.trace(scorer, good, wrong=bad)
    sites = [Site(layer, name) for layer in (1, 2) for name in ("hidden", "cell")]
    edits = [patch(site, both.states[site].flip(0), units=range(16), steps=2) for site in sites]
    assert sva.trace(scorer, good, wrong=bad, edits=edits).margins == pytest.approx(both.margins[::-1], abs=1e-6)
    assert abs(both.margins[0] - both.margins[1]) > 1e-4


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda: zero(Site(1, "forget_gate"), units=0), "can only be read; change hidden or cell"),
        (lambda: zero(Site(2), units=0), "its layers are 1"),
        (lambda: zero(Site(1), units=16), "units 0 to 15"),
        (lambda: zero(Site(1), units=-1), "units 0 to 15"),
        (lambda: zero(Site(1), units=[True, False]), "whole numbers"),
        (lambda: zero(Site(1), units=0, steps=5), "a step that a sentence lacks"),
        (lambda: zero(Site(1), units=0, steps=[[1], [2]]), "for 2 sentences, not 3"),
        (lambda: zero(Site(1), directions=torch.ones(5)), "the directions have 5"),
        (lambda: zero(Site(1), directions=torch.zeros(16)), "not zero"),
        (lambda: zero(Site(1)), "either units or directions"),
        (lambda: patch(Site(1), torch.zeros(3, 4, 16), units=0), "cover 4 of 9 steps"),
        (lambda: patch(Site(1), torch.full((3, 9, 16), torch.nan), units=0, steps=1), "missing"),
    ],
)
def test_an_edit_that_would_miss_is_refused(random_model, edit, cause):
    with pytest.raises(sva.InputError, match=cause):
        sva.trace(random_model(), SENTENCES, edits=edit())


@pytest.mark.parametrize(
    "model", ["LanguageModel", "GrammaticalityClassifier", "NumberPredictor", "VerbInflector", "masked"]
)
def test_margins_are_those_of_sva_eval(trained, random_model, lakretz, model):
    if model == "masked":
        own = random_model(bidirectional=True)
        own.network.build(len(own.vocabulary) + 1)
        scorer, suite = WordMaskedScorer(own.network, own.head, own.vocabulary), lakretz
    else:
        scorer = sva.load_scorer(trained(model))
        suite = sva.load_suite("lakretz", knows=scorer.knows)
    sample = AgreementSuite(suite, scorer, 200, 0).any_pairs()
    method = {"LanguageModel": "target", "masked": "masked"}.get(model)
    scored = sva.score(scorer, sample.items[["good", "bad"]].assign(target_pos="verb"), method=method)
    good, bad = scored["logp_good"], scored["logp_bad"]
    if isinstance(scorer, GrammaticalityScorer):
        good, bad = (each - np.log1p(-np.exp(each)) for each in (good, bad))
    assert traced_model(scorer).run(sample.questions).margins == pytest.approx((good - bad).to_numpy(), abs=1e-4)


@pytest.mark.parametrize("cell", [*CELLS, "classifier"])
def test_the_fast_sweep_equals_a_run_for_each_unit(random_model, lakretz, cell, monkeypatch):
    monkeypatch.setattr("lightning_sva.scoring.inspection.sweep._TREE_SIZE", 100)
    scorer = random_model(cell=cell.replace("classifier", "lstm"), **SMALL)
    if cell == "classifier":
        scorer = GrammaticalityScorer(scorer.network, nn.Linear(20, 1), scorer.vocabulary)
    model, questions = traced_model(scorer), AgreementSuite(lakretz, scorer, 60, 0).any_pairs().questions
    units = units_of(model, model.layers)[::7]
    expected = np.stack([model.run(questions, unit.removed()).margins for unit in units])
    assert model.sweep(questions, units) == pytest.approx(expected, abs=1e-5)
    assert np.abs(expected - model.run(questions).margins).max() > 1e-3


def test_ablation_equals_evaluation_with_the_unit_cut_off(random_model, lakretz):
    scorer = random_model(layers=2)
    model, sample = traced_model(scorer), AgreementSuite(lakretz, scorer, 100, 0).any_pairs()
    cut = copy.deepcopy(scorer)
    with torch.no_grad():
        cut.network.forward_cells[0].state_weight[:, 5] = cut.network.forward_cells[1].input_weight[:, 5] = 0
    scored = sva.score(cut, sample.items[["good", "bad"]], method="target")
    (swept,) = model.sweep(sample.questions, units_of(model, ["1"])[5:6])
    assert swept == pytest.approx((scored["logp_good"] - scored["logp_bad"]).to_numpy(), abs=1e-5)


@pytest.mark.gpu
@pytest.mark.parametrize("cell", ["lstm", "onlstm"])
def test_a_gpu_gives_the_cpus_findings(random_model, cell, tmp_path):
    scorer = random_model(cell=cell, **SMALL)
    on_cpu = sva.inspect(scorer, size=400, out=tmp_path / "cpu")
    scorer.network.cuda(), scorer.head.cuda()
    on_gpu = sva.inspect(scorer, size=400, out=tmp_path / "gpu")
    assert on_gpu["value"].to_numpy() == pytest.approx(on_cpu["value"].to_numpy(), abs=0.1)
