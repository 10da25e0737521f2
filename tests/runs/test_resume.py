import os
import resource
import shutil
import signal
import subprocess
import sys

import pandas as pd
import pytest
import torch

import lightning_sva as sva
from datamodules.errors import InputError
from lightning_sva.objectives import Objective
from lightning_sva.runs import folders, recorder
from lightning_sva.runs.processes.signals import Stopped

EARLY_STOPPING = {"class_path": "EarlyStopping", "init_args": {"monitor": "validation_loss", "patience": 2}}
RECIPES = {
    "linear": {},
    "validation within the epoch": {"trainer.val_check_interval": 2, "model.schedule": "plateau"},
    "validation by steps": {
        "trainer.val_check_interval": 3,
        "trainer.check_val_every_n_epoch": None,
        "trainer.max_steps": 11,
    },
    "accumulated gradients": {"trainer.accumulate_grad_batches": 2, "trainer.num_sanity_val_steps": 1},
    "halvings": {"model.schedule": "plateau", "model.max_halvings": 2, "trainer.max_epochs": 20},
    "early stopping": {"trainer.callbacks": [EARLY_STOPPING], "trainer.max_epochs": 20},
}


@pytest.fixture
def config(tiny):
    """Five batches an epoch, with dropout."""
    own = {"data.train_size": 160, "data.validation_size": 40, "trainer.max_epochs": 3, "model.learning_rate": 0.1}
    return tiny | own | {"model.network.outer_dropout": 0.3}


@pytest.fixture
def steps(monkeypatch):
    """The items of each batch that is trained on. `steps.after` is called with their number."""

    class Steps(list):
        def after(self, count):
            pass

    seen, step = Steps(), Objective.training_step

    def noted(self, batch):
        seen.append(batch.item.tolist())
        seen.after(len(seen))
        return step(self, batch)

    monkeypatch.setattr(Objective, "training_step", noted)
    return seen


def assert_same_run(found, expected):
    for name in ("best.ckpt", "last.ckpt"):
        ours, theirs = (torch.load(folder / name, weights_only=True) for folder in (found, expected))
        torch.testing.assert_close(ours["state_dict"], theirs["state_dict"], atol=0, rtol=0)
    torch.testing.assert_close(
        ours["optimizer_states"][0]["state"], theirs["optimizer_states"][0]["state"], atol=0, rtol=0
    )
    assert (found / "curves.csv").read_text() == (expected / "curves.csv").read_text()


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_run_that_is_stopped_after_every_batch_ends_as_an_undisturbed_one(recipe, config, steps, tmp_path):
    config |= RECIPES[recipe]
    sva.fit(config, out=tmp_path / "whole")
    expected, steps[:], stops = list(steps), [], 0
    assert 10 < len(expected) < 60  # the last two recipes stop early
    steps.after = lambda count: signal.raise_signal(signal.SIGTERM)
    while not folders.is_finished(tmp_path / "cut"):
        try:
            sva.fit(config, out=tmp_path / "cut")
        except Stopped as stopped:
            assert stopped.code == 143
            stops += 1
    assert steps == expected and stops >= len(expected) / 2
    assert_same_run(tmp_path / "cut", tmp_path / "whole")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize(("seconds", "repeated"), [(300, 3), (0, 1)])
def test_a_crash_costs_the_batches_since_the_last_epoch_or_the_last_minutes(
    seconds, repeated, config, steps, tmp_path, monkeypatch
):
    monkeypatch.setattr(recorder, "SAVE_SECONDS", seconds)
    sva.fit(config, out=tmp_path / "whole")
    steps.after = lambda count: 1 / (count - 15 - 8)
    with pytest.raises(ZeroDivisionError):
        sva.fit(config, out=tmp_path / "cut")
    with pytest.raises(InputError, match="training has not finished"):
        sva.test(tmp_path / "cut")
    sva.fit(config, out=tmp_path / "cut")
    assert len(steps) == 30 + repeated
    assert_same_run(tmp_path / "cut", tmp_path / "whole")


def test_further_epochs_can_be_interrupted_too(config, steps, tmp_path, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores Ctrl-C
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    sva.fit(config, {"trainer.max_epochs": 1}, out=tmp_path / "start")
    more = {"trainer.max_epochs": 3, "trainer.enable_progress_bar": False}
    sva.fit(more, ckpt_path=tmp_path / "start", out=tmp_path / "whole")
    steps.after = lambda count: count == 22 and signal.raise_signal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        sva.fit(more, ckpt_path=tmp_path / "start", out=tmp_path / "cut")
    sva.fit(more, ckpt_path=tmp_path / "start", out=tmp_path / "cut")
    assert steps[5:15] == steps[15:]
    assert_same_run(tmp_path / "cut", tmp_path / "whole")


def test_under_slurm_sigusr1_saves_and_requeues(config, steps, tmp_path, monkeypatch):
    commands, steps.after = [], lambda count: signal.raise_signal(signal.SIGUSR1)
    monkeypatch.setattr(subprocess, "run", lambda words: commands.append((words, (tmp_path / "last.ckpt").exists())))
    for name, value in {"SLURM_JOB_ID": "9", "SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": "2"}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(Stopped):
        sva.fit(config, out=tmp_path)
    assert commands == [(["scontrol", "requeue", "7_2"], True)]


def test_a_signal_ends_a_test_at_once_and_leaves_it_unfinished(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(Objective, "test_step", lambda self, batch: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(Stopped, match="143"):
        sva.test(trained(), out=tmp_path)
    assert not folders.is_finished(tmp_path)


def test_a_disk_that_takes_no_more_leaves_the_last_checkpoint_whole(config, steps, tmp_path):
    sva.fit(config, out=tmp_path / "whole")
    limits, kept = resource.getrlimit(resource.RLIMIT_FSIZE), tmp_path / "kept.ckpt"

    def fill_disk(count):
        if count == 15 + 7:
            shutil.copy(tmp_path / "cut" / "last.ckpt", kept)
            resource.setrlimit(resource.RLIMIT_FSIZE, (kept.stat().st_size // 2, limits[1]))

    steps.after = fill_disk
    try:
        with pytest.raises(InputError, match=r"\.ckpt: cannot write there: File too large"):
            sva.fit(config, out=tmp_path / "cut")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "cut" / "last.ckpt").read_bytes() == kept.read_bytes()
    assert not list((tmp_path / "cut").glob(".draft*"))
    (tmp_path / "cut" / ".draft-0-last.ckpt").touch()  # as a killed process leaves one
    sva.fit(config, out=tmp_path / "cut")
    assert_same_run(tmp_path / "cut", tmp_path / "whole")
    assert not list((tmp_path / "cut").glob(".draft*"))


@pytest.mark.skipif(os.geteuid() == 0 and not shutil.which("setpriv"), reason="root may write anywhere")
def test_a_folder_that_turns_read_only_is_named(tiny, command, tmp_path):
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    run = command("fit", tiny, {"trainer.max_epochs": 1000, "out": tmp_path}, launcher=[*unprivileged, sys.executable])
    run.until((tmp_path / "last.ckpt").exists)
    tmp_path.chmod(0o555)
    assert "cannot write there: Permission denied" in run.ends_with(2)
    tmp_path.chmod(0o755)
    assert sva.load_model(tmp_path / "last.ckpt").history.rows


def test_commands_that_start_together_get_a_folder_each(tmp_path):
    with (
        folders.chosen(None, tmp_path / "runs", "lm") as first,
        folders.chosen(None, tmp_path / "runs", "lm") as second,
    ):
        assert (first.name, second.name) == ("lm", "lm-2")
    assert not list(tmp_path.iterdir())


def test_a_second_process_is_kept_out_and_ctrl_c_saves(tiny, command, tmp_path):
    config = tiny | {"trainer.max_epochs": 1000}
    run = command("fit", config, {"out": tmp_path})
    run.until((tmp_path / "last.ckpt").exists)
    with pytest.raises(InputError, match="in use by another process"):
        sva.fit(config, out=tmp_path)
    run.send_signal(signal.SIGINT)
    assert "give the same command" in run.ends_with(130)
    saved = torch.load(tmp_path / "last.ckpt", weights_only=True)
    assert saved["global_step"] >= pd.read_csv(tmp_path / "curves.csv")["step"].max()
