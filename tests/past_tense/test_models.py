"""The three models of the past tense, and their study."""

import itertools

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit

import lightning_sva as sva
from datamodules import VerbDataModule
from datamodules.verbs.alphabets import PHONEMES
from datamodules.verbs.wugs import read_wugs, wug_file
from datamodules.vocabulary import END, SPECIALS, START
from lightning_sva.cli.main import main
from lightning_sva.networks.past_tense.features import PhonemeFeatures
from lightning_sva.networks.past_tense.perceptron import perceptron_pass
from lightning_sva.networks.past_tense.slots import last_rhyme, slotted, template
from lightning_sva.networks.past_tense.wickel import UNITS, Wickelcode, response_strengths, wickelphones
from lightning_sva.runs.assembly import Assembly
from lightning_sva.studies.past_tense.measuring import wug_correlations
from lightning_sva.studies.recipes import load_recipe

WORDS = [*SPECIALS, *PHONEMES]
QUIET = {"trainer.enable_progress_bar": False, "trainer.accelerator": "cpu"}


def ids(text):
    return [WORDS.index(each) for each in text.split()]


@pytest.fixture(scope="module")
def code():
    (network := PhonemeFeatures()).build(len(WORDS))
    network.describe(WORDS)
    assert len(network.embedding.weight[len(SPECIALS) :].unique(dim=0)) == len(PHONEMES)
    return Wickelcode(network.embedding.weight.numpy(), 0.9, 0)


def test_there_are_460_features_and_16_for_each_wickelphone(code):
    phonemes = range(len(SPECIALS), len(WORDS))
    phones = np.array(
        [
            each
            for each in itertools.product([START, *phonemes], phonemes, [*phonemes, END])
            if each[::2] != (START, END)
        ]
    )
    units = code.units(phones)
    assert len({*map(tuple, UNITS)}) == len(UNITS) == 460 and units.any(0).all() and (units.sum(1) == 16).all()
    assert [(UNITS[:, side] == 10).sum() for side in range(3)] == [100, 0, 100]
    assert not code.encode([ids("oʊ")]).any()


def test_blurring_adds_nine_in_ten_of_the_neighbours_and_is_the_same_each_time(code):
    forms, shares = [ids("k eɪ m"), ids("s p l ɪ t")], []
    assert (code.encode(forms, blurred=True)[1] == code.encode(forms[1:], blurred=True)[0]).all()
    for salt in range(40):
        active, blurred = (
            code.encode([ids("g oʊ")])[0],
            Wickelcode(code.features, 0.9, salt).encode([ids("g oʊ")], True)[0],
        )
        own = {*map(tuple, UNITS[active])}
        near = np.array([any(c == y and (b == x or a == z) for x, y, z in own) for b, c, a in UNITS])
        assert blurred[active].all() and not blurred[~near].any()
        shares.append(blurred[near & ~active].mean())
    assert 0.89 < np.mean(shares) < 0.93  # a unit may neighbour both Wickelphones


def test_the_blocked_rule_is_the_perceptron_rule_verb_by_verb():
    inputs, targets = (np.random.default_rng(0).random((2, 100, 30)) < 0.4).astype(np.float32)
    start = np.random.default_rng(1).integers(-9, 9, (30, 30)).astype(np.float32)
    weights, draws = start.copy(), np.random.default_rng(2).random((100, 30), np.float32)
    for pattern, target, draw in zip(inputs, targets, draws, strict=True):
        weights += np.outer(pattern, target - (draw < expit(pattern @ weights / 20)))
    assert (start + perceptron_pass(start, inputs, targets, 20, np.random.default_rng(2)) == weights).all()


def test_the_rule_of_78():
    """The exception 147 is learned, regularised when 16 regular patterns arrive, and learned again."""
    patterns = [*itertools.product((1, 2, 3), (4, 5, 6), (7, 8))]
    answers = [each if each == (1, 4, 7) else (*each[:2], 15 - each[2]) for each in patterns]
    inputs, targets = (np.eye(9, dtype=np.float32)[np.array(rows)].sum(1)[:, 1:] for rows in (patterns, answers))
    found = {}
    for seed in range(10):
        weights, random = np.zeros((8, 8), np.float32), np.random.default_rng(seed)
        for cycle in range(-19, 501):
            rows = random.permutation([0, patterns.index((2, 5, 8))] if cycle <= 0 else 18)
            weights += perceptron_pass(weights, inputs[rows], targets[rows], 15, random)
            found.setdefault(cycle, []).append(expit(inputs @ weights / 15))
    mean = {cycle: np.mean(found[cycle], axis=0) for cycle in (0, 10, 40, 500)}
    seven, eight = ({cycle: outputs[0, unit] for cycle, outputs in mean.items()} for unit in (6, 7))
    assert seven[0] > 0.7 > 0.3 > eight[0]
    assert eight[10] > 0.5 > seven[10] and eight[40] > 0.5 > seven[40]
    assert seven[500] > 0.7 > 0.3 > eight[500] and ((mean[500] > 0.5) == targets).all()


def test_response_strengths_are_the_papers_iteration():
    random = np.random.default_rng(0)
    output, contains = random.random(40) < 0.5, random.random((3, 40)) < 0.5
    strengths = [1.0] * 3
    for _ in range(30):
        strengths = [
            sum(
                strengths[k] / sum(strengths[m] for m in range(3) if contains[m, j])
                for j in range(40)
                if output[j] and contains[k, j]
            )
            for k in range(3)
        ]
    assert response_strengths(output[None] * 1.0, contains[None])[0] == pytest.approx(
        np.array(strengths) / output.sum()
    )


def test_free_generation_reads_a_clean_output_back(code):
    forms = [ids(text) for text in ("w ɔ k t", "k eɪ m", "n i d ə d", "s t ɹ ɛ tʃ t", "w ɔ n t ə d")]
    allowed = np.zeros((len(WORDS),) * 3, bool)
    allowed[*np.concatenate([*map(wickelphones, forms)]).T] = True
    for form, output in zip(forms, code.encode(forms) * 1.0, strict=True):
        found = code.candidates(output, form, [], allowed, 10)
        assert (
            found[0] == tuple(form)
            and response_strengths(output[None], code.encode(found)[None], free=True)[0, 0] > 0.9
        )


def test_slots():
    assert slotted([5, 6, 7, 8, 9], "CVCVC", template(2)) == ([5, 0, 0, 6, 0, 7, 0, 0, 8, 0, 9, 0, 0], True)
    assert not slotted([5, 6, 7], "VCV", template(1))[1]
    assert last_rhyme([5, 6, 7, 8, 9, 4], "CVCVCC") == [0, 8, 0, 9, 4]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Runs of each system on the dictionary's verbs, short enough for a test."""
    folder = tmp_path_factory.mktemp("past-tense")
    (folder / "short.yaml").write_text(
        """
        extends: past-tense
        seeds: 1
        base: {data.path: cmudict, data.test_size: 100, data.validation_size: 50}
        grid:
          system:
            key: model
            values: {associator: PatternAssociator, slots: SlotModel, encoder-decoder: PastTenseTranslator}
        cases:
          - {when: {system: associator}, set: {config: objective/associator, trainer.max_epochs: 60}}
          - {when: {system: slots}, set: {config: objective/slots, data.forms: past, trainer.max_epochs: 5}}
          - when: {system: encoder-decoder}
            set: {config: objective/past-tense, data.train_size: 2500, trainer.max_epochs: 5}
        """
    )
    return sva.run_study(folder / "short.yaml", out=folder / "out", jobs=1), folder / "out"


def test_the_study(study):
    results, folder = study
    scores = results.query("metric == 'exact_match' and verbs == 'regular'").set_index("system")["value"]
    assert scores["associator"] > 0.3 and scores["slots"] > 0.7 and scores["encoder-decoder"] > 0.7
    items = pd.read_parquet(folder / "items.parquet")
    assert [output in past.split(" / ") for output, past in zip(items["output"], items["past"], strict=True)] == list(
        items["correct"]
    )
    assert items.query("verbs == 'regular'").groupby("system")["correct"].mean().to_dict() == pytest.approx(
        scores.to_dict()
    )
    course = pd.read_csv(folder / "course.csv").query("band == 'high' and type != 'regular' and metric == 'correct'")
    curve = course.groupby("epoch")["value"].mean()
    assert curve[10] - curve[11] > 0.1 < curve[60] - curve[11]
    assert {"u-curve", "stem-and-past-ed", "training-verbs"} <= {each.stem for each in (folder / "figures").iterdir()}


def test_the_course_is_what_the_saved_model_does(study):
    model, data = sva.load_model(study[1] / "runs" / "associator-seed0"), VerbDataModule(schedule="staged")
    model.prepare_for(data)
    verb = next(row for row, each in enumerate(data.verbs("train")) if each.verb.lemma == "come")
    forms = [tuple(text.split()) for text in ("k eɪ m", "k ʌ m", "k ʌ m d", "k eɪ m d")]
    batch = data.encoded([forms[1]] * 4, forms).batch(np.arange(4))
    expected = [model.assess(batch)["features_right"][0], *model.weigh(batch._replace(item=0 * batch.item))]
    assert len(model.course) == 60 and model.course[-1][verb].tolist() == pytest.approx(
        [*map(float, expected)], abs=1e-4
    )


def test_an_associator_goes_on_where_it_stopped(tmp_path):
    def fit(name, epochs, **options):
        sva.fit("objective/associator", QUIET, {"trainer.max_epochs": epochs}, out=tmp_path / name, **options)
        return sva.load_model(tmp_path / name)

    whole, _, resumed = fit("whole", 14), fit("start", 12), fit("rest", 14, ckpt_path=tmp_path / "start")
    assert whole.weights.equal(resumed.weights) and whole.weights.equal(whole.weights.round())
    assert torch.stack(whole.course).equal(torch.stack(resumed.course))


def test_the_gradual_schedule_has_the_same_verbs():
    entries = {}
    for schedule in ("staged", "gradual"):
        data = VerbDataModule(schedule=schedule)
        data.bind("past-tense", *data.learn_vocabulary("past-tense"))
        entries[schedule] = np.bincount(data.examples("train").columns["label"])
    assert entries["staged"].tolist() == [10, *[0] * 9, 410]
    assert entries["gradual"].sum() == 420 and {*entries["gradual"][10:]} == {2, 3} and len(entries["gradual"]) == 150


@pytest.mark.parametrize("system", ["associator", "slots", "encoder-decoder"])
def test_predict_ranks_the_forms_of_a_nonce_verb(study, system, tmp_path, capsys):
    run = str(study[1] / "runs" / f"{system}-seed0")
    assert main(["predict", "--ckpt_path", run, "--data.stems", "blark,/stæp/", "--out", str(tmp_path / "out")]) == 0
    found = pd.read_csv(tmp_path / "out" / "predictions.csv")
    assert found.groupby("verb", sort=False)["stem"].first().to_dict() == {"blark": "b l a ɹ k", "/stæp/": "s t æ p"}
    assert found["output"][0] in capsys.readouterr().out and "s t æ p t" in set(found["output"])
    for _, own in found.groupby("verb"):
        assert own["score"].is_monotonic_decreasing and own["score"].sum() <= 1 + 1e-6 and own["output"].is_unique
    assert main(["predict", "--ckpt_path", run, "--data.stems", "blɒk"]) == 2
    assert "has never met 'ɒ'" in capsys.readouterr().err


def test_a_beams_scores_are_the_forms_probabilities(study):
    model, data = sva.load_model(study[1] / "runs" / "encoder-decoder-seed0"), VerbDataModule()
    found = sva.predict(study[1] / "runs" / "encoder-decoder-seed0", QUIET, {"data.stems": "spling"}).dropna(
        subset="output"
    )
    model.prepare_for(data)
    examples = data.encoded(*([tuple(each.split()) for each in found[name]] for name in ("stem", "output")))
    assert len(found) == 12
    assert model.weigh(examples.batch(np.arange(12))).tolist() == pytest.approx(found["score"].tolist(), rel=1e-3)


def test_results_do_not_depend_on_the_batch_and_skip_training_verbs(study, tmp_path):
    run = study[1] / "runs" / "slots-seed0"
    results = sva.test(run, QUIET, {"data.eval_batch_size": 7}, out=tmp_path / "same")
    assert results["value"].tolist() == pytest.approx(study[0].query("system == 'slots'")["value"].tolist())
    other = (
        sva.test(run, QUIET, {"data.split_seed": 1}, out=tmp_path / "other").query("verbs == 'all'").set_index("metric")
    )
    assert other["value"]["skipped"] > 70


def test_spelling_with_another_cell_and_all_forms(tmp_path):
    settings = {"data.symbols": "spelling", "data.forms": "all", "data.train_size": 600, "data.validation_size": 20}
    settings |= {"model.network.cell": "gru", "model.decoder_cell": "decay", "trainer.max_epochs": 1}
    sva.fit("objective/past-tense", QUIET, settings, out=tmp_path / "run")
    assert sva.predict(tmp_path / "run", QUIET, {"data.stems": "Wug"})["stem"][0] == "wug"
    with pytest.raises(sva.InputError, match="cannot read spelling"):
        sva.fit("objective/slots", {"data.symbols": "spelling"})


@pytest.mark.real_data
def test_the_stored_models_correlate_as_they_are_known_to():
    wugs = read_wugs(wug_file())
    found = (
        wug_correlations(wugs.assign(score=wugs["production"], normalised=0))
        .set_index(["metric", "human", "verbs"])
        .sort_index()
    )
    assert found.loc["spearman_rule_based", "value"].tolist() == pytest.approx([0.420, 0.468, 0.571, 0.531], abs=1e-3)
    assert found.loc["spearman_analogical", "value"].tolist() == pytest.approx([0.252, 0.473, 0.548, 0.551], abs=1e-3)
    assert found.loc["spearman", "n"].tolist() == [73, 58] * 2 and wugs["wug"].nunique() == 58


@pytest.mark.parametrize("name", ["past-tense", "past-tense-paper"])
def test_the_recipes_build_the_runs_that_their_labels_say(name):
    recipe = load_recipe(name).with_data("cmudict")
    for run in (run for run in recipe.runs({}) if run.seed == 1):
        data, system = Assembly(recipe.flags(run)).datamodule, run.point["system"]
        assert (data.schedule == "gradual", data.forms == "all") == (
            "gradual" in system,
            system in ("slots", "encoder-decoder-multitask"),
        )
        assert (data.path, data.split_seed) == ("cmudict", 1)


def test_an_associator_is_tested_on_the_users_verbs(study, tmp_path):
    (tmp_path / "own.csv").write_text("stem,past\nsnorkel,snorkeled\nslay,slew\ncome,came\n")
    run, settings = study[1] / "runs" / "associator-seed0", {"data.path": tmp_path / "own.csv", "data.test_share": 1}
    sva.test(run, QUIET, settings, out=tmp_path / "out")
    items = pd.read_parquet(tmp_path / "out" / "items.parquet").set_index("verb")
    assert items["skipped"].to_dict() == {"snorkel": "", "slay": "", "come": "seen in training"}
