"""The parts of a study that need torch and Lightning. They run in the workers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from datamodules.base import SentenceDataModule
from datamodules.cache import locked
from datamodules.errors import InputError
from datamodules.sources import locate, registry
from lightning_sva.components import foreign_classes
from lightning_sva.report.wandb_options import Wandb
from lightning_sva.runs.assembly import Assembly
from lightning_sva.runs.checkpoints import BEST, load_model
from lightning_sva.runs.evaluation import run_stage
from lightning_sva.runs.folders import is_finished
from lightning_sva.runs.identity import differences, identity, require_same_run
from lightning_sva.runs.training import train
from lightning_sva.runs.trust import Trust
from lightning_sva.studies.analyses import ANALYSES
from lightning_sva.studies.further import probing_grid, test_further
from lightning_sva.studies.layout import FURTHER, TEST, further_tests, is_done, run_folder
from lightning_sva.studies.recipes import Recipe, Run
from probes.activations import require_layers


def check(
    recipe: Recipe, runs: Sequence[Run], study: Path, read_data: bool, trust: Trust
) -> tuple[dict[str, Any], dict[str, dict[str, Any]], int | None]:
    """Raises for a bad config, for bad data, and for a folder that holds another run, before anything is trained.

    Returns:
        What the study's provenance records of the data; each run's identity, by its name; and the most devices that a
        run takes, or None if one does not give a number.
    """
    hashes: dict[str, str] = {}
    identities: dict[tuple[str, ...], dict[str, Any]] = {}
    classes, devices, by_run = set(), [], {}
    for run in runs:
        point = tuple(run.point.values())
        if point not in identities:
            assembly = Assembly(recipe.flags(run), trust=trust)
            config, data = assembly.resolved(), assembly.datamodule
            _require_source(data)
            if measurer := ANALYSES[recipe.analysis].measurer():
                measurer.check(assembly, read_data)
            if read_data and config["data"]["class_path"] not in classes:
                assembly.model.prepare_for(data, "train", "validation", "test")
            identities[point] = identity(config, data.hashes if read_data else {})
            hashes |= data.hashes if read_data else {}
            deepest = getattr(assembly.model.network, "layers", None)
            if (probes := recipe.probes) and probes.covers(run.point) and isinstance(deepest, int):
                require_layers(probes.options.layers, deepest)
            devices.append(config["trainer"]["devices"])
            classes.add(config["data"]["class_path"])
        by_run[run.name] = identities[point] | recipe.seeding(run)
        if read_data:
            require_same_run(run_folder(study, run), by_run[run.name])
    if read_data and (probes := recipe.probes):
        hashes |= probing_grid(probes, 0).treebank.hashes
    most = max(devices) if all(isinstance(each, int) and each > 0 for each in devices) else None
    return {"data": hashes, "data_classes": sorted(classes)}, by_run, most


def train_and_test(
    run: Run, recipe: Recipe, study: Path, further: Mapping[str, Any], checked: Mapping[str, Any], wandb: Wandb | None
) -> None:
    """Leaves an ordinary run folder, with the test results of its best checkpoint inside.

    Args:
        checked: the run's identity when the study began, which may be days ago.
    """
    folder, assembly = run_folder(study, run), Assembly(recipe.flags(run), trust=None)
    if changes := differences(checked, identity(assembly.resolved(), assembly.datamodule.hashes)):
        raise InputError(f"its input has changed since the study began: {changes}")
    if further_tests(recipe) != further:
        raise InputError("a suite or the treebank has changed since the study began")
    with locked(folder.with_name(f".{folder.name}.lock")):  # a job of an earlier command may still be at it
        require_same_run(folder, checked)
        if not is_done(study, run, further):
            train(assembly, folder, wandb=wandb, point=run.point)
            _test(assembly, folder, run, recipe, further)


def _require_source(data: SentenceDataModule) -> None:
    """Refuses a path that leads nowhere. It reads no corpus, and a data set that can be downloaded passes."""
    parts = Path(path := getattr(data, "path", None) or "").parts
    if parts and parts[0] not in registry():
        try:
            locate(path)
        except InputError:
            _ = data.hashes  # raises, unless this is one of the DataModule's own names, such as ewt


def _test(assembly: Assembly, folder: Path, run: Run, recipe: Recipe, further: Mapping[str, Any]) -> None:
    model = load_model(folder, trust=foreign_classes(assembly.resolved()["model"]))  # the recipe has named them
    if not is_finished(folder / TEST):
        run_stage("test", model, assembly, folder / BEST, folder / TEST)
    if further:
        test_further(model, assembly.datamodule, recipe, run, folder / FURTHER, further)
