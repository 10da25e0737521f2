"""The parts of a study that need torch and Lightning. They run in the workers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lightning_sva.components import foreign_classes
from lightning_sva.runs.assembly import Assembly
from lightning_sva.runs.checkpoints import BEST, load_model
from lightning_sva.runs.evaluation import run_stage
from lightning_sva.runs.folders import is_finished
from lightning_sva.runs.identity import identity, require_same_run
from lightning_sva.runs.training import train
from lightning_sva.studies.further import probing_grid, test_further
from lightning_sva.studies.layout import FURTHER, TEST, run_folder
from lightning_sva.studies.recipes import Recipe, Run
from probes.activations import require_layers


def check(recipe: Recipe, runs: Sequence[Run], study: Path, read_data: bool) -> dict[str, Any]:
    """Raises for a bad config, for bad data, and for a folder that holds another run, before anything is trained.

    Returns:
        What the study's provenance records of the data.
    """
    hashes: dict[str, str] = {}
    identities: dict[tuple[str, ...], dict[str, Any]] = {}
    classes = set()
    for run in runs:
        point = tuple(run.point.values())
        if point not in identities:
            assembly = Assembly(recipe.flags(run))
            config, data = assembly.resolved(), assembly.datamodule
            if read_data and config["data"]["class_path"] not in classes:
                assembly.model.prepare_for(data, "train", "validation", "test")
            identities[point] = identity(config, data.hashes if read_data else {})
            hashes |= data.hashes if read_data else {}
            deepest = getattr(assembly.model.network, "layers", None)
            if (probes := recipe.probes) and probes.covers(run.point) and isinstance(deepest, int):
                require_layers(probes.options.layers, deepest)
            classes.add(config["data"]["class_path"])
        if read_data:
            require_same_run(run_folder(study, run), identities[point] | {"seed_everything": run.seed})
    if read_data and (probes := recipe.probes):
        hashes |= probing_grid(probes, 0).treebank.hashes
    return {"data": hashes, "data_classes": sorted(classes)}


def train_and_test(run: Run, recipe: Recipe, study: Path, further: Mapping[str, Any]) -> None:
    """Leaves an ordinary run folder, with the test results of its best checkpoint inside."""
    folder, assembly = run_folder(study, run), Assembly(recipe.flags(run))
    train(assembly, folder, point=run.point)
    model = load_model(folder, trust=foreign_classes(assembly.resolved()["model"]))  # the recipe has named them
    if not is_finished(folder / TEST):
        run_stage("test", model, assembly, folder / BEST, folder / TEST)
    if further:
        test_further(model, assembly.datamodule, recipe, run, folder / FURTHER, further)
