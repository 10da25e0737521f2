import json

import pandas as pd
import pytest
import torch

import lightning_sva as sva
from datamodules import TreebankDataModule
from datamodules.errors import InputError
from lightning_sva.cli.main import main
from lightning_sva.report.probe_findings import ProbeFindings
from lightning_sva.report.probe_report import HEIGHTS, depth_trend

QUICK = ["--train-size=60", "--width=16"]


def test_the_command_writes_tables_that_agree_and_a_second_run_trains_nothing(trained, tmp_path, capsys, monkeypatch):
    flags = ["probe", str(trained("LanguageModel")), "constructed", "--tasks=pos, Arc,distance", *QUICK]
    assert main([*flags, f"--out={tmp_path / 'a'}"]) == 0
    assert "synthetic" in capsys.readouterr().out
    results, items = pd.read_csv(tmp_path / "a/results.csv"), pd.read_parquet(tmp_path / "a/items.parquet")
    assert list(results) == ["task", "layer", "metric", "value", "n", "low", "high"]
    assert 0 < (~items["known"]).sum() < len(items)
    for (task, layer), own in items.groupby(["task", "layer"]):
        found, score = (
            results.query(f"task == {task!r} and layer == {layer}").set_index("metric"),
            "uuas" if task == "distance" else "accuracy",
        )
        assert ((own["gold"] == own["predicted"]) == own["correct"]).all() and found["n"][score] == len(own)
        for name in own.filter(like="correct").dropna(axis=1):
            metric = name.replace("correct", score)
            assert found["value"][metric] == pytest.approx(own[name].mean())
            assert found["value"][f"{metric}_known"] == pytest.approx(own[name][own["known"]].mean())
    pos = results.query("task == 'pos' and layer == 1").set_index("metric")["value"]
    assert pos["selectivity"] == pytest.approx(pos["accuracy"] - pos["accuracy_control"])
    assert {"accuracy_majority", "accuracy_untrained", "accuracy_distance", "uuas_chain"} < {*results["metric"]}
    assert main([*flags, f"--out={tmp_path / 'a'}"]) == 2
    monkeypatch.setattr("probes.grid.Features", None)
    assert main([*flags, f"--out={tmp_path / 'b'}"]) == 0
    assert (tmp_path / "a/results.csv").read_bytes() == (tmp_path / "b/results.csv").read_bytes()
    page = (tmp_path / "a/report.html").read_text()
    sva.rebuild_report(tmp_path / "a")
    assert (tmp_path / "a/report.html").read_text() == page


class Letters(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = torch.nn.Embedding(128, 8)

    def word_vectors(self, sentences):
        return [self.embedding(torch.tensor([[ord(word[0]) for word in words] for words in sentences]))]


def test_a_users_own_module_and_label_column(tmp_path):
    rows = [(n, f"{letter}{n}", letter in "aeiou") for n in range(200) for letter in "abcde"]
    pd.DataFrame(rows, columns=["Sentence", "Word", "<b>$x^$"]).to_csv(tmp_path / "mine.csv", index=False)
    found = sva.probe(Letters(), tmp_path / "mine.csv", out=tmp_path / "out").set_index("metric")["value"]
    assert found["accuracy"] == found["accuracy_untrained"] == 1 and found["accuracy_majority"] == pytest.approx(0.6)
    assert found["accuracy_control"] < 0.75 and "<b>" not in (tmp_path / "out/report.html").read_text()


class Vowels(Letters):
    def __init__(self):
        super().__init__()
        self.embedding.weight.data.zero_()

    def fingerprint(self):
        return "my checkpoint"


def test_the_untrained_copy_never_reads_the_vectors_of_its_original(tmp_path):
    rows = [(n, f"{letter}{n}", letter in "aeiou", 0) for n in range(200) for letter in "abcde"]
    pd.DataFrame(rows, columns=["sentence", "word", "vowel", "constant"]).to_csv(tmp_path / "mine.csv", index=False)
    found = sva.probe(Vowels(), tmp_path / "mine.csv", out=tmp_path / "out").set_index("metric")["value"]
    assert found["accuracy"] == pytest.approx(0.6) and found["accuracy_untrained"] == 1


@pytest.mark.parametrize(("column", "cause"), [("depth", "name of a built-in task"), ("kind", "letter case alone")])
def test_an_ambiguous_column_is_refused(tmp_path, column, cause):
    rows = [(n, f"w{n}", head, "aA"[head]) for n in range(200) for head in (0, 1)]
    pd.DataFrame(rows, columns=["sentence", "word", "head", column]).to_csv(tmp_path / "mine.csv", index=False)
    with pytest.raises(InputError, match=cause):
        sva.probe(Letters(), tmp_path / "mine.csv", tasks=column, out=tmp_path / "out")


def test_a_parser_is_not_probed_on_its_training_sentences_and_parses_new_text(tmp_path, capsys):
    small = {"model.network.layers": 1, "model.network.hidden_width": 8, "trainer.max_epochs": 1}
    sva.fit("objective/parser", small, {"data.path": "constructed", "data.train_size": 1000}, out=tmp_path / "run")
    options = {"tasks": "pos", "layers": 0, "controls": "none", "train_size": 50, "split_seed": 1}
    sva.probe(tmp_path / "run", "constructed", out=tmp_path / "out", **options)
    data, treebank = TreebankDataModule(path="constructed", train_size=1000), sva.load_treebank("constructed")
    sva.load_model(tmp_path / "run").prepare_for(data)
    met = {*data.items("train")["sentence_id"], *data.items("validation")["sentence_id"]}
    asked = {treebank.names[row] for row in treebank.split(seed=1)["test"]}
    assert {*pd.read_parquet(tmp_path / "out/items.parquet")["sentence_id"]} == asked - met != asked
    assert f"{len(asked & met)} of the {len(asked)} test sentences" in (tmp_path / "out/report.html").read_text()
    assert main(["test", f"--ckpt_path={tmp_path / 'run'}"]) == 0 and "synthetic" in capsys.readouterr().out
    (tmp_path / "new.txt").write_text("the dogs bark .\n")
    (heads,) = sva.predict(tmp_path / "run", "data/text", {"data.path": tmp_path / "new.txt"})["heads"]
    assert len(heads.split()) == 4 and heads.split().count("0") == 1


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--tasks=uncle", "no labels for the task 'uncle'"),
        ("--layers=5", "layers 0 to 1, not 5"),
        ("--layers=-1", "whole numbers"),
        ("--probe=svm", "mlp, linear"),
        ("--controls=shuffle", "untrained, selectivity"),
        ("--fit-on=dev", "needs files with dev"),
        ("--test-share=1", "train split empty"),
    ],
)
def test_a_mistake_is_named_before_any_folder_is_made(trained, tmp_path, capsys, flag, cause):
    assert main(["probe", str(trained()), "constructed", flag, f"--out={tmp_path / 'out'}"]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_model_trained_on_nouns_reads_no_sentences_however_it_is_given(tiny, tmp_path):
    sva.fit(tiny, {"data.nouns_only": True, "trainer.max_epochs": 1}, out=tmp_path)
    for load in (sva.load_scorer, sva.load_encoder):
        for model in (tmp_path, sva.load_model(tmp_path)):
            with pytest.raises(InputError, match="nouns alone"):
                load(model)


@pytest.mark.parametrize(
    ("best", "reach", "verdict"),
    [
        ("1123", 0.01, "holds"),
        ("1324", 0.01, "holds in part"),
        ("2221", 0.01, "does not hold"),
        ("1123", 0.2, "holds, within noise"),
    ],
)
def test_the_verdict_on_depth(best, reach, verdict):
    rows = [
        (task, layer, "accuracy", 0.7 + 0.1 * (layer == int(peak)), 9)
        for task, peak in zip(HEIGHTS, best, strict=True)
        for layer in range(5)
    ]
    table = pd.DataFrame(rows, columns=["task", "layer", "metric", "value", "n"]).eval(
        f"low = value - {reach}\nhigh = value + {reach}"
    )
    assert depth_trend(ProbeFindings(table))[0].cells["", "trend"].tolist() == [verdict]


def test_the_hierarchy_study_on_ones_own_treebank(tmp_path):
    sva.export_data("constructed", tmp_path / "mine.conllu", size=300)
    small = {"model.network.layers": 2, "model.network.hidden_width": 16, "trainer.max_epochs": 1}
    small["model.network.embedding_width"] = 16
    probes = {"probing.fit_on": "train", "probing.tasks": "pos", "probing.width": "16", "probing.controls": "none"}
    options = {"data": tmp_path / "mine.conllu", "only": {"source": ["parser", "lm"]}, "set": small | probes, "jobs": 1}
    results = sva.run_study("hierarchy", out=tmp_path / "out", **options)
    assert results.query("metric == 'accuracy'").groupby("source")["layer"].nunique().to_dict() == {
        "lm": 3,
        "parser": 3,
    }
    assert {"uas", "perplexity"} < {*pd.read_csv(tmp_path / "out/source_summary.csv")["metric"]}
    assert json.loads((tmp_path / "out/provenance.json").read_text())["probing"]["treebank"] == "mine.conllu"
    assert (tmp_path / "out/figures/probe-by-layer.pdf").exists()
    assert {*sva.run_study("hierarchy", out=tmp_path / "out", dry_run=True, **options)["status"]} == {"finished"}


@pytest.mark.pretrained
def test_bert_tags_gum_far_better_than_the_majority(tmp_path):
    options = {"tasks": "pos", "layers": 3, "controls": "none", "train_size": 100, "out": tmp_path}
    found = sva.probe("google-bert/bert-base-uncased", "gum", **options).set_index("metric")["value"]
    assert found["accuracy"] > max(0.85, found["accuracy_majority"] + 0.1)
