"""One run at a time: the project's training loop, with Lightning's overhead, against the baseline's."""

import statistics
import time
from typing import Any

import torch
from lightning import Callback

from benchmarks.workload import CELL_NAMES, Job, Workload, print_row, with_range
from lightning_sva.runs.assembly import Assembly, quiet_lightning
from lightning_sva.runs.settings import as_flags


def run(workload: Workload) -> None:
    jobs = {
        "classifier 1 x 50": Job("classifier", 1, 50, 50, 64, workload.rows(10_000)),
        "language model 2 x 200": Job("lm", 2, 200, 200, 128, workload.rows(1536)),
        "language model 2 x 650": Job("lm", 2, 650, 200, 128, workload.rows(768)),
    }
    print_row("work", "cell", "baseline, sentences/s", "ours", "ratio", "share of peak", header=True)
    for name, job in jobs.items():
        ratios = [_compare(workload, name, job, cell) for cell in CELL_NAMES]
        means = [statistics.geometric_mean(repeat) for repeat in zip(*ratios, strict=True)]
        print_row(name, "geometric mean", "", "", with_range(means, ".1f"), "")


def _compare(workload: Workload, name: str, job: Job, cell: str) -> list[float]:
    """The two take turns, so that a drift of the machine's speed meets both."""
    _our_seconds(
        workload, job, cell, {"trainer.max_steps": 1, "model.network.compiled": True}
    )  # fills the kernel cache
    turns = [
        (workload.baseline_seconds(job, cell, seed), _our_seconds(workload, job, cell, {"seed_everything": seed}))
        for seed in range(workload.repeats)
    ]
    baseline, ours = (statistics.median(seconds) for seconds in zip(*turns, strict=True))
    ratios, share = [theirs / mine for theirs, mine in turns], workload.operations(job, cell) / ours / workload.peak
    speeds = (f"{job.examples / seconds:,.0f}" for seconds in (baseline, ours))
    print_row(name, cell, *speeds, with_range(ratios, ".1f"), f"{share:.0%}")
    return ratios


def _our_seconds(workload: Workload, job: Job, cell: str, settings: dict[str, Any]) -> float:
    loop_only = {"limit_val_batches": 0, "enable_checkpointing": False, "enable_progress_bar": False}
    config = workload.config(job) | {"model.network.cell": cell, "trainer": loop_only} | settings
    assembly, clock = Assembly(as_flags([config])), _Clock()
    with quiet_lightning():
        assembly.make_trainer(workload.scratch, clock).fit(assembly.model, datamodule=assembly.datamodule)
    return clock.seconds


class _Clock(Callback):
    def on_train_start(self, *_: object) -> None:
        self.start = time.perf_counter()

    def on_train_end(self, *_: object) -> None:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        self.seconds = time.perf_counter() - self.start
