import pandas as pd
import pytest
import torch

import lightning_sva as sva
from datamodules.errors import InputError

MODELS = ["GrammaticalityClassifier", "LanguageModel", "NumberPredictor", "VerbInflector"]


class Explosive:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("model", MODELS)
def test_results_follow_from_the_items_and_match_trainings_own_validation(model, trained, tmp_path):
    results = sva.validate(trained(model), out=tmp_path)
    items = pd.read_parquet(tmp_path / "items.parquet")
    by_attractors = items.groupby(items["attractors"].clip(upper=4))
    accuracy = results.query("metric == 'accuracy' and attractors != 'all'")
    assert accuracy["value"].tolist() == pytest.approx(by_attractors["correct"].mean().tolist())
    assert accuracy["n"].tolist() == by_attractors["item"].nunique().tolist()
    best = sva.load_model(trained(model)).history.best
    overall = results.drop_duplicates("metric").set_index("metric")["value"]
    for metric in ("accuracy", "accuracy_balanced", *["perplexity"] * (model == "LanguageModel")):
        assert overall[metric] == pytest.approx(best[f"validation_{metric}"])


@pytest.mark.parametrize("model", MODELS[:2])
def test_an_evaluation_depends_on_neither_batch_size_nor_input_order(model, trained, table, tmp_path):
    table[::-1].to_csv(tmp_path / "reversed.tsv", sep="\t", index=False)
    usual = sva.predict(trained(model), out=tmp_path / "a")
    other = sva.predict(
        trained(model), {"data.path": tmp_path / "reversed.tsv", "data.eval_batch_size": 3}, out=tmp_path / "b"
    )
    assert usual["line"].is_monotonic_increasing
    usual, other = (each.sort_values("sentence", kind="stable") for each in (usual, other))
    assert other["sentence"].tolist() == usual["sentence"].tolist()
    assert other["margin"].tolist() == pytest.approx(usual["margin"].tolist(), abs=1e-5)


@pytest.mark.parametrize(
    ("model", "column"), [("LanguageModel", "logp"), ("GrammaticalityClassifier", "p_grammatical")]
)
def test_predict_scores_typed_sentences_in_order_and_keeps_formulas_as_text(model, column, trained, tmp_path):
    known = sva.predict(trained(model), out=tmp_path / "corpus").query("unknown_words == 0").iloc[0]
    (tmp_path / "mine.txt").write_text(f"=SUM(A1)\n\n{known['sentence'].capitalize().replace(' .', '.')}\n")
    found = sva.predict(trained(model), "data/text", {"data.path": tmp_path / "mine.txt"}, out=tmp_path / "text")
    assert found["line"].tolist() == [1, 3]
    assert found[column][1] == pytest.approx(known[column], abs=1e-4)
    assert pd.read_csv(tmp_path / "text" / "predictions.csv")["sentence"][0].startswith("'=")


def test_a_text_model_skips_verbs_that_it_does_not_know(table, corpus_file, tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(table["sentence"][:400]))
    config = {"data.path": tmp_path / "text.txt", "trainer.max_epochs": 1}
    sva.fit("objective/lm", "data/text", config, out=tmp_path / "run")
    assert sva.test(tmp_path / "run")["metric"].tolist() == ["perplexity", "unknown_share", "skipped", "train_rows"]
    results = sva.test(tmp_path / "run", "data/linzen", {"data.path": corpus_file, "data.test_share": 1})
    items, words = (
        pd.read_parquet(tmp_path / "run" / "test-2" / "items.parquet"),
        sva.load_model(tmp_path / "run").vocabulary.words,
    )
    assert set(items["skipped"]) == {"", "verb form not in vocabulary", "seen in training"}
    assert table["verb"][items["skipped"] == ""].isin(words).all()
    assert items["correct"].isna().equals(items["skipped"] != "")
    assert results.query("metric == 'skipped'")["value"].iloc[0] == (items["skipped"] != "").sum()


@pytest.mark.parametrize("constructed", [False, True])
def test_another_corpus_is_one_flag_away_and_inherits_no_cap(constructed, tiny, table, tmp_path):
    table[:200].to_csv(tmp_path / "other.tsv", sep="\t")
    own = {"data.size": 600, "trainer.max_epochs": 1} if constructed else tiny
    sva.fit(own, {"data.test_size": 20}, out=tmp_path / "run")
    results = sva.test(tmp_path / "run", {"data.path": tmp_path / "other.tsv", "data.test_share": 1})
    assert results.query("metric == 'skipped'")["n"].iloc[0] == 200


def test_the_checkpoint_fixes_the_model_and_results_are_not_overwritten(trained, tmp_path):
    with pytest.raises(InputError, match=r"fixes the model, but model\.network\.cell was lstm, is now gru"):
        sva.test(trained(), "cell/gru", out=tmp_path)
    sva.test(trained() / "best.ckpt", trained() / "config.yaml", out=tmp_path)
    with pytest.raises(InputError, match="already holds results"):
        sva.test(trained(), out=tmp_path)


def test_a_checkpoint_runs_no_code(trained, tmp_path):
    checkpoint, path = torch.load(trained() / "best.ckpt", weights_only=True), tmp_path / "foreign.ckpt"
    torch.save(checkpoint | {"extra": Explosive(tmp_path / "ran")}, path)
    with pytest.raises(InputError, match="unsafe to load"):
        sva.test(path)
    assert not (tmp_path / "ran").exists()
    entry = checkpoint["lightning_sva"]
    for part, change in [("data", {"class_path": "this.Thing"}), ("model", {"init_args": {"network": "this.Thing"}})]:
        torch.save(checkpoint | {"lightning_sva": entry | {part: entry[part] | change}}, path)
        with pytest.raises(InputError, match=r"this\.Thing"):
            sva.test(path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path, _: path.write_text("hello"), "no checkpoint"),
        (lambda path, good: path.write_bytes(good.read_bytes()[:5000]), "damaged"),
        (lambda path, _: torch.save({"state_dict": {}}, path), "not written by lightning-sva"),
        (lambda path, _: torch.save({"lightning_sva": {"format": 99}}, path), "upgrade"),
    ],
)
def test_a_bad_checkpoint_is_named(spoil, message, trained, tmp_path):
    spoil(tmp_path / "bad.ckpt", trained() / "best.ckpt")
    with pytest.raises(InputError, match=rf"bad\.ckpt: .*{message}"):
        sva.load_model(tmp_path / "bad.ckpt")
