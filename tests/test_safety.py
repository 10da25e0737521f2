"""A stranger's files run no code. `stranger.py` stands for such code: importing it leaves a marker."""

import json
import os
import shutil
import sys

import fsspec
import pytest
import torch
import yaml

import lightning_sva as sva
from datamodules.errors import InputError
from lightning_sva.cli.main import main
from lightning_sva.networks.huggingface import load_pretrained
from lightning_sva.networks.lookup import find_class
from lightning_sva.runs.assembly import Assembly
from lightning_sva.runs.settings import typed_classes
from lightning_sva.runs.tracking import remembered
from lightning_sva.studies.jobs import check
from lightning_sva.studies.recipes import load_recipe

THING = {"class_path": "stranger.Thing"}
STRANGER = "open('ran', 'w').close()\nfrom lightning import Callback\nclass Thing(Callback): pass\n"


def with_network(**arguments):
    return {"model": {"init_args": {"network": {"init_args": arguments}}}}


@pytest.fixture(autouse=True)
def marker(tmp_path, monkeypatch):
    (tmp_path / "stranger.py").write_text(STRANGER)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "ran"
    sys.modules.pop("stranger", None)


@pytest.fixture
def config(tmp_path):
    def write(content, name="config.yaml"):
        (tmp_path / name).write_text(yaml.safe_dump(content))
        return name

    return write


@pytest.mark.parametrize(
    "content",
    [
        {"model": THING},
        {"model": {"init_args": {"network": THING}}},
        with_network(cell="stranger.Thing"),
        {"model": {"init_args": {"network": {"dict_kwargs": {"cell": "stranger.Thing"}}}}},
        {"data": "other.yaml"},
        *({"trainer": {key: THING}} for key in ("callbacks", "logger", "plugins", "profiler", "strategy")),
        {"trainer": {"strategy": {"class_path": "DDPStrategy", "init_args": {"ddp_comm_hook": "stranger.Thing"}}}},
    ],
)
def test_a_config_imports_no_foreign_class(content, config, marker):
    config(THING, "other.yaml")
    with pytest.raises(InputError, match=r"--trust stranger\.Thing"):
        Assembly(["--config", config(content)])
    assert not marker.exists()


@pytest.mark.parametrize(
    "command", ["test --ckpt_path {}", "predict", "fit --print_config", "fit --print_config=skip_null", "fit -h"]
)
def test_commands_that_do_not_train_ask_for_trust(command, trained, config, marker, capsys):
    name, *flags = command.format(trained()).split()
    assert main([name, "--config", config({"trainer": {"callbacks": [THING]}}), *flags]) == 2
    assert "--trust stranger.Thing" in capsys.readouterr().err and not marker.exists()


def test_a_class_comes_in_when_trusted_or_typed(trained, config, marker):
    stopping = {"class_path": "EarlyStopping", "init_args": {"monitor": "validation_loss"}}
    file = config({"trainer": {"callbacks": [THING, stopping]}})
    sva.predict(trained(), file, {"trainer.profiler": "PassThroughProfiler"}, out="out", trust=["stranger.Thing"])
    assert marker.exists()
    with pytest.raises(SystemExit) as stop:
        main(["fit", "--trainer.callbacks", "stranger.Thing", "--print_config"])
    assert not stop.value.code
    assert not typed_classes(["--config", "stranger.Thing", "--data.path=a.B", "--model", config({}, "c.YML")])


def test_free_form_options_build_nothing_even_for_training(config, marker):
    handler = {"class_path": "logging.FileHandler", "init_args": {"filename": "ran"}}
    with pytest.raises(InputError, match="cell_options"):
        sva.fit(config(with_network(cell_options={"forget_bias": handler, "more": [THING]})))
    assert not marker.exists()


def test_a_config_names_no_remote_file_and_the_parsers_settings_come_back(config):
    with fsspec.open("memory://trainer.yaml", "w") as file:
        file.write("max_epochs: 77")
    flags = ["--config", config({"trainer": "memory://trainer.yaml"})]
    with pytest.raises(InputError, match="Unable to load"):
        Assembly(flags)
    assert Assembly([*flags, "--trainer.callbacks=stranger.Thing"], trust=None).config.trainer.max_epochs == 77


def test_a_dry_run_imports_nothing_from_the_working_folder(config, marker, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each not in ("", str(tmp_path))])
    for name in ("loky", "pickle", "signal"):  # the workers' interpreters import these as they start
        shutil.copy("stranger.py", f"{name}.py")
    recipe = config({"grid": {"cell": {"key": "model.network.cell", "values": ["stranger.Thing"]}}})
    assert main(["study", recipe, "--dry-run"]) == 2
    assert "--trust stranger.Thing" in capsys.readouterr().err
    assert not marker.exists() and "PYTHONSAFEPATH" not in os.environ


def test_an_installed_class_finds_no_optional_import_in_the_working_folder(marker, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/hopeful.py").write_text("try: import stranger\nexcept ImportError: pass\nclass Own: pass\n")
    monkeypatch.setattr(sys, "path", [f"{tmp_path}/site", *(p for p in sys.path if p not in ("", str(tmp_path)))])
    assert find_class("hopeful.Own") and not marker.exists()
    assert find_class("stranger.Thing") and marker.exists()


def test_a_dry_run_refuses_missing_data_and_downloads_none(tmp_path):
    def dry_run(path):
        recipe = load_recipe("agreement").with_data(path)
        check(recipe, recipe.runs({})[:1], tmp_path, read_data=False, trust=())

    dry_run("linzen")
    with pytest.raises(InputError, match=r"missing\.tsv: no such file"):
        dry_run("missing.tsv")


def test_a_checkpoints_further_entries_import_nothing(trained, marker, tmp_path):
    run = shutil.copytree(trained(), tmp_path / "run")
    further = {
        "hyper_parameters": {"_instantiator": "stranger.Thing", "_class_path": "stranger.Thing"},
        "lightning_sva_settings": {r'trainer.callbacks={"class_path": "stranger\u002eThing"} #': 1},
    }
    torch.save(torch.load(run / "last.ckpt") | further, run / "last.ckpt")
    sva.predict(run / "last.ckpt")
    with pytest.raises(InputError, match="raise trainer"):
        sva.fit({"trainer.max_epochs": 1}, ckpt_path=run)
    assert not marker.exists()


@pytest.mark.parametrize("change", [{"model": None}, {"vocabulary": 3}])
def test_a_damaged_checkpoint_is_a_mistake_in_the_input(change, trained):
    checkpoint = torch.load(trained() / "best.ckpt")
    torch.save(checkpoint | {"lightning_sva": checkpoint["lightning_sva"] | change}, "bad.ckpt")
    with pytest.raises(InputError, match=r"bad\.ckpt: it is damaged"):
        sva.load_model("bad.ckpt")


@pytest.mark.parametrize("key", ["attn_implementation", "experts_implementation"])
def test_a_hugging_face_config_fetches_no_kernel(key, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2", key: "some/kernel"}))
    with pytest.raises(InputError, match=r"some/kernel.*--trust-remote-code"):
        load_pretrained(str(tmp_path), device=torch.device("cpu"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.yaml", "model: !!python/object/apply:os.mkdir [ran]"),
        ("results.csv", ""),
        ("provenance.json", '{"format": 1}'),
    ],
)
def test_a_result_folder_is_only_data(name, text, marker, tmp_path):
    (folder := tmp_path / "results").mkdir()
    (folder / "provenance.json").write_text('{"format": 1, "kind": "test", "finished": true}')
    (folder / "results.csv").write_text("metric,value\n")
    (folder / name).write_text(text)
    with pytest.raises(InputError, match="damaged"):
        sva.rebuild_report(folder)
    assert not marker.exists()


def test_a_wandb_id_is_no_path(tmp_path):
    (tmp_path / "wandb.json").write_text(json.dumps({"team/project": {"id": "*/../../.."}}))
    with pytest.raises(InputError, match="damaged"), remembered(tmp_path, sva.Wandb(entity="team", project="project")):
        pass
