import numpy as np
import pandas as pd
import pytest
import torch

import lightning_sva as sva
from datamodules import LinzenDataModule
from datamodules.errors import InputError
from datamodules.vocabulary import END, START
from lightning_sva.networks import TransformerNetwork
from lightning_sva.objectives import MaskedLanguageModel
from lightning_sva.objectives.base import is_word

SMALL = {"model.network.embedding_width": 32, "model.network.hidden_width": 32, "data.train_size": 2500}
SMALL |= {"data.equal_size": False, "data.batch_size": 16, "trainer.max_epochs": 3}


@pytest.fixture(scope="module", params=["mlm", "lm"])
def run(request, tiny, table, tmp_path_factory):
    """Trained on sentences with one noun and one verb, in which agreement is quick to learn."""
    folder, forms = tmp_path_factory.mktemp("run"), {"NN": "dog", "NNS": "dogs", "VBZ": "is", "VBP": "are"}
    sentences = [
        " ".join(map(forms.get, tags.split(), words.split(), strict=True))
        for words, tags in table[["sentence", "pos_sentence"]].values
    ]
    table.assign(sentence=sentences).to_csv(folder / "plain.tsv", sep="\t")
    configs = [f"objective/{request.param}", "network/transformer", tiny, SMALL, {"data.path": folder / "plain.tsv"}]
    return sva.fit(*configs, out=folder / "run").attrs["folder"]


def test_words_are_hidden_in_berts_shares_whatever_the_batch(corpus_file):
    model, data = (
        MaskedLanguageModel(network=TransformerNetwork(bidirectional=True)),
        LinzenDataModule(path=corpus_file),
    )
    model.prepare_for(data)
    batch = data.examples("train").batch(np.arange(1000))
    (shown, chosen), real = model.corrupted(batch), is_word(batch)
    assert chosen.any(1).all() and not chosen[~real].any() and torch.equal(shown[~chosen], batch.words[~chosen])
    assert chosen[real].float().mean() == pytest.approx(0.16, abs=0.02)
    assert (shown[chosen] == len(model.vocabulary)).float().mean() == pytest.approx(0.8, abs=0.03)
    assert (shown[chosen] == batch.words[chosen]).float().mean() == pytest.approx(0.1, abs=0.03)
    alone = model.corrupted(data.examples("train").batch(np.array([7])))[0][0]
    assert torch.equal(alone, shown[7, : len(alone)])
    with pytest.raises(InputError, match="bidirectional"):
        MaskedLanguageModel(network=TransformerNetwork())


def test_it_learns_and_its_test_does_not_depend_on_the_batch(run):
    results = [sva.test(run, {"data.eval_batch_size": size, "trainer.enable_progress_bar": False}) for size in (256, 3)]
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(f"{each.attrs['folder']}/items.parquet") for each in results), atol=1e-4
    )
    assert results[0].query("metric == 'accuracy' and attractors == '0'")["value"].item() > 0.8


def test_eval_gives_the_tests_margins_and_a_word_by_word_computation(run):
    model, items = sva.load_model(run), pd.read_parquet(f"{sva.test(run).attrs['folder']}/items.parquet")
    items = items.query("skipped == '' and unknown_words == 0 and words > 12").head(8)
    flipped = [
        " ".join(
            {"is": "are", "are": "is"}[w] if n == row.verb_index else w for n, w in enumerate(row.sentence.split(), 1)
        )
        for row in items.itertuples()
    ]
    pairs, is_masked = pd.DataFrame({"good": items["sentence"].tolist(), "bad": flipped}), model.task == "mlm"
    found = sva.score(run, pairs, method="masked" if is_masked else "target")
    assert len(found) > 2
    assert (found["logp_good"] - found["logp_bad"]).tolist() == pytest.approx(items["margin"].tolist(), abs=1e-4)

    ids, total = torch.tensor([START, *model.vocabulary.word_ids(pairs["good"][0].split()), END]), 0
    for place in range(1, len(ids) - 1):
        shown = ids.index_fill(0, torch.tensor(place), len(model.vocabulary)) if is_masked else ids[:place]
        top = model.network(shown[None], torch.tensor([len(shown)]))[-1][0, place if is_masked else -1]
        total += model.head(top).log_softmax(0)[ids[place]].item()
    assert sva.score(run, pairs, method="pll" if is_masked else "sentence")["logp_good"][0] == pytest.approx(
        total, abs=1e-3
    )


def test_its_layers_can_be_probed(run, tmp_path):
    results = sva.probe(
        run, "constructed", tasks="pos", train_size=150, probe="linear", controls="untrained", out=tmp_path
    )
    accuracy = results.query("metric == 'accuracy'")["value"]
    assert len(accuracy) == 3 and accuracy.min() > 0.5
