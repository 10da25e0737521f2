"""What a released version wrote must open, whole, in this one. Never rewrite an archive here; add one for a new format.

Each holds a study with its runs, an evaluation and a probe, with their inputs but without their reports.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import lightning_sva as sva
from lightning_sva.runs.folders import read_table


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem, autouse=True)
def _unpacked(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["lm", "classifier"])
def test_a_checkpoint_gives_the_scores_that_it_gave(name):
    stored = read_table(Path("eval/items.csv")).query("model == @name")
    found = sva.score(f"study/runs/{name}-seed0", "pairs.csv")
    for column in ("logp_good", "logp_bad"):
        assert found[column].tolist() == pytest.approx(stored[column].astype(float).tolist(), abs=1e-4)


def test_a_checkpoint_trains_on():
    quiet = {"trainer.enable_progress_bar": False, "trainer.accelerator": "cpu"}
    curves = sva.fit({"trainer.max_epochs": 2}, quiet, ckpt_path="study/runs/lm-seed0", out="further")
    stored = read_table(Path("study/runs/lm-seed0/curves.csv"))
    pd.testing.assert_frame_equal(curves.head(len(stored)), stored, check_dtype=False)
    assert len(curves) == 2 * len(stored)


@pytest.mark.parametrize("folder", ["study", "study/runs/lm-seed0/study-test", "eval", "probe"])
def test_a_folder_gives_its_table_and_a_report(folder):
    stored = read_table(Path(folder, "results.csv"))
    assert sva.rebuild_report(folder)["value"].tolist() == pytest.approx(stored["value"].tolist(), nan_ok=True)
    assert "<table" in Path(folder, "report.html").read_text()


def test_a_study_knows_its_finished_runs():
    statuses = sva.run_study("recipe.yaml", out="study", seeds=2, dry_run=True)["status"]
    assert sorted(statuses) == ["finished", "finished", "new", "new"]
