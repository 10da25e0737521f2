"""Studies that are killed, signalled and submitted."""

import os
import random
import shutil
import signal
import subprocess
import time
from functools import partial

import pytest
import torch
import yaml

import lightning_sva as sva
from datamodules.errors import InputError
from lightning_sva.runs import folders
from lightning_sva.runs.processes import placement
from lightning_sva.runs.processes.workers import share_out, started
from lightning_sva.studies.jobs import check, train_and_test
from lightning_sva.studies.recipes import load_recipe

KILLS = int(os.environ.get("SVA_TEST_KILLS", 2))


@pytest.fixture(scope="module")
def recipe(tiny, tmp_path_factory):
    path, grid = tmp_path_factory.mktemp("recipe") / "r.yaml", {"key": "model.network.cell", "values": ["lstm", "gru"]}
    base = tiny | {"trainer.max_epochs": 6 * KILLS, "model.network.outer_dropout": 0.2}
    path.write_text(yaml.safe_dump({"base": base, "grid": {"cell": grid}}, sort_keys=False))
    return path


@pytest.fixture(scope="module")
def undisturbed(recipe):
    sva.run_study(recipe, out=recipe.parent / "study")
    return (recipe.parent / "study" / "results.csv").read_bytes()


def saves(study):
    return sorted(file.stat().st_mtime_ns for file in study.glob("runs/*/last.ckpt"))


def test_a_study_that_is_signalled_and_killed_ends_as_an_undisturbed_one(recipe, undisturbed, command, tmp_path):
    study = command("study", recipe, "--out", tmp_path, "--jobs=2")
    study.until(lambda: len(saves(tmp_path)) == 2)
    before = time.time_ns()
    study.send_signal(signal.SIGTERM)
    assert "interrupted" in study.ends_with(143)
    assert min(saves(tmp_path)) > before  # both runs have saved

    for seed in range(KILLS - 1):
        study, before = command("study", recipe, "--out", tmp_path), saves(tmp_path)
        study.until(lambda before=before: saves(tmp_path) != before)
        time.sleep(random.Random(seed).uniform(0, 0.2))
        (os.killpg if seed % 2 else os.kill)(study.pid, signal.SIGKILL)
        study.ends_with(-9)
    sva.run_study(recipe, out=tmp_path)
    assert (tmp_path / "results.csv").read_bytes() == undisturbed


def test_a_worker_that_dies_takes_no_other_call_with_it():
    calls = {"dies": lambda: os.kill(os.getpid(), signal.SIGKILL), "slow": partial(time.sleep, 1), "a": int, "b": int}
    endings = {}
    with started([{}, {}], "os") as workers:
        share_out(workers, calls.items(), endings.__setitem__)
    assert "killed" in str(endings.pop("dies")) and endings == dict.fromkeys(["slow", "a", "b"])


def test_more_seeds_train_only_the_new_runs(recipe, undisturbed, tmp_path):
    study = shutil.copytree(recipe.parent / "study", tmp_path / "study")
    before = saves(study)
    results = sva.run_study(recipe, out=study, seeds=2, only={"cell": "gru"})
    assert saves(study)[:-1] == before and len(results.groupby(["cell", "seed"])) == 3


def test_a_run_whose_data_changed_while_it_waited_is_refused(recipe, corpus_file, tmp_path):
    plan = load_recipe(recipe).with_data(str(shutil.copy(corpus_file, tmp_path)))
    run = plan.runs({})[0]
    identities = check(plan, [run], tmp_path / "study", True, None)[1]
    (tmp_path / corpus_file.name).write_text("".join(corpus_file.read_text().splitlines(True)[:-1]))
    with pytest.raises(InputError, match="changed since the study began: the data's SHA-256"):
        train_and_test(run, plan, tmp_path / "study", {}, identities[run.name], None)


@pytest.mark.parametrize(
    ("jobs", "devices", "expected"),
    [
        (None, 1, ["3", "5", "6", "7"] * 4),
        (3, 1, ["3", "5", "6"]),
        (None, 2, ["3,5", "6,7"]),
        (None, None, ["3,5,6,7"]),
    ],
)
def test_runs_take_the_gpus_in_turn(jobs, devices, expected, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5,6,7")
    monkeypatch.setattr(placement.loky, "cpu_count", lambda **_: 64)
    assert [each["CUDA_VISIBLE_DEVICES"] for each in placement.places(jobs, 100, 1, devices)] == expected


@pytest.mark.gpu
def test_a_study_uses_every_gpu(recipe, tmp_path):
    with started(placement.places(None, torch.cuda.device_count(), 1)) as workers:
        found = [each.submit(lambda: str(torch.cuda.get_device_properties(0).uuid)).result() for each in workers]
    assert len(set(found)) == len(workers)
    sva.run_study(recipe, out=tmp_path, set={"trainer.accelerator": "cuda"})
    assert folders.is_finished(tmp_path)


@pytest.mark.parametrize("executor", ["submitit-local", pytest.param("slurm", marks=pytest.mark.slurm)])
def test_submitted_runs_give_the_same_results_and_a_failed_one_is_a_hole(
    executor, recipe, undisturbed, command, tmp_path
):
    (blocked := tmp_path / "runs" / "gru-seed1").mkdir(parents=True)
    (blocked / "mine.txt").touch(), shutil.copy(recipe.parent / "study" / "provenance.json", tmp_path)
    content = yaml.safe_load(recipe.read_text()) | {"cases": [{"when": {"cell": "gru"}, "seeds": 2}]}
    (tmp_path / "r.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    output = command("study", tmp_path / "r.yaml", "--out", tmp_path, "--executor", executor).ends_with(2)
    assert "1 of 3 runs failed" in output and "holds files that lightning-sva did not write" in output
    assert (tmp_path / "results.csv").read_bytes() == undisturbed
    assert "left out: gru-seed1" in (tmp_path / "report.html").read_text()


@pytest.mark.slurm
def test_jobs_outlive_the_command_which_then_follows_them(recipe, undisturbed, command, tmp_path):
    arguments = "study", recipe, "--out", tmp_path, "--executor=slurm", "--submit=timeout_min=5"
    first = command(*arguments)
    first.until(lambda: len(list(tmp_path.glob("jobs/*.job.json"))) == 2)
    first.kill()
    job = yaml.safe_load(next(tmp_path.glob("jobs/*.job.json")).read_text())["id"]
    subprocess.run(["scontrol", "hold", job])
    second = command(*arguments)
    assert "jobs that were submitted earlier" in second.stdout.readline()
    subprocess.run(["scontrol", "release", job])
    second.ends_with(0)
    assert (tmp_path / "results.csv").read_bytes() == undisturbed and len(
        list(tmp_path.glob("jobs/*_submission.sh"))
    ) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"submit": {"partition": "a"}}, "needs --executor"),
        ({"executor": "pbs"}, "must be one of"),
        ({"executor": "slurm", "submit": {"nodes": 2}}, "one task on one node"),
        ({"executor": "submitit-local", "submit": {"timeout_min": "1h"}}, "cannot be submitted"),
    ],
)
def test_bad_executor_options_are_refused(options, message, recipe, tmp_path):
    with pytest.raises(InputError, match=message):
        sva.run_study(recipe, out=tmp_path / "out", **options)
