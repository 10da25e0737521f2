import json
import shutil
import sys

import pytest
import torch
import yaml
from lightning import Trainer

import lightning_sva as sva
from datamodules import LinzenDataModule
from datamodules.errors import InputError
from lightning_sva.networks import CELLS, RecurrentNetwork
from lightning_sva.objectives import NumberPredictor
from lightning_sva.runs import folders
from lightning_sva.runs.assembly import Assembly
from lightning_sva.runs.settings import as_flags, shipped_configs

OWN_CELL = """
from lightning_sva.networks import Cell

class Gated(Cell):
    blocks = 2

    def forward(self, from_input, from_state, hidden):
        gate, candidate = (from_input + from_state).chunk(2, dim=1)
        return {"hidden": hidden + gate.sigmoid() * (candidate.tanh() - hidden)}
"""


def weights(folder, name="last.ckpt"):
    return torch.load(folder / name, weights_only=True)["state_dict"]


def assert_same_weights(first, second):
    torch.testing.assert_close(first, second, atol=0, rtol=0)


@pytest.mark.parametrize("cell", CELLS)
def test_default_settings_get_every_cell_off_the_chance_plateau(cell, tmp_path):
    config = {"model.network.cell": cell, "model.network.compiled": False, "trainer.enable_progress_bar": False}
    curves = sva.fit(config, {"data.size": 12_000, "data.equal_size": False, "trainer.max_epochs": 3}, out=tmp_path)
    assert curves.query("metric == 'validation_accuracy'")["value"].max() > 0.6
    assert json.loads((tmp_path / "provenance.json").read_text())["at_chance"] is False


def test_a_model_that_learns_nothing_is_marked(tiny, tmp_path, caplog):
    sva.fit(tiny, {"model.learning_rate": 0}, out=tmp_path)
    assert "stayed at chance" in caplog.text
    assert sva.test(tmp_path).query("metric == 'at_chance'")["value"].item() == 1
    assert "stayed at chance" in (tmp_path / "test" / "report.html").read_text()


def test_the_saved_config_and_the_same_seed_give_the_same_run(trained, tiny, tmp_path):
    sva.fit(trained() / "config.yaml", out=tmp_path / "again")
    sva.fit(tiny, {"seed_everything": 1}, out=tmp_path / "other")
    assert_same_weights(weights(tmp_path / "again"), weights(trained()))
    assert not torch.equal(weights(tmp_path / "other")["head.weight"], weights(trained())["head.weight"])


def test_the_best_checkpoint_is_the_best_epochs_and_training_stops_at_the_last_halving(tiny, tmp_path):
    settings = {
        "model.schedule": "plateau",
        "model.max_halvings": 2,
        "model.learning_rate": 0.05,
        "trainer.max_epochs": 30,
    }
    losses = sva.fit(tiny, settings, out=tmp_path).query("metric == 'validation_loss'")["value"]
    assert len(losses) < 30 and (losses > losses.cummin()).sum() == 2
    model = sva.load_model(tmp_path)
    assert len(model.history.rows) == losses.argmin() + 1 < len(losses)
    folders.amend(tmp_path, finished=False)  # as if killed just after its last checkpoint
    assert sva.fit(tiny, settings, out=tmp_path)["epoch"].max() == len(losses)


@pytest.mark.parametrize(("limits", "steps"), [({"max_steps": 17}, [13, 17]), ({"check_val_every_n_epoch": 5}, [26])])
def test_the_final_weights_are_always_validated(limits, steps, tiny, tmp_path):
    assert sva.fit(tiny, {"trainer": limits}, out=tmp_path)["step"].unique().tolist() == steps


def test_a_finished_run_is_never_overwritten(trained, tiny, tmp_path):
    before = (trained() / "best.ckpt").stat().st_mtime_ns
    assert len(sva.fit(tiny, out=trained())) > 0
    with pytest.raises(InputError, match=r"model\.learning_rate was 0\.005, is now 0\.1"):
        sva.fit(tiny, {"model.learning_rate": 0.1}, out=trained())
    assert (trained() / "best.ckpt").stat().st_mtime_ns == before
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        sva.fit(tiny, out=tmp_path)


def test_training_goes_on_from_a_checkpoint_whose_model_is_fixed(trained, tmp_path):
    curves = sva.fit(
        {"trainer.max_epochs": 3, "trainer.enable_progress_bar": False}, ckpt_path=trained(), out=tmp_path / "a"
    )
    assert curves["epoch"].unique().tolist() == [1, 2, 3]
    assert sva.load_model(tmp_path / "a").vocabulary == sva.load_model(trained()).vocabulary
    with pytest.raises(InputError, match=r"fixes the model and the data, but model\.learning_rate"):
        sva.fit({"model.learning_rate": 0.5}, ckpt_path=trained(), out=tmp_path / "b")
    with pytest.raises(InputError, match=r"raise trainer\.max_epochs"):
        sva.fit(ckpt_path=trained(), out=tmp_path / "b")
    shutil.copy(trained() / "last.ckpt", tmp_path), shutil.copy(trained("NumberPredictor") / "best.ckpt", tmp_path)
    with pytest.raises(InputError, match="of its own run"):
        sva.fit({"trainer.max_epochs": 3}, ckpt_path=tmp_path, out=tmp_path / "b")


def test_a_cell_of_ones_own_is_named_in_yaml_and_loads_only_when_trusted(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_cells.py").write_text(OWN_CELL)
    (tmp_path / "cell.yaml").write_text("model:\n  network:\n    cell: own_cells.Gated\n")
    folder = sva.fit(tiny, "cell.yaml").attrs["folder"]
    del sys.modules["own_cells"]
    with pytest.raises(InputError, match=r"--trust own_cells\.Gated"):
        sva.test(folder)
    assert "own_cells" not in sys.modules
    assert type(sva.load_model(folder, trust=["own_cells.Gated"]).network.forward_cells[0]).__name__ == "Gated"
    (tmp_path / "own_cells.py").write_text(OWN_CELL + "# changed\n")
    with pytest.raises(InputError, match=r"the code of own_cells\.Gated"):
        sva.fit(tiny, "cell.yaml", out=folder)


def test_lightnings_own_trainer_works_and_its_checkpoint_is_self_contained(corpus_file, tmp_path):
    quiet = {"logger": False, "enable_progress_bar": False, "default_root_dir": tmp_path, "accelerator": "cpu"}
    trainer, data = Trainer(max_epochs=1, **quiet), LinzenDataModule(path=corpus_file, train_size=200)
    trainer.fit(NumberPredictor(network=RecurrentNetwork(cell="gru")), datamodule=data)
    path = trainer.checkpoint_callback.best_model_path
    expected = sva.test(path).query("metric == 'accuracy'")["value"].iloc[0]
    fresh, other_sample = NumberPredictor(network=RecurrentNetwork(cell="gru")), LinzenDataModule(path=corpus_file)
    found = Trainer(**quiet).test(fresh, datamodule=other_sample, ckpt_path=path, verbose=False)
    assert found[0]["test_accuracy"] == pytest.approx(expected)


def test_shipped_configs_stack_in_any_order():
    names = [
        f"{path.parent.name}/{path.stem}"
        for path in shipped_configs().glob("*/*.yaml")
        if path.parent.name != "studies"
    ]
    for name in names:
        config = Assembly(as_flags([name], ["--data.path=x"] * (name == "data/text"))).resolved()
        assert yaml.safe_load(yaml.safe_dump(config)) == config
    stack = ["cell/onlstm", "objective/lm", "data/linzen"]
    forwards, backwards = (Assembly(as_flags(each)) for each in (stack, stack[::-1]))
    assert forwards.resolved() == backwards.resolved()
    assert (forwards.model.network.cell, forwards.model.network.hidden_width, forwards.datamodule.batch_size) == (
        "onlstm",
        100,
        32,
    )


@pytest.mark.parametrize("precision", ["bf16-mixed", "64-true"])
def test_other_precisions_train(precision, tiny, tmp_path):
    config = {
        "model": "LanguageModel",
        "model.network.cell": "onlstm",
        "trainer.precision": precision,
        "trainer.gradient_clip_val": 0.01,
    }
    losses = sva.fit(config, tiny, out=tmp_path).query("metric == 'train_loss'")["value"]
    assert losses.is_monotonic_decreasing


@pytest.mark.gpu
@pytest.mark.parametrize("cell", ["lstm", "gru", "onlstm", "decay"])
@pytest.mark.parametrize("model", ["GrammaticalityClassifier", "LanguageModel"])
def test_a_gpu_trains_to_the_cpus_losses(model, cell, tiny, tmp_path):
    config = {"model": model, **tiny, "model.network.cell": cell, "model.network.compiled": True}
    runs = [sva.fit(config, {"trainer.accelerator": device}, out=tmp_path / device) for device in ("cpu", "cuda")]
    cpu, gpu = (curves[curves["metric"].str.endswith("loss")]["value"].tolist() for curves in runs)
    assert gpu == pytest.approx(cpu, rel=1e-2)
