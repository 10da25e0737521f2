import subprocess
import sys
from pathlib import Path

import pytest

from lightning_sva.cli.main import main
from lightning_sva.runs.settings import as_flags

ROOT = Path(__file__).parents[2]


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", ROOT / "cli.py", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "study" in done.stdout
    assert "argparse" in imported and not imported & {"torch", "lightning", "pandas", "numpy"}


def test_fit_validate_test_predict_and_report(tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["fit", "--config", "cell/decay", "--config=objective/number", *as_flags([tiny])]) == 0
    assert "Run folder: runs/number" in capsys.readouterr().out
    for command in ("validate", "test", "predict"):
        assert main([command, "--ckpt_path", "runs/number"]) == 0
    assert "attractors: 4+" in capsys.readouterr().out
    assert (tmp_path / "runs/number/predict/predictions.csv").exists()
    (tmp_path / "runs/number/test/report.html").unlink()
    assert main(["report", "runs/number/test"]) == 0
    assert "NumberPredictor" in (tmp_path / "runs/number/test/report.html").read_text()


def test_the_demo_runs_and_says_that_its_data_is_synthetic(tmp_path, capsys):
    flags = ["study", "demo", f"--out={tmp_path}", "--seeds=1", "--only", "cell=gru", "--only", "objective=classifier"]
    flags += ["--set", "data.size=2000", "--set", "trainer.max_epochs=1"]
    assert main(flags) == 0
    assert "synthetic" in capsys.readouterr().out
    assert "The data is synthetic" in (tmp_path / "report.html").read_text()
    assert main([*flags, "--only", "cell=lstm", "--dry-run"]) == 0
    assert [line.split()[-1] for line in capsys.readouterr().out.splitlines()[1:]] == ["new"] * 2 + ["finished"] * 2


@pytest.mark.parametrize(
    ("arguments", "expected"), [("study --list", "agreement-paper"), ("data list", "linzen_simple")]
)
def test_listings(arguments, expected, capsys):
    assert main(arguments.split()) == 0
    assert expected in capsys.readouterr().out


def test_lightning_clis_own_flags_work(capsys):
    with pytest.raises(SystemExit) as stop:
        main(["fit", "--config", "cell/gru", "--print_config"])
    assert not stop.value.code and "cell: gru" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("fit --data.path missing.tsv", "missing.tsv: no such file"),
        ("fit --model.network.hiden_width 3", "hiden_width"),
        ("fit --model.network.layers many", "many"),
        ("fit --model.network.cell lsmt", "unknown cell 'lsmt'"),
        ("fit --model LanguageModle", "LanguageModle"),
        ("fit --model LanguageModel --model.network.bidirectional true", "cannot be bidirectional"),
        ("fit --data.sampling selectiv", "selectiv"),
        ("fit --config missing.yaml", "missing.yaml"),
        ("fit --data.size 500 --trainer.accelerator cpu --trainer.num_nodes 2", "torchrun or srun"),
        ("fit --data.path a.tsv --config data/constructed", "a later setting picks ConstructedDataModule"),
        ("fit --seed_everything -1", "seed_everything must be"),
        ("fit --data.size 500 --trainer.max_epochs 0", "no step to train"),
        ("fit --data.size 500 --trainer.val_check_interval 500", "an epoch has"),
        ("test", "needs --ckpt_path"),
        ("test --ckpt_path nowhere", "no such run folder"),
        ("study agreemnt", "no study of that name"),
        ("data get nothing", "no data set is called"),
        ("report .", "no results"),
    ],
)
def test_a_mistake_exits_with_two_and_a_few_lines(arguments, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    message = capsys.readouterr().err
    assert expected in message and len(message.splitlines()) <= 6
    assert not list(tmp_path.iterdir())
