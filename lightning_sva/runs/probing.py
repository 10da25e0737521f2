"""`sva probe`: any model's layers on any treebank."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import asdict, fields
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from datamodules.errors import InputError
from datamodules.files import replacing
from datamodules.sources import portable
from datamodules.treebanks.catalog import load_treebank
from datamodules.treebanks.spacy_labels import DEFAULT_PIPELINE
from datamodules.treebanks.treebank import Treebank
from lightning_sva.report.probe_report import probe_report
from lightning_sva.runs import folders
from lightning_sva.runs.models import Place, load_encoder
from lightning_sva.runs.processes.devices import device_names, find_device, spread_over
from lightning_sva.runs.targeted import as_text, model_names
from lightning_sva.scoring.probe_results import measure_probe
from probes.activations import layer_widths
from probes.grid import Grid, Outcome
from probes.options import Options
from probes.protocols import WordEncoder
from probes.replicas import ALONE, Replicas

KIND = "probe"


def probe(
    model: Any,
    treebank: Place | Treebank,
    *,
    out: Place | None = None,
    spacy_model: str = DEFAULT_PIPELINE,
    **options: Any,
) -> pd.DataFrame:
    """Probes a frozen model's layers, and returns the results. `attrs["folder"]` names the output folder.

    Args:
        model: anything that `load_encoder` takes.
        treebank: anything that `load_treebank` takes, or its result.
        out: the output folder; by default a new one under `runs`.
        spacy_model: the spaCy pipeline that labels raw text.
        options: those of `probes.options.Options`, such as `tasks`, and those of `load_encoder`. Here
            `device` may also be a list, a count or "all": those extract the vectors, and the first trains the probes.
    """
    with folders.chosen(out, Path("runs"), KIND) as folder, ExitStack() as held:
        results = _probe(model, treebank, folder, spacy_model, options, held)
    results.attrs["folder"] = str(folder)
    return results


def _probe(
    model: Any, treebank: Place | Treebank, folder: Path, spacy_model: str, options: dict[str, Any], held: ExitStack
) -> pd.DataFrame:
    folders.require_unused(folder, KIND)
    settings = Options(**{each.name: options.pop(each.name) for each in fields(Options) if each.name in options})
    grid = Grid(
        treebank if isinstance(treebank, Treebank) else load_treebank(treebank, spacy_model=spacy_model), settings
    )
    devices = device_names(options.get("device", "auto"))
    load: Callable[..., WordEncoder] = partial(load_encoder, **options)
    replicate = held.enter_context(spread_over(devices, load))
    encoder, device = load(model, device=devices[0]), find_device(devices[0])
    replicas = replicate(model, encoder)
    layer_widths(encoder, grid.treebank, grid.split["test"][0], settings.layers)  # fails before a folder is made
    config = {
        "model": as_text(model),
        "treebank": treebank.name if isinstance(treebank, Treebank) else portable(treebank),
        "spacy_model": os.fspath(spacy_model),
        **asdict(settings) | {"tasks": [task.name for task in grid.tasks]},
        **{key: as_text(value) for key, value in options.items()},
    }
    facts = getattr(encoder, "facts", {})
    with folders.claimed(folder):
        folders.require_unused(folder, KIND)
        models = {next(iter(model_names(model))): facts}
        packages = ["transformers"] * ("architecture" in facts)
        folders.begin(
            folder, KIND, config, packages, models=models, data=grid.treebank.hashes, threads=torch.get_num_threads()
        )
        results, described = write_probes(grid, encoder, device, folder, "", replicas=replicas)
        folders.amend(folder, probing=described)
        probe_report(results, folders.read_provenance(folder)).write(folder)
        folders.finish(folder)
    return results


def write_probes(
    grid: Grid,
    encoder: WordEncoder,
    device: torch.device,
    folder: Path,
    prefix: str,
    progress: bool = True,
    replicas: Replicas = ALONE,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Writes results.csv and items.parquet after `prefix`. Returns the results, and what the provenance keeps."""
    treebank, results, writer, test = grid.treebank, [], None, grid.split["test"]
    seen = test[np.isin(treebank.keys[test].view(np.int64), getattr(encoder, "sentence_keys", test[:0]))]
    if len(seen) == len(test):
        raise InputError(f"{treebank.name}: the model was trained on all the sentences that would test its probes")
    grid = Grid(treebank, grid.options, barred=seen) if len(seen) else grid
    left_out = f"{len(seen):,} of the {len(test):,} test sentences are left out, since the model was trained on them."
    with replacing(folder / f"{prefix}items.parquet") as draft, ExitStack() as stack:
        for _, of_layer in groupby(grid.run(encoder, device, progress, replicas), lambda outcome: outcome.layer):
            outcomes = list(of_layer)
            results += [
                _labelled(each, measure_probe(each.items, each.task.metric, each.measurements)) for each in outcomes
            ]
            items = _stacked_items(outcomes)
            writer = writer or stack.enter_context(pq.ParquetWriter(draft, items.schema))
            writer.write_table(items)
    order = {task.name: index for index, task in enumerate(grid.tasks)}
    table = pd.concat(results).sort_values("task", key=lambda names: names.map(order), kind="stable", ignore_index=True)
    folders.write_table(table, folder / f"{prefix}results.csv")
    return table, {
        "treebank": treebank.name,
        "notices": treebank.notices + [left_out] * bool(len(seen)),
        "sentences": {part: len(rows) for part, rows in grid.split.items()},
        "unknown_share": grid.unknown_words(encoder).sum() / treebank.words.lengths[grid.split["test"]].sum(),
        "columns": {task.name: task.column for task in grid.tasks if task.column},
        "options": asdict(grid.options),
    }


def _labelled(outcome: Outcome, table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"task": outcome.task.name, "layer": outcome.layer}, table.index).join(table)


def _stacked_items(outcomes: Iterable[Outcome]) -> pa.Table:
    """A baseline that only some tasks have is empty for the others."""
    tables = [
        _labelled(each, each.items.astype(dict.fromkeys(each.items.filter(like="correct"), "boolean")))
        for each in outcomes
    ]
    return pa.Table.from_pandas(pd.concat(tables, ignore_index=True), preserve_index=False)
