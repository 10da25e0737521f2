"""One run's recall, its counting neurons, and what recall loses without them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor, nn

from datamodules.batches import Examples
from datamodules.errors import InputError
from datamodules.memorization.module import MemorizationDataModule
from lightning_sva.networks import Network
from lightning_sva.networks.readout import margins_over_all
from lightning_sva.networks.taps import Taps
from lightning_sva.objectives import Recaller
from lightning_sva.runs import folders
from lightning_sva.runs.assembly import Assembly
from lightning_sva.runs.models import untrained_network
from lightning_sva.runs.processes.devices import find_device
from lightning_sva.scoring.inspection.traced import TracedModel, top_layer
from lightning_sva.scoring.intervals import MEASUREMENT_COLUMNS, Estimate, clustered, proportion
from probes.units.counting import Counting, find_counters, recalled_without, recalled_without_random
from probes.units.protocols import Questions

_REMOVED = (1, 3)  # so many of the best units are ablated
_REGRESSED = 1000  # sequences to fit on, and as many to score on
_DRAWS, _PLOTTED = 20, 3


def check(assembly: Assembly, read_data: bool) -> None:
    if not isinstance(assembly.model, Recaller) or not isinstance(assembly.datamodule, MemorizationDataModule):
        raise InputError("the memorization analysis needs the model Recaller and the data MemorizationDataModule")
    Taps(assembly.model.network)


def write(model: Recaller, data: MemorizationDataModule, recipe: Any, tested: Path, folder: Path) -> None:
    """Writes recall_results.csv, recall_items.parquet and counters.csv. `tested` holds the run's test results."""
    model.prepare_for(data)
    fitted, tests = _questions(data.rare_sequences(_REGRESSED, draw=1)), _questions(data.examples("test"))
    held_out, steps = tests.take(np.arange(min(_REGRESSED, len(tests)))), data.length // 2 + 1
    network, seed = model.to(find_device("auto")).eval().network, folders.read_provenance(folder.parent)["seed"]
    twin = untrained_network(network, seed)
    twin.embedding = network.embedding  # it is random, and was never trained
    counting = find_counters(traced := traced_recaller(network, model.head), fitted, held_out, steps)
    untrained = find_counters(traced_recaller(twin, model.head), fitted, held_out, steps)
    found = [
        *_fits(counting, ""),
        *_fits(untrained, "_untrained"),
        *_ablations(traced, tests, counting),
    ]
    scores = folders.read_table(tested / "results.csv").query("metric.str.startswith('accuracy')")[MEASUREMENT_COLUMNS]
    added = pd.DataFrame([(metric, *estimate) for metric, estimate in found], columns=MEASUREMENT_COLUMNS)
    folders.write_table(pd.concat([scores, added]), folder / "recall_results.csv")
    items = pd.read_parquet(tested / "items.parquet", columns=["item", "word", "recalled", "is_commonest_word"])
    folders.write_table(items, folder / "recall_items.parquet")
    folders.write_table(_best_units(counting), folder / "counters.csv")


def traced_recaller(network: Network, head: nn.Linear) -> TracedModel:
    def answer(ids: Tensor, place: Tensor, right: Tensor, wrong: Tensor) -> Tensor:
        return margins_over_all(network.summarize(*top_layer(network, ids)), head, right)

    return TracedModel(network, answer, batch_tokens=32_768)


def _questions(examples: Examples) -> Questions:
    label = examples.columns["label"]
    return Questions(examples.words, examples.words.lengths - 1, label, label)


def _fits(counting: Counting, suffix: str) -> Iterator[tuple[str, Estimate]]:
    yield f"r2_best_unit{suffix}", Estimate(float(counting.r2[0]), counting.n)
    yield f"r2_all_units{suffix}", Estimate(counting.r2_together, counting.n)
    yield f"counters{suffix}", Estimate(len(counting.counters), len(counting.units))


def _ablations(model: TracedModel, tests: Questions, counting: Counting) -> Iterator[tuple[str, Estimate]]:
    for count in (count for count in _REMOVED if 2 * count <= len(counting.units)):
        recalled = recalled_without(model, tests, counting.units[:count])
        yield f"accuracy_without_best_{count}", proportion(recalled.mean(), len(tests))
        draws = recalled_without_random(model, tests, counting.units[count:], count, _DRAWS)
        sums, sizes = np.array([(each.sum(), len(each)) for each in draws]).T
        yield f"accuracy_without_random_{count}", clustered(sums, sizes, few=True)


def _best_units(counting: Counting) -> pd.DataFrame:
    best = zip(range(1, _PLOTTED + 1), counting.units, counting.r2, counting.mean, counting.sd, strict=False)
    return pd.concat(
        pd.DataFrame(
            {
                "rank": rank,
                "layer": unit.layer,
                "unit": unit.number,
                "r2": r2,
                "step": range(len(mean)),
                "value": mean,
                "sd": sd,
            }
        )
        for rank, unit, r2, mean, sd in best
    )
