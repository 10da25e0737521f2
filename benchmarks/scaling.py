"""One run in two processes: the project's DDP against the baseline's model under torch's."""

import random
import statistics
import time
from argparse import Namespace
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F

from benchmarks import stock_train
from benchmarks.training import our_epochs
from benchmarks.workload import Job, Workload, is_held_out, print_row, with_range
from lightning_sva.runs.processes import ranks

_RANKS = 2


def run(workload: Workload) -> None:
    if workload.device == "cuda" and torch.cuda.device_count() < _RANKS:
        print(f"Scaling needs {_RANKS} GPUs.")
        return
    jobs = {
        "classifier 1 x 50": Job("classifier", 1, 50, 50, 64, workload.rows(8000)),
        "language model 2 x 200": Job("lm", 2, 200, 200, 128, workload.rows(1024)),
    }
    print_row("work", "cell", "baseline's DDP, sentences/s", "ours", "ratio", "ours in one process", header=True)
    for name, job in jobs.items():
        for cell in ("lstm", "onlstm"):
            longer = replace(job, epochs=1 + workload.repeats)
            mine, theirs = ranks.launch(_RANKS, partial(_both, workload, longer, cell))
            alone = our_epochs(workload, longer, cell)
            speeds = [f"{job.examples / statistics.median(each[1:]):,.0f}" for each in (theirs, mine, alone)]
            ratios = [a / b for a, b in zip(theirs[1:], mine[1:], strict=True)]
            print_row(name, cell, *speeds[:2], with_range(ratios, ".1f"), speeds[2])


def _both(workload: Workload, job: Job, cell: str) -> tuple[list[float], list[float]]:
    """The seconds of each epoch. Ours come first, and connect the ranks."""
    return our_epochs(workload, job, cell, _RANKS), _baseline_epochs(workload, job, cell)


class _Loss(nn.Module):
    """The baseline's loss as one forward pass, which DDP needs."""

    def __init__(self, job: Job, cell: str, words: int) -> None:
        super().__init__()
        self.model, self.is_lm = stock_train.Model(Namespace(**vars(job), cell=cell), words), job.objective == "lm"

    def forward(self, ids: Tensor, label: Tensor) -> Tensor:
        if self.is_lm:
            logits = self.model.head(self.model(ids[:-1]))
            return F.cross_entropy(logits.flatten(0, 1), ids[1:].flatten(), ignore_index=0)
        return F.cross_entropy(self.model.head(stock_train.last_state(self.model, ids)), label)


def _baseline_epochs(workload: Workload, job: Job, cell: str) -> list[float]:
    items, words = stock_train.read(workload.corpus)
    pool = [item for item in items if not is_held_out(item[0])]
    train = stock_train.examples(pool[: job.rows], job.objective)
    model = nn.parallel.DistributedDataParallel(_Loss(job, cell, words).to(workload.device))
    optimizer, seconds = torch.optim.Adam(model.parameters(), 0.005), []
    for epoch in range(job.epochs):
        random.Random(epoch).shuffle(train)
        share, start = train[distributed.get_rank() :: _RANKS][: len(train) // _RANKS], time.perf_counter()
        for ids, label, *_ in stock_train.batches(share, job.batch // _RANKS, workload.device):
            loss = model(ids, label)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5)
            optimizer.step()
        loss.item()
        seconds.append(time.perf_counter() - start)
    return seconds
