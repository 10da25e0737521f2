"""The memorization task's data, its objective, and its study."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import lightning_sva as sva
from datamodules import MemorizationDataModule
from datamodules.batches import Loader
from datamodules.memorization.streams import shuffled
from datamodules.vocabulary import END
from lightning_sva.runs.assembly import Assembly
from lightning_sva.studies.recipes import load_recipe

LINES = [" ".join(f"w{word}" for word in np.random.default_rng(line).zipf(1.3, 30) % 60) for line in range(200)]
OPTIONS = {"tokenizer": "whitespace", "rare_words": 10, "length": 6}


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    path = tmp_path_factory.mktemp("memorization") / "text.txt"
    path.write_text("\n".join(LINES))
    return path


def bound(path, **options):
    data = MemorizationDataModule(path=str(path), **OPTIONS | options)
    data.bind("recall", *data.learn_vocabulary("recall"))
    return data


def epoch_of(data, epoch, **ranks):
    loader = Loader(data.examples("train"), 64, seed=0, **ranks)
    loader.set_epoch(epoch)
    return torch.cat([torch.column_stack([batch.words, batch.label]) for batch in loader])


@given(st.integers(1, 200), st.integers(1, 60), st.integers(0, 99))
def test_a_chunk_shuffle_keeps_every_word_and_breaks_only_between_chunks(length, chunk, seed):
    found = shuffled(np.arange(length), chunk, np.zeros(1), np.random.default_rng(seed))
    assert sorted(found) == list(range(length))
    assert len({place % chunk for place in np.flatnonzero(np.diff(found) != 1)}) <= 1


def test_language_has_every_window_of_the_text_and_copies_none(text):
    data = bound(text)
    stream = [word for line in LINES[:190] for word in (*data.vocabulary.word_ids(line.split()).tolist(), END)]
    expected = [(*stream[start : start + 6], stream[start + 3]) for start in range(len(stream) - 5)]
    assert Counter(map(tuple, epoch_of(data, 0).tolist())) == Counter(expected)
    assert data.examples("train").words.values.shape == (len(stream),)


@pytest.mark.parametrize("setting", ["uniform", "unigram", "5-gram", "language"])
def test_each_epoch_is_drawn_anew_and_alike_on_any_number_of_devices(text, setting):
    data = bound(text, setting=setting, train_size=2000)
    first, again, second = (sorted(epoch_of(data, epoch).tolist()) for epoch in (0, 0, 1))
    assert first == again != second and len(first) == 2000
    assert first == sorted(row for rank in (0, 1) for row in epoch_of(data, 0, rank=rank, ranks=2).tolist())
    commonest = Counter(row[-1] for row in first).most_common(1)[0][1] / 2000
    assert (commonest < 0.05) == (setting == "uniform") and all(row[3] == row[-1] for row in first)


def test_the_test_set_is_the_rarest_training_words_in_every_setting(text):
    counts, data = Counter(" ".join(LINES[:190]).split()), bound(text)
    drawn = Counter(data.items("test")["word"])
    assert sorted(map(counts.get, drawn)) == sorted(counts.values())[:10] and min(drawn.values()) > 900
    assert (bound(text, setting="uniform").examples("test").words.values == data.examples("test").words.values).all()


def test_named_files_make_the_split_and_no_repeat_validates(tmp_path):
    for name, lines in {
        "ptb.train.txt": LINES[:100],
        "ptb.valid.txt": LINES[98:101],
        "ptb.test.txt": LINES[150:],
    }.items():
        (tmp_path / name).write_text("\n".join(lines))
    data = bound(tmp_path)
    assert [len(data.examples(split).words.values) for split in ("train", "validation")] == [100 * 31, 31]
    (tmp_path / "ptb.char.train.txt").write_text("a b c")
    with pytest.raises(sva.InputError, match="several training files"):
        bound(tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"setting": "0-gram"}, "like 5-gram"),
        ({"length": 1001}, "at most 1,000"),
        ({"length": 500}, "do not fill one sequence"),
        ({"rare_words": 100}, "rare_words is 100"),
    ],
)
def test_mistakes_are_named(text, options, cause):
    with pytest.raises(sva.InputError, match=cause):
        bound(text, **options).examples("validation")


def test_the_study(text, tmp_path):
    settings = {f"data.{key}": value for key, value in OPTIONS.items() if key != "length"}
    settings |= {"data.test_size": 300, "model.watched": 300, "trainer.max_epochs": 12}
    only = {"setting": ["uniform", "language"], "hidden": "50"}
    recipe = tmp_path / "short.yaml"
    recipe.write_text("extends: memorization\ngrid: {length: {key: data.length, values: [4]}}")
    tmp_path /= "out"
    results = sva.run_study(recipe, out=tmp_path, data=text, seeds=1, only=only, set=settings, jobs=1)
    assert list(results)[:5] == ["seed", "setting", "length", "hidden", "metric"]
    found = results.query("setting == 'language'").set_index("metric")["value"]
    assert found["accuracy"] > 0.7 > 0.45 > found["accuracy_commonest_word"]
    assert found["r2_all_units"] > 0.9 and found["r2_best_unit"] > found["r2_best_unit_untrained"]
    run = tmp_path / "runs" / "language-4-50-seed0"
    curves = pd.read_csv(run / "curves.csv").pivot(index="step", columns="metric", values="value")
    assert curves["test_accuracy"][curves["validation_loss"].idxmin()] == pytest.approx(found["accuracy"])
    model, other = sva.load_model(run), sva.load_model(tmp_path / "runs" / "uniform-4-50-seed0")
    assert model.head.weight is model.network.embedding.weight
    assert model.head.weight.equal(other.head.weight) and model.head.bias.equal(other.head.bias)  # neither has moved
    assert {each.stem for each in (tmp_path / "figures").iterdir()} == {
        "accuracy-by-length",
        "validation-and-test",
        "counting-neurons",
    }


@pytest.mark.parametrize("name", ["memorization", "memorization-paper"])
def test_the_recipes_tie_embeddings_of_each_size(name, text):
    recipe = load_recipe(name)
    for run in recipe.runs({"setting": ["5-gram"], "length": ["40"]}):
        model = Assembly(recipe.flags(run)).model
        model.build(*bound(text).learn_vocabulary("recall"))
        assert model.head.in_features == int(run.point["hidden"])
