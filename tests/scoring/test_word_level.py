import pandas as pd
import pytest
import torch
from torch import nn

import lightning_sva as sva
from datamodules import LinzenDataModule
from datamodules.errors import InputError
from datamodules.overlap import SEEN
from datamodules.vocabulary import END, SPECIALS, START, Vocabulary
from datamodules.words import WordTokenizer
from lightning_sva.networks import CELLS, RecurrentNetwork
from lightning_sva.objectives import GrammaticalityClassifier, LanguageModel

PAIRS = sva.load_suite("marvin-linzen-frequent").items[["good", "bad"]][:6000:40].reset_index(drop=True)
WORDS = ["The", "the", "dog", "dogs", "<eos>", "barks", "bark", ".", "<unk>", "n't", "does", "do", "well-fed"]


def frame(*pairs):
    return pd.DataFrame(pairs, columns=["good", "bad"])


def encoded(model, sentence):
    ids = torch.tensor([START, *model.vocabulary.word_ids(sentence.replace(".", " .").split()), END])
    return ids[None], torch.tensor([len(ids)])


def untrained(kind, trained, **network):
    like, model = sva.load_model(trained()), kind(network=RecurrentNetwork(hidden_width=20, layers=2, **network))
    model.build(like.vocabulary, like.record)
    return model


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("budget", [None, 30])
def test_a_language_model_scores_as_its_own_forward_pass_does(trained, cell, budget):
    model = untrained(LanguageModel, trained, cell=cell)
    items = sva.score(model, PAIRS, batch_tokens=budget)[::10]
    assert model.training  # the caller's model is left as it was
    for sentence, found in zip(items["bad"], items["logp_bad"], strict=True):
        ids, lengths = encoded(model, sentence)
        by_word = model.head(model.eval()(ids, lengths))[0].log_softmax(1).gather(1, ids[0, 1:, None])
        assert found == pytest.approx(by_word[:-1].sum().item(), abs=1e-4)


@pytest.mark.parametrize("bidirectional", [False, True])
def test_a_classifier_scores_the_label_grammatical(trained, bidirectional):
    model = untrained(GrammaticalityClassifier, trained, bidirectional=bidirectional).eval()
    items = sva.score(model, PAIRS)[::10]
    expected = [model(*encoded(model, sentence)).sigmoid().log().item() for sentence in items["good"]]
    assert items["logp_good"].tolist() == pytest.approx(expected, abs=1e-5)


def as_pairs(corpus_file, model, split):
    data = LinzenDataModule(path=corpus_file, train_size=400)
    corpus = data.corpus.take(data.rows(split))
    twins = corpus.words.replaced(corpus["verb"], corpus["foil"])
    return frame(*zip(*(words.texts(corpus.types).to_pylist() for words in (corpus.words, twins)), strict=True))


@pytest.mark.parametrize("kind", ["LanguageModel", "NumberPredictor", "VerbInflector"])
def test_the_target_method_agrees_with_sva_test(trained, corpus_file, tmp_path, kind):
    sva.test(trained(kind), out=tmp_path)
    tested = pd.read_parquet(tmp_path / "items.parquet")
    items = sva.score(trained(kind), as_pairs(corpus_file, kind, "test"), method="target")
    known = (tested["unknown_words"] == 0) & (tested["skipped"] == "") & (items["skipped"] == "")  # a corpus has tags
    assert known.sum() > 20
    assert (items["logp_good"] - items["logp_bad"])[known].tolist() == pytest.approx(
        tested["margin"][known].tolist(), abs=1e-4
    )


def test_training_sentences_are_skipped_and_test_sentences_are_not(trained, corpus_file):
    train, test = (sva.score(trained(), as_pairs(corpus_file, None, split)) for split in ("train", "test"))
    assert (train["skipped"] == SEEN).mean() > 0.9 and not (test["skipped"] == SEEN).any()


def test_curly_apostrophes_and_a_vocabulary_without_punctuation():
    vocabulary = Vocabulary((*SPECIALS, "he", "does", "n't"), tokenizer="whitespace")
    assert WordTokenizer(vocabulary)(["He , doesn\u2019t."]).ids.values.tolist() == [START, 4, 5, 6]


class Elsewhere(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.encoder, self.rnn, self.decoder = nn.Embedding(len(WORDS), 5), kind(5, 7, 2), nn.Linear(7, len(WORDS))

    def logp(self, words):
        ids = torch.tensor([WORDS.index(word) for word in ["<eos>", *words.split()]])
        return self.decoder(self.rnn(self.encoder(ids[:-1]))[0]).log_softmax(1).gather(1, ids[1:, None]).sum().item()


def save(folder, content, words=WORDS):
    torch.save(content, folder / "model.pt")
    (folder / "vocab.txt").write_text("\r\n".join(words) + "\r\n", encoding="utf-8-sig")
    return folder


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_a_state_dict_from_elsewhere_scores_as_torchs_own_layers(tmp_path, kind):
    model = Elsewhere(kind)
    pairs = frame(
        ("The well-fed dog doesn't bark.", "The well-fed dog don't bark."),
        ("the ill-fed dogs bark", "the ill-fed dogs barks"),
        ("The dog howls", "The dog howl"),
        ("The dog barks", "The dog howl"),
        ("no dog the dog", "the dog no dog"),
        ("dog does howl", "dog howl"),
    )
    items = sva.score(save(tmp_path, model.state_dict()), pairs)
    expected = [model.logp("The well-fed dog does n't bark ."), model.logp("the <unk> dogs bark")]
    assert items["logp_good"][:2].tolist() == pytest.approx(expected, abs=1e-5)
    assert items["unknown_words"].tolist() == [0, 1, 1, 0, 1, 1]
    assert (
        items["skipped"].str.contains("vocabulary").tolist() == items["correct"].isna().tolist() == [0, 0, 1, 1, 1, 0]
    )


def test_what_is_no_such_state_dict_is_refused(tmp_path):
    state = Elsewhere(nn.LSTM).state_dict()
    cases = [
        (nn.LSTM(2, 2), WORDS, "unsafe to load"),
        (state, WORDS[:-1], "lists 12 words"),
        (state, ["dog", *WORDS[1:]], "'dog' twice"),
        (Elsewhere(nn.RNN).state_dict(), WORDS, "no one-directional LSTM or GRU"),
        (state | {"rnn.weight_ih_l0_reverse": torch.ones(1)}, WORDS, "unexpected"),
    ]
    for content, words, message in cases:
        with pytest.raises(InputError, match=message):
            sva.load_scorer(save(tmp_path, content, words))


@pytest.mark.parametrize(
    "options, words, expected",
    [
        ({}, ["the", "dog", "."], ["the", "dog", "."]),
        ({"lowercase": False}, ["the", "dog", "."], ["<unk>", "dog", "."]),
        ({"tokenizer": "whitespace"}, ["the", "dog", "cat,"], ["the", "<unk>"]),
        ({"tokenizer": "whitespace"}, ["the", "dog", "dog."], ["the", "dog."]),
    ],
)
def test_a_model_gets_its_own_casing_and_tokenisation(options, words, expected):
    vocabulary = Vocabulary((*SPECIALS, *words), **options)
    tokens = WordTokenizer(vocabulary)(["x", "The dog."])
    assert [vocabulary.words[index] for index in tokens.ids.values[3:]] == expected
    assert "".join("The dog."[a:b] for a, b in zip(tokens.starts[3:], tokens.ends[3:], strict=True)) == "Thedog."


@pytest.mark.gpu
@pytest.mark.parametrize("kind", ["LanguageModel", "GrammaticalityClassifier"])
def test_a_gpu_gives_the_same_scores(trained, kind):
    on_cpu, on_gpu = (sva.score(trained(kind), PAIRS, device=name)["logp_good"].tolist() for name in ("cpu", "cuda"))
    assert on_gpu == pytest.approx(on_cpu, abs=1e-3)
