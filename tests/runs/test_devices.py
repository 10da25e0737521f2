"""`sva eval` and `sva probe` over several devices."""

import os
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

import lightning_sva as sva
from datamodules.errors import InputError
from lightning_sva.runs.processes.devices import device_names, spread_over

PAIRS = [("cpu", "cpu,cpu"), pytest.param("cuda:0", "cuda:0,cuda:1", marks=pytest.mark.gpu(2))]


@pytest.mark.parametrize(("one", "two"), PAIRS)
def test_an_evaluation_is_that_of_one_device(one, two, trained, tmp_path):
    (tmp_path / "one.csv").write_text("good,bad\nthe man is old .,the man are old .\n")
    (tmp_path / "verbs.csv").write_text("sing,plur\nis,are\nhas,have\n")
    suites = ["nonce", tmp_path / "one.csv"] + ["syntaxgym"] * bool(os.environ.get("SVA_DATA_DIR"))
    for name, device in (("one", one), ("two", two)):
        sva.evaluate(
            trained("LanguageModel"), *suites, verbs=tmp_path / "verbs.csv", device=device, out=tmp_path / name
        )
    for file in (tmp_path / "one").glob("*.parquet"):
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "two" / file.name), pd.read_parquet(file), atol=1e-4)


@pytest.mark.parametrize(("one", "two"), PAIRS)
def test_the_vectors_and_those_of_the_untrained_control_are_those_of_one_device(
    one, two, trained, tmp_path, monkeypatch
):
    run, options, found = trained("LanguageModel"), {"tasks": "pos", "train_size": 100, "probe": "linear"}, []
    for name, device in (("one", one), ("two", two)):
        monkeypatch.setenv("SVA_CACHE_DIR", str(cache := tmp_path / f"cache-{name}"))
        sva.probe(run, "constructed", device=device, out=tmp_path / name, **options)
        found.append({str(file.relative_to(cache)): np.fromfile(file, np.float32) for file in cache.rglob("*.float32")})
    assert len(found[0]) == 4
    torch.testing.assert_close(*found, atol=1e-6, rtol=0)


def test_the_helpers_do_their_share_and_hold_the_same_model():
    def load(name, device):
        return SimpleNamespace(facts={"name": name}, pid=os.getpid())

    with spread_over(["cpu", "cpu"], load) as replicate:
        own = load("a", "cpu")
        found = list(replicate("a", own).map(lambda model, task: (task, model.pid == own.pid), own, range(3)))
        assert found == [(0, True), (1, False), (2, True)]
        with pytest.raises(InputError, match="b changed while"):
            list(replicate("b", own).map(lambda model, task: task, own, range(2)))
        with pytest.raises(InputError, match="give its name or its path"):
            replicate(own, own)


def test_devices_are_named_or_counted(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert [device_names(each) for each in ("auto", "all", 2)] == [["auto"], ["cpu"], ["cpu", "cpu"]]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for given in ("all", "2", "CUDA:0, cuda:1", [torch.device("cuda:0"), "cuda:1"]):
        assert device_names(given) == ["cuda:0", "cuda:1"]
    with pytest.raises(InputError, match="from 1 to 2, not 3"):
        device_names(3)
