from collections import Counter

import pandas as pd
import pytest
import yaml

import lightning_sva as sva
from datamodules import FrequencyDataModule, LinzenDataModule
from lightning_sva.runs.assembly import Assembly
from lightning_sva.runs.folders import read_table
from lightning_sva.studies.recipes import load_recipe

LEVELS = {"absolute": [[1, 1], [6, 6]], "ratio": [[6, 2], [6, 6], [2, 6]]}


@pytest.fixture(scope="module")
def study(tiny, table, tmp_path_factory):
    """On a lexicon in Wei's format, made of the corpus's own words and one that it lacks."""
    root = tmp_path_factory.mktemp("frequency")
    (root / "wei").mkdir()
    nouns, verbs = (table.query("subj_pos == 'NNS'")[name].value_counts().index[2:22] for name in ("subj", "verb"))
    files = {
        "nouns": {"s_noun": [*(noun[:-1] for noun in nouns), "zork"], "p_noun": [*nouns, "zorks"]},
        "verbs": {"s_verb": verbs + "s", "p_verb": verbs, "s_verb_freq": 1, "p_verb_freq": 2},
        "sentential_contexts": {
            "template_id": [0, 1],
            "template": [f"the [SUBJECT] near the {noun} [VERB] ." for noun in (nouns[0], "zorks")],
            "correct_verb": "runs",
            "num_attractors": 1,
        },
    }
    for name, columns in files.items():
        pd.DataFrame(columns).to_csv(root / "wei" / f"{name}.tsv", sep="\t", index=False)
    base = {key: value for key, value in tiny.items() if key.startswith("data.p")} | {
        "data.verbs": 6,
        "data.test_share": 0.3,
    }
    recipe = {"extends": "frequency", "base": base, "grid": {"corpus": {"key": "data.levels", "values": LEVELS}}}
    (root / "r.yaml").write_text(yaml.safe_dump(recipe | {"nonce_size": 300}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SVA_DATA_DIR", str(root))
        sva.run_study(root / "r.yaml", out=root / "study", seeds=2, set={"trainer.max_steps": 8})
    return root / "study"


def test_counts_pairs_and_accuracies_equal_a_recount(study, corpus_file):
    data = FrequencyDataModule(path=corpus_file, levels=LEVELS["ratio"], verbs=6, rotation=1, test_share=0.3)
    sentences = [
        text.split() for text in data.corpus.words.take(data.rows("train")).texts(data.corpus.types).to_pylist()
    ]
    counts, own = (
        Counter(word for each in sentences for word in each),
        "model == 'mlm' and corpus == 'ratio' and seed == 1",
    )
    items, results = pd.read_parquet(study / "items.parquet").query(own), read_table(study / "results.csv").query(own)
    assert items["verb_count"].tolist() == [counts[verb] for verb in items["verb"]]
    for row in items[::10].itertuples():
        assert row.verb_with_subject == sum(row.subject in each and row.verb in each for each in sentences)
    written = read_table(study / "counts.csv").query(own)
    assert (
        written["requested"].astype(int).tolist() == [counts[word] for word in written["words"]] and len(written) == 12
    )

    found = results.query("attractors == 'all'").set_index(["test_set", "pair", "counts", "metric"])["value"]
    rare = items.query("test_set == 'nonce' and controlled and verb_count == 2")
    assert len(rare) and found["nonce", "all", "2:6", "accuracy"] == pytest.approx((rare["margin"] > 0).mean())
    assert (
        found["nonce", "all", "2:6", "accuracy_frequent_form"] == 0
        and found["nonce", "all", "6:6", "accuracy_frequent_form"] == 0.5
    )
    unseen = items.query("test_set == 'natural' and ~controlled and verb_with_subject == 0")
    unseen = unseen[~unseen["verb"].isin(["is", "are", "has", "have", "does", "do"])]
    assert found["natural", "unseen", "all", "accuracy"] == pytest.approx(unseen["correct"].mean())
    assert (
        found["nonce", "all", "all", "known_contexts_share"] == 0.5 and not items["sentence"].str.contains("zork").any()
    )


def test_the_report_has_three_figures_and_says_that_the_models_have_not_learned(study):
    assert {file.stem for file in study.glob("figures/*.png")} == {
        "error-by-pair",
        "accuracy-by-count",
        "accuracy-by-ratio",
    }
    page = (study / "report.html").read_text()
    assert "not yet a model of agreement" in page and "1 of 2 contexts" in page


@pytest.mark.parametrize("name", ["frequency", "frequency-paper", "agreement-transformer"])
def test_the_recipes_build_the_runs_that_their_labels_say(name, corpus_file):
    recipe = load_recipe(name).overridden({}, seeds=2)
    for run in [run for run in recipe.runs({}) if run.seed and run.point.get("corpus", "ratio") in ("ratio", "10-10")]:
        built, labels = Assembly(recipe.flags(run)), set(run.point.values())
        assert (built.model.task == "mlm") == ("mlm" in labels) == built.model.network.bidirectional
        assert (type(built.model.network).__name__ == "RecurrentNetwork") == ("lstm" in labels)
        built.model.build(*LinzenDataModule(path=corpus_file, train_size=50).learn_vocabulary(built.model.task))
        assert getattr(built.datamodule, "rotation", 1) == 1
