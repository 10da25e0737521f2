"""Alignment, padding and the cache, for each kind of model."""

import numpy as np
import pytest
import tokenizers
import torch
import transformers as hf

import lightning_sva as sva
from datamodules.errors import InputError
from datamodules.vocabulary import END, START, UNKNOWN
from probes.activations import extracted
from probes.controls import untrained_twin

SENTENCES = [["the", "authors", "near", "the", "10 000", "zyzzyvas", "laugh", "."], ["[MASK]", "n't"], ["guards"]]
SMALL = {"vocab_size": 300, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def bert():
    inner = tokenizers.BertWordPieceTokenizer()
    inner.train_from_iterator([" ".join(words) for words in SENTENCES], 45, 1, show_progress=False)
    tokenizer = hf.BertTokenizer(inner.get_vocab())
    return hf.BertForMaskedLM(hf.BertConfig(**SMALL, intermediate_size=16, max_position_embeddings=48)), tokenizer


def gpt2():
    inner = tokenizers.ByteLevelBPETokenizer()
    inner.train_from_iterator(["the authors near the guards"], 270, 1, show_progress=False, special_tokens=["<e>"])
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(inner.to_str()), bos_token="<e>"
    )
    return hf.GPT2LMHeadModel(hf.GPT2Config(**SMALL, bos_token_id=0, eos_token_id=0)), tokenizer


def t5():
    return hf.T5Model(hf.T5Config(**SMALL, d_ff=16, d_kv=8)), bert()[1]


def pretrained(make, **options):
    model, tokenizer = make()
    return sva.load_encoder(model.eval(), tokenizer=tokenizer, **options)


@pytest.fixture(scope="module")
def two_way(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two-way")
    sva.fit(tiny, {"model.network.bidirectional": True, "model.network.layers": 2, "trainer.max_epochs": 1}, out=folder)
    return folder


@pytest.fixture
def treebank(tmp_path):
    rows = "".join(f"s{number}\t{word}\n" for number, words in enumerate(SENTENCES) for word in words)
    (tmp_path / "a.tsv").write_text(f"sentence\tword\n{rows}")
    return sva.load_treebank(tmp_path / "a.tsv")


@pytest.mark.parametrize("make", [None, bert, gpt2, t5])
@torch.no_grad()
def test_vectors_are_the_same_alone_in_a_padded_batch_and_from_the_cache(make, two_way, treebank):
    encoder = pretrained(make) if make else sva.load_encoder(two_way, device="cpu")
    together = encoder.word_vectors(SENTENCES)
    assert len(together) == 3
    with extracted(encoder, treebank, np.arange(3)) as stored:
        for row, words in enumerate(SENTENCES):
            for layer, alone in enumerate(encoder.word_vectors([words])):
                torch.testing.assert_close(together[layer][row, : len(words)], alone[0], atol=1e-5, rtol=1e-4)
                cached = stored.vectors(layer)[stored.rows[treebank.places(np.array([row]))]]
                np.testing.assert_allclose(cached, alone[0], atol=1e-5)


@torch.no_grad()
def test_an_own_networks_vectors_are_those_of_torchs_lstm(two_way):
    model, encoder = sva.load_model(two_way), sva.load_encoder(two_way, device="cpu")
    ids = model.vocabulary.word_ids(SENTENCES[0])
    assert ids[5] == UNKNOWN and not encoder.knows("zyzzyvas") and encoder.knows("The")
    theirs, inputs = (
        torch.nn.LSTM(20, 20, bidirectional=True),
        model.network.embedding(torch.tensor([START, *ids, END])),
    )
    for ending, cell in (("l0", model.network.forward_cells[0]), ("l0_reverse", model.network.backward_cells[0])):
        weights = cell.input_weight, cell.state_weight, cell.bias, 0 * cell.bias
        for name, value in zip(["weight_ih", "weight_hh", "bias_ih", "bias_hh"], weights, strict=True):
            getattr(theirs, f"{name}_{ending}").copy_(value)
    layers = encoder.word_vectors(SENTENCES)
    torch.testing.assert_close(layers[0][0], inputs[1:-1])
    torch.testing.assert_close(layers[1][0], theirs(inputs)[0][1:-1])


@pytest.mark.parametrize("make", [bert, gpt2])
@pytest.mark.parametrize("pooling", ["mean", "first", "last"])
@torch.no_grad()
def test_a_word_gets_the_pieces_that_it_has_on_its_own(make, pooling):
    encoder, words = pretrained(make, pooling=pooling), ["the", "zyzzyvas", "n't", "guards"]
    pieces = [encoder.tokenizer.encode(" " * bool(i) + word, add_special_tokens=False) for i, word in enumerate(words)]
    frame = ([0], []) if make is gpt2 else ([encoder.tokenizer.cls_token_id], [encoder.tokenizer.sep_token_id])
    ids = torch.tensor([token for part in (frame[0], *pieces, frame[1]) for token in part])
    top, start = encoder.model(ids[None]).last_hidden_state[0], 1
    for own, found in zip(pieces, encoder.word_vectors([words])[-1][0], strict=True):
        vectors = top[start + (encoder.tokenizer.decode(own[0]) == " ") : (start := start + len(own))]
        torch.testing.assert_close(found, {"mean": vectors.mean(0), "first": vectors[0], "last": vectors[-1]}[pooling])


@pytest.mark.parametrize(
    ("words", "cause"), [(["the", "\u200b"], r"drops word 2, '\\u200b'"), (["the"] * 47, "the model takes 48")]
)
def test_a_word_without_a_vector_names_its_sentence(tmp_path, words, cause):
    rows = [("fine", "near")] * min(len(words), 2) + [("bad", word) for word in words]
    (tmp_path / "a.csv").write_text("sentence,word\n" + "".join(f"{name},{word}\n" for name, word in rows))
    with pytest.raises(InputError, match=f"sentence bad .*{cause}"):
        extracted(pretrained(bert), sva.load_treebank(tmp_path / "a.csv"), np.arange(2)).__enter__()


def test_the_cache_serves_only_the_same_model_words_and_options(two_way, treebank, monkeypatch):
    def folder(encoder, rows=(0, 1, 2)):
        with extracted(encoder, treebank, np.array(rows)) as stored:
            return stored.folder

    own, changed = (sva.load_encoder(two_way, device="cpu") for _ in range(2))
    with torch.no_grad():
        changed.network.backward_cells[1].bias[0] += 1e-3
    model, tokenizer = bert()
    poolings = [sva.load_encoder(model, tokenizer=tokenizer, pooling=each) for each in ("mean", "first")]
    others = [changed, untrained_twin(own, 0), untrained_twin(own, 1), *poolings, untrained_twin(poolings[0], 0)]
    folders = [folder(own), folder(own, (0, 1)), *map(folder, others)]
    assert len(set(folders)) == len(folders)
    written = (folders[0] / "layer-2.float32").read_bytes()
    (folders[0] / "layer-2.float32").write_bytes(written[:-4])
    assert folder(own) == folders[0] and (folders[0] / "layer-2.float32").read_bytes() == written
    monkeypatch.setattr("probes.activations._extract", None)
    assert folder(sva.load_encoder(two_way, device="cpu"), (2, 1, 0)) == folders[0]


class Mine(torch.nn.Module):
    def __init__(self, extra_positions=0, value=1.0):
        super().__init__()
        self.norm, self.extra_positions, self.value = torch.nn.BatchNorm1d(1), extra_positions, value

    def word_vectors(self, sentences):
        shape = len(sentences), 1, len(sentences[0]) + self.extra_positions
        return [self.norm(torch.full(shape, self.value)).mT]


def test_a_users_module_stays_frozen_and_is_never_taken_from_the_cache(treebank):
    for value in (1.0, 2.0):
        with extracted(model := Mine(value=value), treebank, np.arange(3)) as stored:
            assert stored.vectors(0) == pytest.approx(value, rel=1e-3)
        assert model.training and model.norm.num_batches_tracked == 0 and not stored.folder.exists()


@pytest.mark.parametrize(
    ("model", "cause"), [(Mine(2), r"not \(1, 3, 1\)"), (Mine(value=torch.nan), "'guards' is not finite")]
)
def test_misshapen_vectors_are_refused(treebank, model, cause):
    with pytest.raises(InputError, match=f"sentence s2 .*{cause}"):
        extracted(model, treebank, np.arange(3)).__enter__()


def test_a_saved_model_without_a_pooler_keeps_its_fingerprint(tmp_path):
    for part in bert():
        part.save_pretrained(tmp_path)
    assert sva.load_encoder(tmp_path).fingerprint() == sva.load_encoder(tmp_path).fingerprint()
