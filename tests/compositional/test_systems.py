"""One set of checks for every system, and each system's own promise."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from torch import nn

import lightning_sva as sva
from datamodules import PairDataModule
from datamodules.compositional.pieces import as_ids
from datamodules.errors import InputError
from datamodules.vocabulary import END, PAD, START
from lightning_sva.components import rebuild
from lightning_sva.networks import (
    AdditiveAttentionNetwork,
    CGPSNetwork,
    ConvolutionalNetwork,
    Seq2SeqTransformer,
    SyntacticAttentionNetwork,
    T5Network,
)
from lightning_sva.networks.past import Past
from lightning_sva.networks.seq2seq.transformer import sinusoids
from lightning_sva.objectives import Seq2Seq, Translator
from lightning_sva.runs.assembly import Assembly
from lightning_sva.runs.settings import as_flags, shipped_configs

SYSTEMS = sorted(file.stem for file in (shipped_configs() / "system").glob("*.yaml"))
QUIET = {"trainer.enable_progress_bar": False, "trainer.accelerator": "cpu"}


def settings(system, split, t5):
    own = {"model.network.name": str(t5)} if system.startswith("t5") else {}
    own |= {"model.searches": 2, "model.beam_width": 2} if system == "synth" else {}
    return [f"system/{system}", {"data.path": str(split), **own}, QUIET]


def built(model, split, data=None):
    model.prepare_for(data := data or PairDataModule(path=split), "train")
    return model.eval(), data.examples("train").batch(np.arange(0, 80, 9))


@pytest.fixture(params=[name for name in SYSTEMS if name not in ("lane", "synth")])
def system(request, small_split, tiny_t5):
    assembly = Assembly(as_flags(settings(request.param, small_split, tiny_t5)))
    return built(assembly.model, small_split, assembly.datamodule)


def whole(model, batch):
    inputs = batch.target[:, :-1]
    states = model.decoder(model.memory(batch.words, batch.lengths), inputs, (batch.target[:, 1:] != PAD).sum(1))
    return model.decoder.head(states).log_softmax(2)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@torch.no_grad()
def test_cached_steps_equal_the_whole_pass_which_is_so_causal(system, device):
    model, batch = system
    expected, state = whole(model, batch), None
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        memory = model.to(device).memory(batch.words.to(device), batch.lengths.to(device))
        for step, words in enumerate(batch.target[:, :-1].T):
            found, state = model.decoder.advance(memory, words.repeat_interleave(2).to(device), state)
            real = batch.target[:, step + 1] != PAD
            torch.testing.assert_close(found[1::2].cpu()[real], expected[real, step], atol=2e-4, rtol=1e-4)


@torch.no_grad()
def test_padding_and_company_change_nothing(system):
    model, batch = system
    together, model.max_length_ratio, model.beam_width = whole(model, batch), 0, 2
    outputs = model.translate(batch.words, batch.lengths)
    for row in (int(batch.lengths.argmin()), int(batch.lengths.argmax())):
        words, length = batch.words[row, None, : batch.lengths[row]], int((batch.target[row] != PAD).sum())
        alone = batch._replace(words=words, lengths=batch.lengths[row, None], target=batch.target[row, None, :length])
        torch.testing.assert_close(whole(model, alone)[0], together[row, : length - 1], atol=2e-4, rtol=1e-4)
        assert model.translate(alone.words, alone.lengths) == [outputs[row]]


def test_every_weight_has_a_gradient_as_ddp_needs(system):
    model, batch = system
    model.train().training_loss(batch)[0].backward()
    assert not [name for name, weight in model.named_parameters() if weight.grad is None]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", SYSTEMS)
def test_a_run_is_trained_saved_and_tested(name, device, small_split, tiny_t5, tmp_path):
    own = shutil.copytree(tiny_t5, tmp_path / "t5")
    quick = {"trainer.max_steps": 2, "model.max_length_ratio": 0, "trainer.accelerator": device}
    sva.fit(*settings(name, small_split, own), quick, out=tmp_path / "run")
    shutil.rmtree(own)  # the checkpoint stands alone
    results = sva.test(tmp_path / "run", QUIET, out=tmp_path / "test")
    items = pd.read_parquet(tmp_path / "test" / "items.parquet")
    assert results.iloc[0][["metric", "value", "n"]].tolist() == [
        "exact_match",
        (items.output == items.reference).mean(),
        20,
    ]


def test_exact_match_without_decoding_is_that_of_greedy_decoding(small_split, tmp_path):
    options = {"trainer.max_steps": 120, "data.batch_size": 16, "data.validation_share": 0.3}
    curves = sva.fit(*settings("cnn", small_split, ""), options, out=tmp_path / "run")
    decoded = sva.validate(tmp_path / "run", QUIET, {"model.max_length_ratio": 0})["value"].iloc[0]
    assert 0 < decoded < 1 and decoded == pytest.approx(
        curves.query("metric == 'validation_exact_match'")["value"].iloc[-1]
    )
    typed = sva.predict(tmp_path / "run", QUIET, {"data.source": "walk  left\nrun dax"})
    assert sva.load_model(tmp_path / "run").limits(torch.tensor([3, 12])).tolist() == [52, 104]
    assert typed[["source", "unknown_words"]].values.tolist() == [["walk left", 0], ["run dax", 1]]


@torch.no_grad()
def test_a_model_that_never_stops_is_not_stopped_at_the_right_place(small_split):
    model, batch = built(Seq2Seq(network=ConvolutionalNetwork(), max_length_ratio=0), small_split)
    word = model.vocabulary.outputs.index("I_WALK")
    model.decoder.head.bias[word] = 1e3
    target = torch.tensor([[START, *[word] * 30, END]]).expand(len(batch.words), -1)
    scores = model.score(batch._replace(target=target))
    assert {len(text.split()) for text in scores.texts["output"]} == {31} and scores.columns["is_cut"].all()


@torch.no_grad()
def test_the_transformer_is_torchs(small_split):
    model, batch = built(Seq2Seq(network=Seq2SeqTransformer(layers=1)), small_split)
    theirs = nn.Transformer(64, 4, 1, 1, 128, 0.0, batch_first=True, norm_first=True).eval()
    encoder, decoder, source = theirs.encoder.layers[0], theirs.decoder.layers[0], model.decoder.sources[0]
    for layer, block in ((encoder, model.network.stack.blocks[0]), (decoder, model.decoder.stack.blocks[0])):
        layer.self_attn.in_proj_weight, layer.self_attn.in_proj_bias = block.queries_keys_values.parameters()
        layer.self_attn.out_proj, layer.linear1, layer.linear2 = block.mix, block.expand, block.contract
    decoder.multihead_attn.in_proj_weight.copy_(torch.cat([source.queries.weight, source.keys_values.weight]))
    decoder.multihead_attn.in_proj_bias.copy_(torch.cat([source.queries.bias, source.keys_values.bias]))
    decoder.multihead_attn.out_proj = source.mix
    sides = (model.network.embedding, batch.words), (model.decoder.embedding, batch.target[:, :-1])
    inputs = [8 * embed(words) + sinusoids(torch.arange(words.shape[1]), 64) for embed, words in sides]
    masks = dict.fromkeys(["src_key_padding_mask", "memory_key_padding_mask"], batch.words == PAD)
    states = theirs(*inputs, tgt_mask=theirs.generate_square_subsequent_mask(inputs[1].shape[1]), **masks)
    torch.testing.assert_close(whole(model, batch), model.decoder.head(states).log_softmax(2), atol=1e-4, rtol=1e-4)


def test_the_universal_transformer_has_one_block_however_deep():
    sizes = [len(Seq2SeqTransformer(layers=n, universal=shared).state_dict()) for n, shared in ((1, False), (5, True))]
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize("causal", [True, False])
def test_the_convolution_is_torchs(causal):
    block, states = ConvolutionalNetwork(hidden_width=6).blocks[0], torch.randn(2, 9, 6)
    filters, padded = block.filters.weight.view(12, 5, 6).mT, nn.functional.pad(states.mT, (4, 0) if causal else (2, 2))
    expected = nn.functional.glu(nn.functional.conv1d(padded, filters, block.filters.bias).mT)
    torch.testing.assert_close(block(states, Past() if causal else None), expected)


@pytest.mark.parametrize("kind", [SyntacticAttentionNetwork, CGPSNetwork])
@torch.no_grad()
def test_meaning_and_order_are_apart(kind, small_split):
    model, batch = built(Seq2Seq(network=kind()), small_split)
    before, keys = whole(model, batch), model.memory(batch.words, batch.lengths).keys
    other = batch._replace(target=batch.target.masked_fill(batch.target > END, 4))
    assert torch.equal(whole(model, other), before)  # it never reads its outputs
    model.network.embedding.weight.normal_()
    assert torch.equal(model.memory(batch.words, batch.lengths).keys, keys) and not torch.equal(
        whole(model, batch), before
    )


@torch.no_grad()
def test_the_syntax_stream_hides_each_word_from_its_own_place():
    (network := SyntacticAttentionNetwork().eval()).build(9)
    first, second = (network(torch.tensor([[2, 4, word, 6, 3]]), torch.tensor([5]))[1][0] for word in (5, 7))
    assert (first != second).any(1).tolist() == [False, True, False, True, False]


def test_gru_dep_lacks_only_the_way_from_the_last_word(small_split):
    full, dep = (built(Seq2Seq(network=AdditiveAttentionNetwork(predict_from_word=x)), small_split)[0] for x in (1, 0))
    assert full.state_dict().keys() - dep.state_dict().keys() == {"decoder.from_word.weight"}


@pytest.mark.parametrize("name", ["tiny", pytest.param("google-t5/t5-small", marks=pytest.mark.pretrained)])
@torch.no_grad()
def test_t5_is_that_of_transformers(name, small_split, tiny_t5):
    name = str(tiny_t5) if name == "tiny" else name
    model = built(Seq2Seq(network=T5Network(name=name)), small_split)[0]
    model.network.begin_training(model.decoder, model.vocabulary)
    theirs, tokenizer = (
        kind.from_pretrained(name) for kind in (transformers.T5ForConditionalGeneration, transformers.AutoTokenizer)
    )
    source, target = "walk left twice", "I_TURN_LEFT I_WALK"
    words, ids = (
        torch.tensor(as_ids([text], model.vocabulary, False).framed(START, END).values[None]).long()
        for text in (source, target)
    )
    assert model.vocabulary.output_text(ids[0, 1:-1].tolist()) == target
    labels = tokenizer(target, return_tensors="pt").input_ids
    expected = theirs(**tokenizer(source, return_tensors="pt"), labels=labels).logits.gather(2, labels[:, :, None])
    states = model.decoder(model.memory(words, torch.tensor([words.shape[1]])), ids[:, :-1], None)
    torch.testing.assert_close(model.decoder.head(states).gather(2, ids[:, 1:, None]), expected, atol=1e-3, rtol=1e-4)


def test_options_that_would_do_nothing_are_refused(tiny_t5):
    with pytest.raises(InputError, match="decoder_width would do nothing"):
        Seq2Seq(network=CGPSNetwork(), decoder_width=10)
    with pytest.raises(InputError, match="goes with the model Seq2Seq"):
        Translator(network=T5Network(name=str(tiny_t5)))
    with pytest.raises(InputError, match="lacks sizes"):
        rebuild({"class_path": "lightning_sva.networks.T5Network", "init_args": {"name": "some/model"}})
    with pytest.raises(InputError, match="is no Hugging Face model"):
        T5Network(name=str(tiny_t5 / "config.json" / "nothing"))
