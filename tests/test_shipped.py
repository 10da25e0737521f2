"""Every shipped config and recipe trains for two steps, at its own widths but on little data."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

import lightning_sva as sva
from lightning_sva.runs.assembly import Assembly, quiet_lightning
from lightning_sva.runs.settings import as_flags, shipped_configs
from lightning_sva.studies.recipes import load_recipe

CONFIGS = sorted(f"{path.parent.name}/{path.stem}" for path in shipped_configs().glob("*/*.yaml"))
FOR_TESTS = ["data/linzen-simple", "data/marvin-linzen"]
FOR_TRAINING = [name for name in CONFIGS if not name.startswith(("studies", "system", *FOR_TESTS))]
LONG_AXES = ("data.path", "data.levels", "data.length")  # of each, one value is enough
BRIEF = {
    "trainer.max_steps": 2,
    "trainer.limit_val_batches": 0,
    "trainer.enable_checkpointing": False,
    "trainer.enable_progress_bar": False,
    "trainer.accelerator": "cpu",
    "data.train_size": 60,
    "data.batch_size": 4,
}


@pytest.fixture(scope="module")
def train(corpus_file, table, small_split, tiny_t5, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shipped")
    (text := folder / "text.txt").write_text("\n".join(table["orig_sentence"]))
    for language in ("en", "de"):
        (folder / f"text.{language}").write_text("\n".join(table["sentence"][:200]))
    (queries := folder / "queries.tsv").write_text(
        "".join(f"Did M{a} edit M{b}\tSELECT count ( * ) WHERE {{ M{a} edited M{b} }}\n" for a, b in np.ndindex(8, 8))
    )
    sva.export_data("constructed", trees := folder / "trees.conllu", size=200)
    own_data = {  # by a word that the flags hold; the first counts
        "intermediate": {"data.path": queries},
        "PairDataModule": {"data.path": small_split, "data.train_size": None},
        "VerbDataModule": {"data.path": "cmudict", "data.train_size": None},
        "MemorizationDataModule": {"data.path": text, "data.rare_words": 10},
        "FrequencyDataModule": {"data.path": corpus_file, "data.levels": [[2, 2]], "data.least_count": 2},
        "ParallelDataModule": {"data.path": folder},
        "RoleLabeller": {},
        "TreebankDataModule": {"data.path": trees},
        "TextDataModule": {"data.path": text},
        "LinzenDataModule": {"data.path": corpus_file},
        "": {"data.size": 600},
    }

    def train(flags):
        words = " ".join(Path(flag).read_text() if flag.endswith(".yaml") else flag for flag in flags)
        small = BRIEF | next(settings for word, settings in own_data.items() if word in words)
        small |= {"model.network.name": tiny_t5} if "T5Network" in words else {}
        shallow = [re.sub(r"(layers|_cells)=([3-9]|\d\d)$", r"\1=1", flag) for flag in flags]
        assembly = Assembly([*shallow, *as_flags([small])])
        assembly.model.prepare_for(assembly.datamodule, "train")
        before = [each.clone() for each in assembly.model.state_dict().values() if torch.is_tensor(each)]
        with quiet_lightning():
            (trainer := assembly.make_trainer(folder)).fit(assembly.model, datamodule=assembly.datamodule)
        after = [each for each in assembly.model.state_dict().values() if torch.is_tensor(each)]
        assert trainer.global_step == 2 and all(each.isfinite().all() for each in after)
        assert not all(map(torch.equal, before, after, strict=True))

    return train


def covering(recipe):
    """Few runs that have every case and every label."""
    seen = set()
    for run in recipe.runs({}):
        own = {each for each in run.point.items() if recipe.grid[each[0]].key not in LONG_AXES}
        own |= {number for number, case in enumerate(recipe.cases) if case.set and case.matches(run.point)}
        if own - seen:
            seen |= own
            yield run


def needing_data(names, *real):
    return [pytest.param(name, marks=[pytest.mark.real_data] * name.startswith(real)) for name in names]


@pytest.mark.parametrize("name", needing_data(sva.list_studies()["name"], "hierarchy"))
def test_a_recipe(name, train):
    for run in covering(recipe := load_recipe(name)):
        train(recipe.flags(run))


@pytest.mark.parametrize("name", needing_data(FOR_TRAINING, "objective/roles"))
def test_a_config(name, train):
    objective = {"data/parallel": ["objective/translation"], "data/treebank": ["objective/lm"]}
    train(as_flags([*(objective | {"data/text": ["objective/lm"]}).get(name, []), name]))


@pytest.mark.real_data
@pytest.mark.parametrize("name", FOR_TESTS)
def test_a_config_of_test_data(name, trained, tmp_path):
    model = trained("NumberPredictor" if "simple" in name else "LanguageModel")
    small = {"data.test_size": 50} if "simple" in name else {"data.size": 2}
    assert sva.test(model, name, small, out=tmp_path).query("metric == 'skipped'")["n"].max() >= 50


def test_the_recipes_have_every_system():
    grids = (load_recipe(name).grid for name in sva.list_studies()["name"])
    used = {str(value) for grid in grids if "system" in grid for value in grid["system"].values.values()}
    assert {name for name in CONFIGS if name.startswith("system")} <= used


def test_the_sweep(train):
    sweep = yaml.safe_load((shipped_configs() / "sweep.yaml").read_text())
    chosen = {key: own["values"][-1] if "values" in own else own["max"] for key, own in sweep["parameters"].items()}
    train(as_flags([chosen], [flag for flag in sweep["command"] if flag.startswith("--config")]))
