"""Runs a trained model over a split, and writes what it said about each item."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.utilities import move_data_to_device

from datamodules.errors import InputError
from datamodules.files import sha256
from datamodules.splits import Split
from datamodules.suites.module import MarvinLinzenDataModule
from lightning_sva.components import describe, rebuild
from lightning_sva.objectives import Objective, state
from lightning_sva.objectives.processes import gathered
from lightning_sva.report.run_report import run_report
from lightning_sva.report.wandb_options import Wandb
from lightning_sva.runs import folders
from lightning_sva.runs.assembly import Assembly, quiet_lightning
from lightning_sva.runs.checkpoints import find_checkpoint, read_checkpoint, restore
from lightning_sva.runs.identity import differences
from lightning_sva.runs.processes import ranks
from lightning_sva.runs.processes.signals import holding_signals
from lightning_sva.runs.settings import Config, as_flags, flatten, names_a_file, typed_classes
from lightning_sva.runs.targeted import evaluate
from lightning_sva.runs.tracking import mirror_evaluation
from lightning_sva.scoring.breakdowns import measure
from lightning_sva.scoring.intervals import Estimate
from lightning_sva.scoring.matches import measure_matches
from lightning_sva.scoring.sources import source_scores
from lightning_sva.scoring.verb_forms import measure_forms

Command = Literal["validate", "test", "predict"]
Place = str | os.PathLike[str]

_SPLITS: dict[Command, Split] = {"validate": "validation", "test": "test", "predict": "predict"}


def test(
    model: Place,
    *configs: Config,
    out: Place | None = None,
    trust: Collection[str] = (),
    flags: Sequence[str] = (),
    wandb: bool | Wandb = False,
) -> pd.DataFrame:
    """Scores a trained model on test data, and returns the results. `attrs["folder"]` names the output folder.

    Args:
        model: a run folder or a checkpoint.
        configs: changes to the data, which is by default the model's own, or to the Trainer. See `fit`.
        out: the output folder; by default a new one beside the checkpoint.
        trust: classes from outside this project that the checkpoint or a config file may import.
        flags: further LightningCLI flags.
        wandb: also add the results to the model's run in Weights & Biases.
    """
    return _run("test", model, as_flags(configs, flags), out, trust, Wandb.of(wandb))


def validate(
    model: Place,
    *configs: Config,
    out: Place | None = None,
    trust: Collection[str] = (),
    flags: Sequence[str] = (),
    wandb: bool | Wandb = False,
) -> pd.DataFrame:
    """Like `test`, on the validation split."""
    return _run("validate", model, as_flags(configs, flags), out, trust, Wandb.of(wandb))


def predict(
    model: Place, *configs: Config, out: Place | None = None, trust: Collection[str] = (), flags: Sequence[str] = ()
) -> pd.DataFrame:
    """Like `test`, but returns the model's output for each test item, or each line of a text, in input order."""
    return _run("predict", model, as_flags(configs, flags), out, trust, None)


def run_stage(
    command: Command, model: Objective, assembly: Assembly, path: Path, folder: Path, report: bool = False
) -> pd.DataFrame:
    """Writes the tables of one evaluation of the model from the checkpoint `path`, and returns the main one."""
    data, collector = assembly.datamodule, _Collector()
    folders.require_unused(folder, command)
    model.prepare_for(data, _SPLITS[command])

    def begin() -> None:
        held.enter_context(folders.claimed(folder))
        folders.require_unused(folder, command)
        facts = {"checkpoint": path.absolute(), "checkpoint_sha256": sha256(path), "data": data.hashes}
        folders.begin(folder, command, assembly.resolved(), **facts, notices=data.notices)

    def write(outputs: list[dict[str, Any]]) -> pd.DataFrame:
        if not outputs:
            raise InputError("the Trainer's limit on batches leaves nothing to score")
        table = data.judged(_join(data.items(_SPLITS[command]), outputs), _SPLITS[command])
        if command == "predict":
            folders.write_table(table, folder / "predictions.csv")
        else:
            folders.write_table(table, folder / "items.parquet")
            table = _measured(table, model)
            folders.write_table(table, folder / "results.csv")
            if report:
                run_report(table, assembly.resolved(), folders.read_provenance(folder)).write(folder)
        folders.finish(folder)
        table.attrs["folder"] = str(folder)
        return table

    with quiet_lightning(), ExitStack() as held:
        trainer = assembly.make_trainer(folder, collector)
        if ranks.must_launch(trainer):
            assembly.require_importable()
            return ranks.launch(trainer.num_devices, partial(run_stage, command, model, assembly, path, folder, report))
        ranks.join(trainer)
        ranks.on_first(trainer, begin)
        options = {"return_predictions": False} if command == "predict" else {"verbose": False}
        with holding_signals(at_once=True):
            getattr(trainer, command)(model, datamodule=data, **options)
        outputs = [each for of_rank in gathered(trainer, collector.outputs) for each in of_rank]
        return ranks.on_first(trainer, partial(write, outputs))


def _run(
    command: Command, name: Place, flags: list[str], out: Place | None, trust: Collection[str], wandb: Wandb | None
) -> pd.DataFrame:
    path = find_checkpoint(name)
    with folders.reading(path):
        checkpoint = read_checkpoint(path)
        model, own_data = restore(checkpoint, trust), rebuild(state.entry_of(checkpoint)["data"], trust)
    assemble = partial(Assembly, command=command, trust=[*trust, *typed_classes(flags)])
    assembly = _assemble(assemble, describe(model), describe(own_data), flags)
    for option in model.adjustable if type(assembly.model) is type(model) else ():
        setattr(model, option, getattr(assembly.model, option))
    if changes := differences(flatten(describe(model), "model."), flatten(describe(assembly.model), "model.")):
        raise InputError(f"{path} fixes the model, but {changes}")
    if model.nouns_only and not getattr(assembly.given_data, "nouns_only", False):
        raise InputError(f"{path} was trained on nouns alone, so it needs data with nouns_only")
    with folders.chosen(out, path.parent, command, not ranks.is_launched(assembly.wants_several)) as folder:
        if command == "test" and isinstance(assembly.given_data, MarvinLinzenDataModule):
            devices = _devices_of(assembly, folder)
            table = evaluate(path, assembly.given_data, out=folder, narrow=True, trust=trust, device=devices)
        else:
            table = run_stage(command, model, assembly, path, folder, report=True)
    if ranks.is_first():
        mirror_evaluation(path.parent, folder, wandb)
    return table


def _devices_of(assembly: Assembly, folder: Path) -> list[str]:
    with quiet_lightning():
        trainer = assembly.make_trainer(folder)
    if trainer.world_size > 1 and not ranks.must_launch(trainer):
        raise InputError("a set of pairs is spread over the devices of one node; start it without torchrun or srun")
    return list(map(str, getattr(trainer.strategy, "parallel_devices", [trainer.strategy.root_device])))


def _assemble(
    assemble: Callable[[list[str]], Assembly], model: dict[str, Any], data: dict[str, Any], flags: list[str]
) -> Assembly:
    """The flags on top of the checkpoint's settings. Another file inherits no cap, and another class nothing."""
    own = data["init_args"]
    if "path" in own or not names_a_file(flags):
        assembly = assemble(as_flags([{"model": model, "data": data}], flags))
        given = describe(assembly.given_data)
        if given["class_path"] == data["class_path"]:
            if given["init_args"].get("path") == own.get("path"):
                return assembly
            uncapped: dict[str, Any] = {"data.test_size": None, "data.validation_size": None}
            uncapped |= {"data.schedule": "all"} if "schedule" in own else {}  # a schedule brings its own test verbs
            return assemble(as_flags([{"model": model, "data": data}, uncapped], flags))
    return assemble(as_flags([{"model": model}], flags))


def _measured(items: pd.DataFrame, model: Objective) -> pd.DataFrame:
    if own := {"past-tense": measure_forms, "seq2seq": measure_matches}.get(model.task):
        return own(items, _of_run(model))
    return measure(items, source_scores(items, model.ratios) | _of_run(model))


def _of_run(model: Objective) -> dict[str, Estimate]:
    found, best = {"train_rows": Estimate(model.record.rows, model.record.rows)}, model.history.best
    if best and model.history.at_chance is not None:
        found["at_chance"] = Estimate(float(model.history.at_chance), int(best["validation_sentences"]))
    return found


def _join(items: pd.DataFrame, outputs: list[dict[str, Any]]) -> pd.DataFrame:
    """One row per example, in input order, and one per skipped item."""
    said = pd.DataFrame({name: _stack([each[name] for each in outputs]) for name in outputs[0]})
    if "margin" in said:
        said["correct"] = said["margin"] > 0  # a tie is wrong
    said = said.astype(dict.fromkeys(said.select_dtypes(bool), "boolean"))
    table = items.rename_axis("item").reset_index().merge(said, on="item", how="left")
    unanswered = (table["skipped"] == "") & ~table["item"].isin(said["item"])  # under a limit on batches
    table["skipped"] = table.pop("skipped").mask(unanswered, "not run")
    return table


def _stack(parts: list[Any]) -> Any:
    return torch.cat(parts).numpy() if torch.is_tensor(parts[0]) else [text for part in parts for text in part]


class _Collector(Callback):
    """Keeps what each step returns."""

    def __init__(self) -> None:
        self.outputs: list[dict[str, Any]] = []

    def on_test_batch_end(self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any, **__: Any) -> None:
        if len(outputs["item"]):
            self.outputs.append(move_data_to_device(outputs, "cpu"))

    on_validation_batch_end = on_predict_batch_end = on_test_batch_end
