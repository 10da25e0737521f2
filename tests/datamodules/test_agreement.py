from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules import ConstructedDataModule, LinzenDataModule, SimplifiedLinzenDataModule
from datamodules.agreement import modules
from datamodules.agreement.sampling import sample
from datamodules.errors import InputError
from datamodules.inflection import opposite_verb
from datamodules.vocabulary import UNKNOWN

TASKS = ["lm", "grammaticality", "number", "inflection"]


def bound(data, task, trained_on=None):
    data.bind(task, *(trained_on or data).learn_vocabulary(task))
    return data


def shown(data, split):
    return data.examples(split).words.texts(data.vocabulary.words).to_pylist()


def written(table, path):
    table.to_csv(path, sep="\t", index=False)
    return path


def twin(row):
    words = row.sentence.split()
    words[row.verb_index - 1] = opposite_verb(row.verb, row.verb_pos == "VBP")
    return " ".join(words)


def simplified(table):
    return "".join(
        f"{row.verb_pos}\t{' '.join(row.sentence.split()[: row.verb_index - 1])}\n" for row in table.itertuples()
    )


@given(st.lists(st.integers(0, 3), max_size=60), st.none() | st.integers(1, 40))
def test_samplings_have_equal_size_and_their_make_up(counts, cap):
    attractors = np.array(counts, int)
    natural, selective, between = (
        sample(attractors, name, cap, True) for name in ("natural", "selective", "intermediate")
    )
    size = min((attractors > 0).sum(), cap or 99)
    assert natural.tolist() == list(range(size))
    assert len(set(selective)) == len(set(between)) == size
    assert (attractors[selective] > 0).all()
    assert (attractors[between] == 0).sum() <= round(size * 47_959 / 103_360)


def test_intermediate_sampling_has_the_papers_counts():
    attractors = np.random.default_rng(0).permutation(np.arange(1_419_000) < 103_360).astype(int)
    assert Counter(attractors[sample(attractors, "intermediate", None, True)].tolist()) == {0: 47_959, 1: 55_401}


def test_no_sentence_or_twin_is_on_both_sides_and_all_samplings_share_a_test_set(table, tmp_path):
    twins = table.assign(
        sentence=[twin(row) for row in table.itertuples()], verb_pos=table["verb_pos"].map({"VBZ": "VBP", "VBP": "VBZ"})
    )
    twins["pos_sentence"] = table["pos_sentence"].str.replace(
        r"VB[ZP]", lambda tag: "VBP" if tag[0] == "VBZ" else "VBZ", regex=True
    )
    path = written(pd.concat([table, twins, table]), tmp_path / "tripled.tsv")
    natural, selective = (
        LinzenDataModule(path=path, sampling=name, equal_size=False) for name in ("natural", "selective")
    )
    originals = [set(natural.rows(split) % len(table)) for split in ("train", "validation", "test")]
    assert sum(map(len, originals)) == len(set.union(*originals)) == len(table)
    assert np.array_equal(natural.rows("test"), selective.rows("test"))


@pytest.mark.parametrize("task", TASKS)
def test_each_task_shows_what_linzen_describes(task, table, corpus_file):
    data = bound(LinzenDataModule(path=corpus_file, min_count=1, equal_size=False), task)
    examples, checked = data.examples("test"), 0
    rows = table.iloc[data.rows("test")[examples.columns["item"]]]
    for text, label, row in zip(shown(data, "test"), examples.columns["label"], rows.itertuples(), strict=True):
        plural, prefix = row.verb_pos == "VBP", " ".join(row.sentence.split()[: row.verb_index - 1])
        if text.islower() and "<unk>" not in text and (task != "lm" or data.vocabulary.is_word[label]):
            expected = {
                "lm": (f"<s> {row.sentence} </s>", data.vocabulary.word_ids([row.verb])[0]),
                "grammaticality": (f"<s> {row.sentence if label else twin(row)} </s>", label),
                "number": (f"<s> {prefix}", plural),
                "inflection": (f"<s> {prefix} {opposite_verb(row.verb, True) if plural else row.verb}", plural),
            }
            assert (text, label) == expected[task]
            checked += 1
    assert checked > 0.6 * len(rows)


def test_nouns_only_shows_nouns_and_the_verb(table, corpus_file):
    data = bound(LinzenDataModule(path=corpus_file, nouns_only=True, min_count=1, equal_size=False), "number")
    expected = "<s> " + table["nouns_up_to_verb"].iloc[data.rows("test")]
    pairs = [(text, wanted) for text, wanted in zip(shown(data, "test"), expected, strict=True) if text.islower()]
    assert len(pairs) > 200 and all(text == wanted or "<unk>" in text for text, wanted in pairs)
    assert "the" not in data.vocabulary.words


def test_conditions_and_baselines_match_a_recount(table, corpus_file):
    data = bound(LinzenDataModule(path=corpus_file), "number")
    for item, row in zip(data.items("test").itertuples(), table.iloc[data.rows("test")].itertuples(), strict=True):
        nouns = [tag for tag in row.pos_sentence.split()[: row.verb_index - 1] if tag in ("NN", "NNS")]
        last = (
            "none" if row.last_intervening == "na" else "same" if row.last_intervening == row.subj_pos else "opposite"
        )
        assert (item.correct_first_noun, item.correct_nearest_noun) == (
            nouns[0] == row.subj_pos,
            nouns[-1] == row.subj_pos,
        )
        assert (item.sentence, item.distance, item.last_intervening) == (row.sentence, row.distance, last)
        assert (item.subject_number == "plural") == (row.subj_pos == "NNS")


@pytest.mark.parametrize("nouns_only", [False, True])
@pytest.mark.parametrize("task", TASKS)
def test_training_shows_unk_and_nearly_every_word_of_the_vocabulary(task, nouns_only, corpus_file):
    data = bound(LinzenDataModule(path=corpus_file, train_size=300, nouns_only=nouns_only), task)
    met = set(data.examples("train").words.values.tolist())
    assert UNKNOWN in met
    assert len(set(range(4, len(data.vocabulary))) - met) <= 2  # a word's only showing may have become <unk>


def test_an_unknown_word_becomes_its_tag_only_where_the_input_has_tags(table, corpus_file, tmp_path):
    source = LinzenDataModule(path=corpus_file, train_size=300)
    row = table[table["subj_pos"] == "NNS"][:1]
    row = row.assign(sentence=row["sentence"].str.replace(row["subj"].item(), "wugs"))
    (tmp_path / "numpred.test.1").write_text(simplified(row))
    tagged = bound(LinzenDataModule(path=written(row, tmp_path / "one.tsv"), test_share=1), "number", source)
    bare = bound(SimplifiedLinzenDataModule(path=tmp_path), "number", source)
    for data, expected in ((tagged, "NNS"), (bare, "<unk>")):
        data.record = type(data.record)("other", 1, np.ones(1), np.ones(1))  # whatever it looks like, it is new
        assert shown(data, "test")[0].split()[row["subj_index"].item()] == expected
        assert data.items("test")["unknown_words"].item() >= 1


def test_knowing_just_one_verb_form_is_no_clue(corpus_file):
    data = bound(LinzenDataModule(path=corpus_file, train_size=300), "grammaticality")
    texts = [text.split() for text in shown(data, "test")]
    pairs = [
        [(a, b) for a, b in zip(good, bad, strict=True) if a != b]
        for good, bad in zip(texts[::2], texts[1::2], strict=True)
    ]
    assert {len(pair) for pair in pairs} == {1}
    assert {(good.isupper(), bad.isupper()) for ((good, bad),) in pairs} == {(True, True), (False, False)}


def test_a_verb_without_an_opposite_is_skipped_and_counted(table, corpus_file, tmp_path):
    rows = table[table["verb"] == "is"][:5].copy()
    rows["sentence"] = [text.replace(" is ", " 's ") if n < 2 else text for n, text in enumerate(rows["sentence"])]
    data = LinzenDataModule(path=written(rows, tmp_path / "clitics.tsv"), test_share=1)
    bound(data, "lm", LinzenDataModule(path=written(table.drop(rows.index), tmp_path / "rest.tsv")))
    assert data.items("test")["skipped"].tolist() == ["verb has no opposite form"] * 2 + [""] * 3
    assert data.examples("test").columns["item"].tolist() == [2, 3, 4]


def test_training_sentences_are_removed_from_other_test_data(table, corpus_file, tmp_path):
    source = LinzenDataModule(path=corpus_file, train_size=500, min_count=1)
    met = np.isin(range(len(table)), np.concatenate([source.rows("train"), source.rows("validation")]))
    whole = bound(LinzenDataModule(path=corpus_file, test_share=1), "number", source)
    seen = (whole.items("test")["skipped"] == "seen in training").to_numpy()
    assert seen[met].all() and seen[~met].mean() < 0.02

    (tmp_path / "numpred.test.1").write_text(simplified(table))
    items = bound(SimplifiedLinzenDataModule(path=tmp_path), "number", source).items("test")
    seen, is_long = (items["skipped"] == "seen in training").to_numpy(), table["verb_index"] > 7
    assert seen[met].all() and seen[~met & is_long].mean() < 0.02


def test_the_simplified_release_is_read_by_attractors_and_its_own_overlap_removed(tmp_path):
    (tmp_path / "numpred.train").write_text("VBZ\tthe cat\nVBP\tthe NNS\nVBP\tthe cats\n")
    (tmp_path / "numpred.valid").write_text("VBZ\tthe dog\nVBZ\tthe cat\n")
    (tmp_path / "numpred.test.0").write_bytes(b"\xef\xbb\xbfvbz\tThe dog\r\n\r\nVBP\tthe dogs \r\n")
    (tmp_path / "numpred.test.2").write_text("VBP\tthe NNS of NN in NN\n")
    data = bound(SimplifiedLinzenDataModule(path=tmp_path, min_count=1), "number")
    assert data.items("validation")["skipped"].tolist() == ["", "seen in training"]
    assert data.items("test")[["line", "attractors", "subject_number", "skipped"]].values.tolist() == [
        [1, 0, "singular", "seen in training"],
        [3, 0, "plural", ""],
        [1, 2, "plural", ""],
    ]
    assert shown(data, "test") == ["<s> the <unk>", "<s> the NNS <unk> <unk> <unk> <unk>"]
    with pytest.raises(InputError, match="NumberPredictor alone"):
        data.learn_vocabulary("lm")
    (tmp_path / "numpred.test.2").write_text("VBP\tfine\nthe cat\n")
    with pytest.raises(InputError, match=r"numpred\.test\.2, line 2: expected VBZ or VBP"):
        SimplifiedLinzenDataModule(path=tmp_path).prepare_data()


@pytest.mark.parametrize(
    "line",
    [
        'VBP\t" the caf\xe9s , "',
        'VBP,""" the caf\xe9s , """',
        '"VBP";""" the cafe\u0301s , """',
        'VBP  " the\xa0caf\xe9s  , "',
    ],
)
def test_a_simplified_line_reads_the_same_however_it_was_saved(line, tmp_path):
    (tmp_path / "one.txt").write_text(line, encoding="utf-8")
    corpus = SimplifiedLinzenDataModule(path=tmp_path / "one.txt").corpus
    assert corpus.words.texts(corpus.types).to_pylist() == ['" the caf\xe9s , " VBP']


def test_an_empty_split_names_file_and_cause(table, corpus_file, tmp_path):
    with pytest.raises(InputError, match=r"corpus\.tsv: the train split is empty: .*test_share is 1"):
        LinzenDataModule(path=corpus_file, test_share=1).rows("train")
    easy = written(table[table["n_diff_intervening"] == 0], tmp_path / "easy.tsv")
    with pytest.raises(InputError, match=r"easy\.tsv: the train split is empty: none .* attractor"):
        LinzenDataModule(path=easy, sampling="selective").rows("train")


def test_a_corpus_is_read_once_and_again_when_it_changes(table, tmp_path, monkeypatch):
    calls, read = [], modules.read_linzen
    monkeypatch.setattr(modules, "read_linzen", lambda path: calls.append(path) or read(path))
    sizes = [len(LinzenDataModule(path=written(table[:n], tmp_path / "a.tsv")).corpus) for n in (41, 41, 42)]
    assert (sizes, len(calls)) == ([41, 41, 42], 2)


def test_constructed_data_follows_its_options():
    data = ConstructedDataModule(size=200, attractors=[0, 0, 1])
    assert data.corpus["attractors"].tolist() == [2] * 200
    assert ConstructedDataModule(size=200, attractors=[0, 0, 1], corpus_seed=1).hashes != data.hashes


@pytest.mark.real_data
def test_the_real_corpora_have_their_documented_counts():
    corpus = LinzenDataModule(path="wiki2018_agreement").corpus
    assert np.bincount(corpus["attractors"].clip(max=5)).tolist() == [244_502, 23_536, 5_302, 1_425, 454, 330]
    release = SimplifiedLinzenDataModule()
    assert np.bincount(release.corpus["attractors"][release.rows("test")]).tolist() == [
        0,
        52_599,
        9_380,
        2_051,
        561,
        159,
    ]
