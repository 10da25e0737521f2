import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from wandb.proto.wandb_internal_pb2 import Record

import lightning_sva as sva
from datamodules.errors import InputError
from lightning_sva.cli.main import main
from lightning_sva.objectives import Objective
from lightning_sva.report import wandb_run
from lightning_sva.runs import folders
from lightning_sva.runs.processes.signals import Stopped
from lightning_sva.runs.settings import as_flags, shipped_configs


def recorded(folder):
    """The records of the folder's one offline run, by kind. The log is LevelDB's, in blocks of 32 KiB."""
    (file,) = folder.glob("wandb/offline-run-*/*.wandb")
    data, place, pending, records = file.read_bytes(), 7, b"", {}
    while place + 7 <= len(data):
        if (room := -place % 32768) in range(1, 7):
            place += room
            continue
        size, part = int.from_bytes(data[place + 4 : place + 6], "little"), data[place + 6]
        pending, place = pending + data[place + 7 : place + 7 + size], place + 7 + size
        if part in (1, 4):  # a whole record, or its last part
            record, pending = Record.FromString(pending), b""
            kind = record.WhichOneof("record_type")
            records.setdefault(kind, []).append(getattr(record, kind))
    return records


@pytest.fixture(autouse=True)
def _no_swallowed_failure(caplog):
    yield
    assert not [each.message for each in caplog.get_records("call") if "wandb failed" in each.message]


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def interrupted(config, folder, wandb, monkeypatch):
    step = Objective.training_step
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        stop = lambda model: model.global_step == 15 and signal.raise_signal(signal.SIGTERM)  # noqa: E731
        patch.setattr(Objective, "training_step", lambda model, batch: stop(model) or step(model, batch))
        sva.fit(config, out=folder, wandb=wandb)


@pytest.fixture(scope="module")
def finished_study(tiny, tmp_path_factory):
    folder, cells = tmp_path_factory.mktemp("study"), {"lstm": "lstm", "a|b <i>[x](y)": "gru"}
    recipe = {
        "title": "Rule / shortcut?",
        "base": tiny,
        "grid": {"cell": {"key": "model.network.cell", "values": cells}},
    }
    (folder / "r.yaml").write_text(yaml.safe_dump(recipe, sort_keys=False))
    sva.run_study(folder / "r.yaml", out=folder / "study")
    return folder / "study"


@pytest.fixture
def study(finished_study, tmp_path):
    return shutil.copytree(finished_study, tmp_path / "study")


def test_an_offline_run_holds_config_curves_tables_figures_and_can_be_synced(tiny, server, tmp_path, monkeypatch):
    interrupted(tiny, tmp_path, sva.Wandb(offline=True), monkeypatch)
    (tmp_path / "my_results.csv").write_text("n,text\n,private\n")
    curves = sva.fit(tiny, out=tmp_path, wandb=sva.Wandb(offline=True, checkpoints=True))
    results = sva.test(tmp_path, wandb=sva.Wandb(offline=True))
    records, (recording,) = recorded(tmp_path), tmp_path.glob("wandb/offline-run-*")
    config = values(records["run"][0].config.update)
    assert (config["model.network.hidden_width"], config["data.train_size"], config["trainer.max_epochs"]) == (
        20,
        400,
        2,
    )
    *rows, media = (values(each.item) for each in records["history"])
    assert [row["validation_loss"] for row in rows] == pytest.approx(
        curves.query("metric == 'validation_loss'")["value"].tolist()
    )
    table = json.loads((recording / "files" / media["test/results.path"]).read_text())
    assert pd.DataFrame(table["data"], columns=table["columns"])["value"].tolist() == pytest.approx(
        results["value"].tolist()
    )
    for name in ("figures/curves", "test/figures/accuracy-by-attractors"):
        assert (recording / "files" / media[f"{name}.path"]).read_bytes() == (tmp_path / f"{name}.png").read_bytes()
    summary = values(item for each in records["summary"] for item in each.update)
    assert summary["test/accuracy"] == pytest.approx(results.query("metric == 'accuracy'")["value"].iloc[0])
    (model,) = (each for each in records["artifact"] if each.type == "model")
    assert model.manifest.contents[0].local_path.startswith(str(tmp_path))
    assert not server.calls and not {"output_raw", "environment"} & set(records) and not records["run"][0].host

    subprocess.run([sys.executable, "-m", "wandb", "sync", recording], check=True, timeout=120, cwd=tmp_path)
    assert [row["_step"] for row in server.history[records["run"][0].run_id]] == [13, 26, 27]
    assert any(name.endswith("test/results.csv") for name in server.files) and "my_results" not in str(server.files)


def test_a_resumed_online_run_is_one_run_with_each_validation_once(tiny, server, tmp_path, monkeypatch, capfd):
    interrupted(tiny, tmp_path, True, monkeypatch)
    assert [[row["_step"] for row in rows] for rows in server.history.values()] == [[13]]
    sva.fit(tiny, out=tmp_path, wandb=True)
    (rows,), calls = server.history.values(), len(server.calls)
    assert [(run["program"], run.get("host") or "") for run in server.runs.values()] == [("sva", "")]
    assert "Tried to log" not in capfd.readouterr().err
    assert [row.get("epoch") for row in rows] == [1, 2, None] and len(server.runs) == 1
    assert not [each for each in server.variables("CreateArtifact") if each["input"]["artifactTypeName"] == "model"]
    sva.fit(tiny, out=tmp_path, wandb=True)
    assert len(server.calls) == calls


@pytest.mark.parametrize("fault", ["no key", "dead server", "refusal", "damaged state"])
def test_no_fault_of_wandbs_costs_the_run(fault, tiny, trained, server, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(wandb_run, "_START_SECONDS", 2)
    if fault == "no key":
        monkeypatch.delenv("WANDB_API_KEY")
    elif fault == "dead server":
        server.shutdown(), server.server_close()
    elif fault == "refusal":
        server.refused = {"UpsertBucket"}
    else:
        interrupted(tiny, tmp_path, False, monkeypatch)
        (tmp_path / "wandb.json").write_text("[")
    sva.fit(tiny, out=tmp_path, wandb=True)
    assert folders.is_finished(tmp_path) and "wandb" in caplog.text
    assert (tmp_path / "curves.csv").read_text() == (trained() / "curves.csv").read_text()
    assert fault == "damaged state" or len(recorded(tmp_path)["history"]) == 3


def test_a_study_is_one_group_with_a_run_for_each_and_one_for_its_tables(study, server):
    sva.run_study(study / "config.yaml", out=study, seeds=2, only={"cell": "lstm"}, wandb=sva.Wandb(offline=True))
    runs = [recorded(folder)["run"][0] for folder in (study, *study.glob("runs/[!.]*"))]
    assert [run.job_type for run in runs] == ["results"] + ["training"] * 3
    assert len({run.run_group for run in runs}) == 1 and len({run.run_id for run in runs}) == 4
    media = values(recorded(study)["history"][0].item)
    assert {"results.path", "summary.path", "figures/accuracy-by-attractors.path"} <= set(media)
    assert "test/results.path" in values(recorded(study / "runs" / "lstm-seed1")["history"][-1].item)
    assert not server.calls and not list(study.glob("**/wandb/**/*items*"))


def test_a_report_is_made_once_then_updated_and_shared_only_on_request(study, server, capsys):
    assert main(["report", str(study), "--wandb"]) == 0
    assert f"{server.url}/team/lightning-sva/reports/Rule-shortcut--V1\n" in capsys.readouterr().out
    (view,) = server.variables("upsertView")
    blocks, text = json.loads(view["spec"])["blocks"], view["spec"]
    assert view["displayName"] == "Rule / shortcut?" and "An attractor is a noun" in text
    table = next(block["content"] for block in blocks if block["type"] == "markdown-block")
    accuracy = folders.read_table(study / "summary.csv").query("metric == 'accuracy' and attractors == '0'")["value"]
    assert f"{accuracy.iloc[0]:.3f}"[1:] in table and r"a\|b \<i\>\[x\]\(y\)" in table

    # Each panel finds its runs, and they have what it shows.
    for grid in (block["metadata"] for block in blocks if block["type"] == "panel-grid"):
        wanted = {each["key"]["name"]: each["value"] for each in grid["runSets"][0]["filters"]["filters"]}
        runs = [
            name
            for name, run in server.runs.items()
            if (run["groupName"], run["jobType"]) == (wanted["group"], wanted["jobType"])
        ]
        assert len(runs) == (2 if wanted["jobType"] == "training" else 1)
        for panel in grid["panelBankSectionConfig"]["panels"]:
            keys = {*panel["config"].get("mediaKeys", []), *panel["config"].get("metrics", [])}
            assert keys and all(keys <= {key for row in server.history[name] for key in row} for name in runs)

    uploads = len(server.files)
    assert sva.rebuild_report(study, wandb=True).attrs["url"].endswith("--V1") and not server.tokens
    for _ in range(2):
        assert sva.rebuild_report(study, wandb=True, share=True).attrs["url"].endswith("--V1?accessToken=secret")
    assert [each["id"] for each in server.variables("upsertView")] == [None, "V1", "V1", "V1"]
    assert len(server.tokens) == 1 and len(server.files) == uploads


def test_a_report_whose_runs_are_refused_fails_and_is_not_shared(study, server):
    server.refused = {"UpsertBucket"}
    assert main(["report", str(study), "--wandb", "--share"]) == 1 and not server.tokens
    server.refused = set()
    assert sva.rebuild_report(study, wandb=True).attrs["url"].endswith("--V1") and len(server.runs) == 3


def test_an_evaluation_has_a_report_too(trained, server, tmp_path):
    sva.evaluate(trained(), pd.DataFrame({"good": ["the man is old ."], "bad": ["the man are old ."]}), out=tmp_path)
    assert (
        "/other/pairs/reports/"
        in sva.rebuild_report(tmp_path, wandb=sva.Wandb(entity="other", project="pairs")).attrs["url"]
    )


@pytest.mark.parametrize(
    ("environment", "options", "message"),
    [
        ({"WANDB_MODE": "offline"}, {"wandb": True}, "set to offline"),
        ({"WANDB_API_KEY": ""}, {"wandb": True}, "wandb login"),
        ({}, {"share": True}, "needs --wandb"),
    ],
)
def test_a_report_is_refused_before_anything_is_sent(environment, options, message, study, server, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message):
        sva.rebuild_report(study, **options)
    assert not server.calls


def test_the_sweeps_command_reports_its_metric_under_the_agents_id(tiny, tmp_path, monkeypatch):
    sweep = yaml.safe_load((shipped_configs() / "sweep.yaml").read_text())
    chosen = [f"--{name}={each.get('min') or each['values'][1]}" for name, each in sweep["parameters"].items()]
    for name, value in {"WANDB_SWEEP_ID": "s", "WANDB_RUN_ID": "given", "WANDB_MODE": "offline"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    assert main([*sweep["command"][2:-1], *as_flags([tiny]), *chosen]) == 0
    assert not list(Path(sva.fit(tiny, wandb=True).attrs["folder"]).glob("wandb/*run*"))
    records = recorded(tmp_path / "runs" / "grammaticality")
    assert (records["run"][0].run_id, records["run"][0].sweep_id) == ("given", "s")
    assert sweep["metric"]["name"] in values(item for each in records["summary"] for item in each.update)


WATCH = """
import os, sys
def note(event, arguments):
    is_wandb = event == "import" and arguments[0] == "wandb"
    if is_wandb or event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(event, arguments, file=open(os.environ["NOTES"], "a"), flush=True)
sys.addaudithook(note)
open(os.environ["NOTES"] + str(os.getpid()), "w")
"""


def test_by_default_no_process_opens_a_connection_or_even_imports_wandb(study, command, server, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    watched = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]), "NOTES": str(tmp_path / "notes")}
    command("study", study / "config.yaml", "--out", study, "--seeds=2", "--only=cell=lstm", env=watched).ends_with(0)
    assert len(list(tmp_path.glob("notes?*"))) > 1 and not (tmp_path / "notes").exists() and not server.calls
