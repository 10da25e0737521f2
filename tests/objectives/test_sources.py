"""The four objectives whose layers the hierarchy study probes."""

import random

import numpy as np
import pandas as pd
import pytest
import torch
from nltk.translate.bleu_score import corpus_bleu

import lightning_sva as sva
from datamodules.errors import InputError
from lightning_sva.components import describe, rebuild
from lightning_sva.networks import RecurrentNetwork, TwoStackNetwork
from lightning_sva.objectives import Translator, TwoWayLanguageModel

SMALL = {
    "model.network.embedding_width": 24,
    "model.network.hidden_width": 24,
    "model.network.layers": 1,
    "model.network.outer_dropout": 0,
    "model.learning_rate": 0.02,
    "data.batch_size": 16,
    "trainer.max_epochs": 3,
    "trainer.enable_progress_bar": False,
}
CONSTRUCTED = {"data.path": "constructed", "data.train_size": 400}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def fit_and_test(folder, objective, settings, device="cpu"):
    """The scores and the items, which must not depend on the batch size."""
    quiet = {"trainer.accelerator": device, "trainer.enable_progress_bar": False}
    sva.fit(f"objective/{objective}", SMALL, settings, quiet, out=folder / "run")
    results = [sva.test(folder / "run", quiet, {"data.eval_batch_size": size}) for size in (256, 3)]
    items = [pd.read_parquet(f"{each.attrs['folder']}/items.parquet") for each in results]
    pd.testing.assert_frame_equal(*items, rtol=1e-4)
    return results[0].set_index("metric")["value"], items[0]


@pytest.mark.parametrize("device", DEVICES)
def test_the_parser_learns_and_its_scores_are_those_of_its_output(tmp_path, device):
    scores, items = fit_and_test(tmp_path, "parser", CONSTRUCTED | {"trainer.max_epochs": 5}, device)
    treebank = sva.load_treebank("constructed")
    places = treebank.places(np.array([treebank.names.index(name) for name in items["sentence_id"]]))
    right = np.array(" ".join(items["heads"]).split(), int) == treebank.heads[places]
    relations = np.array(treebank.columns["deprel"].classes)[treebank.labels("deprel")[places]]
    assert scores["uas"] == pytest.approx(right.mean()) and scores["uas"] > 0.7 > scores["uas_next_word"]
    assert scores["las"] == pytest.approx(
        (right & (np.array(" ".join(items["relations"]).split()) == relations)).mean()
    )
    with pytest.raises(InputError, match="does not judge sentences"):
        sva.load_scorer(tmp_path / "run")


@pytest.mark.real_data
@pytest.mark.parametrize("device", DEVICES)
def test_the_role_labellers_f1_is_that_of_its_output(tmp_path, device):
    sizes = {"data.train_size": 800, "data.validation_size": 50, "data.test_size": 150, "model.head_width": 64}
    scores, items = fit_and_test(tmp_path, "roles", sizes | {"trainer.max_epochs": 2}, device)
    treebank = sva.load_treebank("ewt")
    owners, _, tags, names = treebank.predicates

    def spans(rows):
        for number, row in enumerate(rows):
            for start, tag in enumerate(row):
                if tag[0] == "B" and not tag.endswith("-V"):
                    yield number, tag, start, next(i for i, t in enumerate([*row, "O"]) if i > start and t[0] != "I")

    chosen = np.flatnonzero(np.isin(owners, [treebank.names.index(name) for name in items["sentence_id"]]))
    gold = set(spans(text.split() for text in tags.take(chosen).texts(names).to_pylist()))
    found = set(spans(text.split() for text in " | ".join(items["roles"]).split(" | ")))
    assert 0.1 < scores["f1"] == pytest.approx(2 * len(gold & found) / (len(gold) + len(found)))


@pytest.mark.parametrize("device", DEVICES)
def test_the_translator_learns_a_cipher_and_its_bleu_is_nltks(tmp_path, device):
    draw = random.Random(0)
    lines = [draw.sample("abcdefghij", draw.randint(4, 6)) for _ in range(900)]
    (tmp_path / "all.en").write_text("".join(" ".join(line) + "\n" for line in lines))
    (tmp_path / "all.de").write_text("".join(" ".join(2 * word for word in line[::-1]) + "\n" for line in lines))
    scores, items = fit_and_test(
        tmp_path, "translation", {"data.path": str(tmp_path), "model.decoder_width": 32}, device
    )
    theirs = corpus_bleu([[text.split()] for text in items["reference"]], [text.split() for text in items["output"]])
    assert 60 < scores["bleu"] == pytest.approx(100 * theirs, abs=0.01) and scores["bleu_copy"] == 0
    (tmp_path / "new.txt").write_text("\n".join(items["sentence"]))
    new = {"data.path": tmp_path / "new.txt", "trainer.accelerator": device}
    assert sva.predict(tmp_path / "run", "data/text", new)["output"].tolist() == items["output"].tolist()
    longer = sva.predict(tmp_path / "run", "data/text", new, {"model.beam_width": 9, "model.length_penalty": 9})
    assert longer["output"].str.len().sum() > items["output"].str.len().sum()


@pytest.mark.parametrize("device", DEVICES)
def test_the_two_way_model_cannot_predict_noise(tmp_path, device):
    draw = random.Random(0)
    rows = [(n, draw.choice("abcdefgh")) for n in range(500) for _ in range(12)]
    pd.DataFrame(rows, columns=["sentence", "word"]).to_csv(tmp_path / "noise.csv", index=False)
    settings = {"data.path": str(tmp_path / "noise.csv"), "model.network.layers": 2}
    scores, _ = fit_and_test(tmp_path, "two-way-lm", settings, device)
    assert 8 ** (12 / 13) < scores["perplexity"] < 9


@pytest.mark.parametrize("cell", ["lstm", "onlstm", "decay"])
def test_neither_stack_sees_past_its_own_word(cell):
    network = TwoStackNetwork(cell=cell, embedding_width=6, hidden_width=20, layers=4).eval()
    network.build(20)
    words = torch.randint(4, 19, (1, 7)).repeat(2, 1)
    words[1, 3] = 19
    for layer in network(words, torch.tensor([7, 7]))[1:]:
        forward, backward = ((layer[0] - layer[1]).abs().view(7, 2, 20).amax(2) > 0).T.tolist()
        assert forward == [False] * 3 + [True] * 4 and backward == [True] * 4 + [False] * 3


def test_a_two_way_model_refuses_directions_that_meet():
    with pytest.raises(InputError, match="TwoStackNetwork"):
        TwoWayLanguageModel(network=RecurrentNetwork(bidirectional=True, layers=2))


@pytest.mark.parametrize("cell", ["lstm", "gru", "onlstm"])
def test_a_signal_reaches_the_top_of_a_new_deep_stack(cell):
    network = RecurrentNetwork(cell=cell, embedding_width=100, hidden_width=100, layers=4, bidirectional=True).eval()
    network.build(50)
    first, *_, top = (layer.std(0).mean() for layer in network(torch.randint(50, (30, 9)), torch.full((30,), 9)))
    assert 0.2 < top / first < 5


@pytest.mark.parametrize(
    ("objective", "cause"), [("roles", "too few have predicates"), ("classifier", "has nothing for a Gram")]
)
def test_data_without_the_needed_labels_is_refused(tmp_path, objective, cause):
    with pytest.raises(InputError, match=cause):
        sva.fit(f"objective/{objective}", {"data": "TreebankDataModule"}, CONSTRUCTED, out=tmp_path / "run")


def test_a_decoders_cell_from_elsewhere_needs_trust():
    description = describe(Translator(network=RecurrentNetwork(), decoder_cell="elsewhere.Cell"))
    with pytest.raises(InputError, match=r"--trust elsewhere\.Cell"):
        rebuild(description)
    assert rebuild(description, ["elsewhere.Cell"]).decoder_cell == "elsewhere.Cell"
