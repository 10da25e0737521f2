"""Several processes against one. The CPU tests use gloo on loopback."""

import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import pandas as pd
import pytest
import torch
from lightning import Callback

import lightning_sva as sva
from datamodules.errors import InputError
from lightning_sva.runs import folders
from lightning_sva.runs.processes import ranks

SCRIPT = Path(__file__).with_name("train_each.py")
train_each = runpy.run_path(str(SCRIPT))["train_each"]

# 49 sentences leave a last batch of one, so that the second rank has nothing.
SMALL = {
    "model.network.embedding_width": 20,
    "model.network.hidden_width": 20,
    "model.network.layers": 2,
    "model.network.dropout": 0,
    "model.network.outer_dropout": 0,
    "data.batch_size": 12,
    "data.train_size": 49,
    "data.validation_size": 13,
    "data.min_count": 1,
    "trainer.max_epochs": 2,
    "trainer.gradient_clip_val": 0.5,
    "trainer.enable_progress_bar": False,
}
OBJECTIVES = ["classifier", "number", "inflection", "lm", "mlm", "two-way-lm", "parser"]
WITH_REAL_DATA = [pytest.param(name, marks=pytest.mark.real_data) for name in ("roles", "translation")]
CPU = {"trainer.accelerator": "cpu"}


@pytest.fixture(scope="module")
def plan(corpus_file):
    corpus, trees = {"data": "LinzenDataModule", "data.path": str(corpus_file)}, {"data.path": "constructed"}
    own = {
        "classifier": corpus,
        "number": corpus | {"model.network.cell": "decay-ablated"},
        "inflection": corpus | {"model.network.cell": "gru", "trainer.accumulate_grad_batches": 2},
        "lm": corpus | {"model.network.cell": "decay"},
        "mlm": corpus | {"model.network.heads": 2},
        "two-way-lm": trees | {"model.network.cell": "onlstm"},
        "parser": trees | {"model.word_dropout": 0, "model.head_dropout": 0, "model.head_width": 16},
    }
    if os.environ.get("SVA_DATA_DIR"):
        own["roles"] = {"model.word_dropout": 0, "model.head_width": 16}
        own["translation"] = {"model.decoder_dropout": 0, "model.decoder_width": 16, "model.beam_width": 2}
    return {name: [f"objective/{name}", settings, SMALL] for name, settings in own.items()}


@pytest.fixture(scope="module")
def alone(plan, tmp_path_factory):
    """Gives the folder of the plan's runs in one process, at a precision."""

    @cache
    def folder(precision="32-true"):
        train_each(plan, out := tmp_path_factory.mktemp("alone"), CPU | {"trainer.precision": precision})
        return out

    return folder


@pytest.fixture(
    scope="module", params=["two nodes", "two processes", pytest.param("two GPUs", marks=pytest.mark.gpu(2))]
)
def spread(request, plan, alone, tmp_path_factory):
    """The plan's folder, that of one process, and the weights' tolerance. One start of the ranks serves all runs.

    Where a gradient is near Adam's epsilon, its step magnifies float32's rounding, so float64 is the sharp test.
    """
    out = tmp_path_factory.mktemp("spread")
    if request.param != "two nodes":
        layout = {"trainer.accelerator": "cuda" if "GPU" in request.param else "cpu", "trainer.devices": 2}
        ranks.launch(2, partial(train_each, plan, out, layout))
        return out, alone(), 1e-3 if "GPU" in request.param else 1e-4
    arguments = [SCRIPT, json.dumps([plan, str(out), CPU | {"trainer.num_nodes": 2, "trainer.precision": "64-true"}])]
    launchers, environment = two_nodes()
    nodes = [subprocess.Popen([*launcher, *arguments], env=os.environ | environment) for launcher in launchers]
    assert [node.wait(300) for node in nodes] == [0, 0]
    return out, alone("64-true"), 1e-10


def two_nodes():
    with socket.create_server(("127.0.0.1", 0)) as server:
        meeting = ["--master-addr=127.0.0.1", f"--master-port={server.getsockname()[1]}", "--nnodes=2"]
    launchers = [[sys.executable, "-m", "torch.distributed.run", *meeting, f"--node-rank={rank}"] for rank in (0, 1)]
    return launchers, {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "OMP_NUM_THREADS": "1"}


def checkpoint(folder):
    return torch.load(folder / "last.ckpt", weights_only=True, map_location="cpu")


@pytest.mark.parametrize("name", OBJECTIVES + WITH_REAL_DATA)
def test_weights_curves_scores_and_predictions_are_those_of_one_process(name, spread):
    found, expected, tolerance = spread[0] / name, spread[1] / name, spread[2]
    assert folders.read_provenance(found)["processes"] == 2
    torch.testing.assert_close(
        checkpoint(found)["state_dict"], checkpoint(expected)["state_dict"], atol=tolerance, rtol=0
    )
    for file in ("curves.csv", "test-23/results.csv", "test-1/results.csv", "predict-23/predictions.csv"):
        tables = pd.read_csv(found / file), pd.read_csv(expected / file)
        pd.testing.assert_frame_equal(*tables, atol=max(tolerance, 1e-6))
    assert tables[0]["item"].is_monotonic_increasing and tables[0]["item"].nunique() == 23


def test_a_signal_to_one_rank_saves_all_and_the_run_ends_as_an_undisturbed_one(tiny, command, tmp_path):
    config = tiny | {"trainer.devices": 2, "trainer.max_epochs": 12, "model.network.outer_dropout": 0.3}
    run = command("fit", config, {"out": tmp_path / "cut"})
    run.until((tmp_path / "cut" / "last.ckpt").exists)
    (second,) = [worker for worker in run.workers() if worker.environ()["RANK"] == "1"]
    assert {each.laddr.ip for each in second.net_connections()} == {"127.0.0.1"}
    second.send_signal(signal.SIGTERM)
    run.ends_with(143)
    first, second = (each["random_states"][0] for each in checkpoint(tmp_path / "cut")["lightning_sva"]["processes"])
    assert not torch.equal(first, second) and not folders.is_finished(tmp_path / "cut")

    ranks.launch(2, lambda: [sva.fit(config, out=tmp_path / name) for name in ("cut", "whole")])
    weights = [checkpoint(tmp_path / name)["state_dict"] for name in ("cut", "whole")]
    torch.testing.assert_close(*weights, atol=0, rtol=0)
    assert (tmp_path / "cut" / "curves.csv").read_text() == (tmp_path / "whole" / "curves.csv").read_text()


def test_python_starts_the_ranks_and_gets_their_table(trained, tmp_path):
    quiet = CPU | {"data.test_size": 7, "trainer.enable_progress_bar": False}
    found = sva.predict(trained(), quiet, {"trainer.devices": 2}, out=tmp_path / "two")
    pd.testing.assert_frame_equal(found, sva.predict(trained(), quiet, out=tmp_path / "one"), atol=1e-6)
    assert found.attrs["folder"] == str(tmp_path / "two") and not torch.distributed.is_initialized()


def test_lightnings_own_trainer_shards_alike_with_unseeded_ranks(corpus_file):
    def train():
        from lightning import Trainer

        from datamodules import LinzenDataModule
        from lightning_sva.networks import RecurrentNetwork
        from lightning_sva.objectives import NumberPredictor
        from lightning_sva.objectives.processes import gathered

        class Seen(Callback):
            def on_train_batch_start(self, trainer, model, batch, _):
                items.extend([] if batch.is_filler else batch.item.tolist())

        os.environ.pop("PL_GLOBAL_SEED", None), torch.seed()
        items, quiet = [], {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
        trainer = Trainer(accelerator="cpu", devices=2, max_epochs=1, callbacks=Seen(), **quiet)
        ranks.join(trainer)
        data = LinzenDataModule(path=corpus_file, train_size=65, validation_size=1)
        trainer.fit(NumberPredictor(network=RecurrentNetwork()), datamodule=data)
        return gathered(trainer, items)

    first, second = ranks.launch(2, train)
    assert sorted(first + second) == list(range(65)) and len(second) == 32


@pytest.mark.parametrize(
    ("environment", "layout", "started"),
    [
        ({}, {"trainer.num_nodes": 2}, 1),
        ({"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "2"}, {}, 2),
        ({"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "4"}, {"trainer.devices": 2}, 4),
    ],
)
def test_a_layout_that_would_hang_is_refused(environment, layout, started, tiny, tmp_path, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=rf"must be the number of processes .* \({started}\)"):
        sva.fit(tiny, layout, out=tmp_path)


def test_a_class_of_the_scripts_own_is_refused_by_name(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "Mine", type("Mine", (Callback,), {"__module__": "__main__"}), False)
    with pytest.raises(InputError, match=r"cannot import __main__\.Mine"):
        sva.fit(tiny, {"trainer.devices": 2, "trainer.callbacks": [{"class_path": "__main__.Mine"}]}, out=tmp_path)


@pytest.mark.slurm
def test_the_tasks_of_srun_are_the_ranks(plan, alone, command, tmp_path):
    objective, *settings = plan["lm"]
    srun = ["srun", "--ntasks-per-node=2", "--kill-on-bad-exit", sys.executable]
    layout = CPU | {"trainer.devices": 2, "out": tmp_path}
    assert (
        command("fit", f"--config={objective}", *settings, layout, launcher=srun).ends_with(0).count("Run folder") == 1
    )
    torch.testing.assert_close(
        checkpoint(tmp_path)["state_dict"], checkpoint(alone() / "lm")["state_dict"], atol=1e-5, rtol=0
    )


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_test_in_mixed_precision_is_that_in_float32(device, trained, tmp_path):
    quiet = {"trainer.accelerator": device, "trainer.enable_progress_bar": False}
    mixed = sva.predict(trained("LanguageModel"), "trainer/mixed", quiet, out=tmp_path / "mixed")
    pd.testing.assert_frame_equal(mixed, sva.predict(trained("LanguageModel"), quiet, out=tmp_path / "full"), atol=1e-6)


@pytest.mark.gpu
@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
@pytest.mark.parametrize("name", OBJECTIVES + WITH_REAL_DATA)
def test_mixed_precision_on_all_gpus_follows_the_cpus_losses(name, precision, plan, alone, tmp_path):
    curves = sva.fit(*plan[name], "trainer/ddp", {"trainer.precision": precision}, out=tmp_path)
    found, expected = (
        each[each["metric"].str.endswith("loss")] for each in (curves, pd.read_csv(alone() / name / "curves.csv"))
    )
    assert found["value"].tolist() == pytest.approx(expected["value"].tolist(), rel=0.2)
