import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

import lightning_sva as sva
from datamodules.errors import InputError
from lightning_sva.runs.assembly import Assembly
from lightning_sva.runs.folders import claimed, read_table
from lightning_sva.studies.recipes import load_recipe


@pytest.fixture(scope="module")
def recipe(tiny, tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "small.yaml"
    content = {
        "extends": "agreement",
        "title": "<script>50% & _x_</script>",
        "seeds": 2,
        "base": tiny,
        "grid": {"cell": {"key": "model.network.cell", "values": {"lstm": "lstm", "$a_b & <i>": "gru"}}},
        "cases": [
            {"when": {"objective": "lm"}, "seeds": 1},
            {"when": {"sampling": "selective"}, "set": {"model.learning_rate": 0}},
        ],
    }
    path.write_text(yaml.safe_dump(content))
    return path


@pytest.fixture(scope="module")
def study(recipe):
    sva.run_study(recipe, out=recipe.parent / "study", jobs=2)
    return recipe.parent / "study"


@pytest.fixture
def copy(study, tmp_path):
    return shutil.copytree(study, tmp_path / "copy")


def test_a_study_leaves_tidy_tables_that_agree(study):
    results, summary = read_table(study / "results.csv"), read_table(study / "summary.csv")
    items, keys = pd.read_parquet(study / "items.parquet"), ["cell", "objective", "sampling"]
    assert list(results)[:4] == ["seed", *keys] and list(results)[-5:] == ["metric", "value", "n", "low", "high"]
    accuracy = results.query("metric == 'accuracy' and attractors == '1'").set_index([*keys, "seed"])["value"]
    recount = items[items["attractors"] == 1].groupby([*keys, "seed"])["correct"].mean()
    assert len(accuracy) == 12 and accuracy.to_dict() == pytest.approx(recount.to_dict())
    means = summary.query("metric == 'accuracy' and attractors == '1'").set_index(keys)["value"]
    assert means.to_dict() == pytest.approx(accuracy.groupby(keys).mean().to_dict())
    assert results.query("metric == 'train_rows'")["value"].unique().tolist() == [400]
    assert json.loads((study / "provenance.json").read_text())["finished"]


def test_the_report_is_self_contained_marks_chance_and_keeps_text_as_text(study):
    page, summary = (study / "report.html").read_text(), read_table(study / "summary.csv")
    row = summary.query("metric == 'accuracy' and attractors == '0'").iloc[0]
    assert f"{row['value']:.3f} \u00b1 {row['sd']:.3f}".replace("0.", ".") in page
    assert "103,360" in page and "stayed at chance" in page and "LSTM \u20202" in page
    assert "<script" not in page and "<i>" not in page and "&lt;script&gt;50% &amp; _x_" in page
    assert {source[:22] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image/png;base64,"}
    assert r"\$a\_b \& \textless{}i\textgreater{}" in (study / "tables" / "table-1-classifier.tex").read_text()
    assert (study / "figures" / "accuracy-by-attractors.pdf").read_bytes().startswith(b"%PDF")


def test_a_studys_run_is_an_ordinary_run(study, tmp_path):
    folder = study / "runs" / "lstm-lm-natural-seed0"
    sva.fit(folder / "config.yaml", out=tmp_path)
    pd.testing.assert_frame_equal(
        sva.test(tmp_path), read_table(folder / "study-test" / "results.csv"), check_dtype=False
    )


def test_a_second_call_redoes_only_what_is_missing_and_ends_the_same(study, copy):
    shutil.rmtree(copy / "runs" / "lstm-classifier-natural-seed1")
    shutil.rmtree(copy / "runs" / "lstm-lm-natural-seed0" / "study-test")
    before = {path: path.stat().st_mtime_ns for path in copy.rglob("*.ckpt")}
    sva.run_study(study / "config.yaml", out=copy, only={"cell": "lstm"}, jobs=1)
    assert {path: path.stat().st_mtime_ns for path in before} == before
    assert (copy / "results.csv").read_bytes() == (study / "results.csv").read_bytes()


def test_other_settings_or_data_are_never_mixed_in(recipe, study, copy, table, tmp_path):
    with pytest.raises(InputError, match=r"trainer\.max_epochs was 2, is now 3"):
        sva.run_study(recipe, out=copy, set={"trainer.max_epochs": 3})
    table[1:].to_csv(tmp_path / "corpus.tsv", sep="\t")
    with pytest.raises(InputError, match="the data's SHA-256"):
        sva.run_study(recipe, out=copy, data=tmp_path / "corpus.tsv")
    assert (copy / "config.yaml").read_bytes() == (study / "config.yaml").read_bytes()


def test_a_failed_run_stops_no_other_and_the_report_shows_the_hole(recipe, tmp_path):
    grid = {"width": {"key": "model.network.hidden_width", "values": [20, 30]}}
    base = yaml.safe_load(recipe.read_text())["base"] | {"model.tie_embeddings": True}
    (tmp_path / "r.yaml").write_text(
        yaml.safe_dump({"base": {"model": "LanguageModel", **base}, "grid": grid}, sort_keys=False)
    )
    with pytest.raises(InputError, match=r"1 of 2 runs failed.*tie_embeddings"):
        sva.run_study(tmp_path / "r.yaml", out=tmp_path / "out", jobs=1)
    assert set(read_table(tmp_path / "out" / "results.csv")["width"]) == {"20"}
    assert "left out: 30-seed0" in (tmp_path / "out" / "report.html").read_text()
    assert not json.loads((tmp_path / "out" / "provenance.json").read_text())["finished"]


def test_a_report_is_rebuilt_from_the_tables_but_not_while_the_folder_is_in_use(study, copy):
    shutil.rmtree(copy / "runs"), (copy / "report.html").unlink()
    with claimed(copy), pytest.raises(InputError, match="in use"):
        sva.rebuild_report(copy)
    sva.rebuild_report(copy)
    assert (copy / "report.html").read_text() == (study / "report.html").read_text()


@pytest.mark.parametrize("name", ["agreement", "agreement-paper", "demo"])
def test_every_shipped_recipe_builds_the_runs_that_its_labels_say(name):
    recipe = load_recipe(name).overridden({"trainer.max_epochs": 1}, seeds=1)
    for run in recipe.runs({}):
        built = Assembly(recipe.flags(run))
        objective = {"lm": "lm", "grammaticality": "classifier"}[built.model.task]
        assert run.point == {
            "cell": built.model.network.cell,
            "objective": objective,
            "sampling": built.datamodule.sampling,
        }
        assert built.config.trainer.max_epochs == 1
        if run.point["cell"] == "onlstm":
            assert built.model.network.forward_cells[0].chunk == (1 if name == "agreement-paper" else 10)


def test_the_agreement_study_has_five_classifier_seeds_and_two_for_language_models():
    runs = pd.DataFrame(run.point for run in load_recipe("agreement").runs({}))
    assert runs["objective"].value_counts().to_dict() == {"classifier": 40, "lm": 16}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid: [1, 2", "line 1: expected"),
        ("- a", "a recipe is a YAML mapping"),
        ("extends: agreement\nseed: 3", "unknown key 'seed'"),
        ("extends: agreement\nseeds: 0", "at least 1"),
        ("extends: bad.yaml", "in a circle"),
        ("grid: {cell: [lstm]}", "malformed"),
        ("grid: {metric: {key: a, values: [1]}}", "cannot be called metric"),
        ("extends: agreement\ncases: [{when: {cel: lstm}}]", "no axis"),
        ("extends: agreement\ncases: [{when: {cell: lsmt}}]", "lsmt"),
        ("title: nothing", "the grid needs an axis"),
    ],
)
def test_a_bad_recipe_is_named(text, message, tmp_path):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.yaml.*{message}"):
        load_recipe(tmp_path / "bad.yaml")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": {"cell": ["lsmt"]}}, "has the values lstm, gru"),
        ({"only": {"cel": ["lstm"]}}, "no axis 'cel'"),
        ({"set": {"model.init_args.network.cell": "gru"}}, "set by the axis cell"),
        ({"set": {"seed_everything": 3}}, "--seeds"),
        ({"seeds": 10**9}, "more than"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        sva.run_study("demo", out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_suites_and_the_rsa_are_those_of_each_runs_checkpoint(study):
    folder, keys = study / "runs" / "lstm-classifier-natural-seed1", ["lstm", "classifier", "natural", 1]
    items = sva.score(folder, "marvin-linzen-frequent").query("phenomenon == 'agreement' and attractors == '1'")
    results = read_table(study / "suite_results.csv").query("phenomenon == 'agreement' and attractors == '1'")
    found = results.set_index(["cell", "objective", "sampling", "seed", "metric"])["value"][*keys, "accuracy"]
    assert found == pytest.approx(items["correct"].mean(), abs=2e-3)  # threads may turn a near tie

    # The head, applied to the stored vectors, must give the test's own verdicts on the grammatical sentences.
    vectors, model = np.load(folder / "study-further" / "vectors.npy"), sva.load_model(folder)
    tested = pd.read_parquet(folder / "study-test" / "items.parquet").query("grammatical")
    assert model.head(torch.from_numpy(vectors))[tested["item"].tolist(), 0].tolist() == pytest.approx(
        tested["margin"].tolist(), abs=1e-4
    )
    separation = read_table(study / "rsa_separation.csv").query("metric == 'explained'")
    assert {*zip(separation["group"], separation["axis"], separation["n"], strict=True)} == {
        (group, axis, n) for group, n in [("grammaticality", 8), ("lm", 4)] for axis in ("cell", "sampling")
    }
    for name in ("figures/rsa-map.pdf", "figures/marvin-linzen-frequent-by-numbers.png"):
        assert (study / name).exists()
    assert ".77" in (study / "tables" / "table-2-lm-marvin-linzen-frequent.tex").read_text()


def test_another_suite_is_scored_without_training_again(recipe, copy, tmp_path):
    (tmp_path / "pairs.csv").write_text("good,bad\nthe man is old .,the man are old .\n")
    content = {"extends": str(recipe), "suites": [str(tmp_path / "pairs.csv")], "rsa_sentences": 0}
    (tmp_path / "more.yaml").write_text(yaml.safe_dump(content))
    trained = {path: path.stat().st_mtime_ns for path in copy.glob("runs/*/*.ckpt")}
    sva.run_study(tmp_path / "more.yaml", out=copy, only={"cell": "lstm"})
    assert pd.read_parquet(copy / "suite_items.parquet")["suite"].tolist() == ["pairs"] * 12
    assert not (copy / "rsa_map.csv").exists()
    assert trained == {path: path.stat().st_mtime_ns for path in trained}


@pytest.mark.parametrize("name", ["hierarchy", "hierarchy-paper"])
def test_the_hierarchy_recipes_build_four_sources_of_four_two_way_layers(name):
    recipe = load_recipe(name).overridden({}, seeds=1).with_data("gum")
    built = [Assembly(recipe.flags(run)) for run in recipe.runs({})]
    assert [each.model.task for each in built] == ["roles", "parsing", "translation", "two-way-lm"]
    assert [each.datamodule.path for each in built] == ["gum", "gum", "multi30k/tok", "gum"]
    assert all(each.model.network.layers == 4 and each.model.network.bidirectional for each in built)
    assert not any(getattr(each.datamodule, "use_dev", False) for each in built)
