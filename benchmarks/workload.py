"""The same sentences, vocabulary and sizes for the project and for the baseline."""

import csv
import gzip
import json
import shutil
import statistics
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks import stock_train
from benchmarks.same_rows import SameRowsDataModule
from datamodules.agreement.modules import ConstructedDataModule
from lightning_sva.networks import CELLS
from lightning_sva.networks.products import product

CELL_NAMES = ("lstm", "gru", "onlstm", "decay")


@dataclass(frozen=True)
class Job:
    """A model and an amount of training. The names are the baseline's flags."""

    objective: str
    layers: int
    hidden: int
    embedding: int
    batch: int
    rows: int
    epochs: int = 1

    @property
    def examples(self) -> int:
        return self.rows * self.epochs * (2 if self.objective == "classifier" else 1)


@dataclass(frozen=True)
class Workload:
    """`baseline_rows` is a file with the numbers of the rows that the baseline trains on, in its order."""

    corpus: Path
    baseline_rows: Path
    sentence_lengths: list[int]
    vocabulary_size: int
    scratch: Path
    device: str
    repeats: int
    scale: float
    peak: float
    text: Path | None = None
    spacy_model: str = "en_core_web_sm"

    @classmethod
    def create(
        cls, source: Path | None, scratch: Path, device: str, repeats: int, scale: float, peak: float
    ) -> Workload:
        corpus = (source or ConstructedDataModule().files[0]).absolute()
        if corpus.suffix != ".gz":  # the baseline reads gzip alone
            with corpus.open("rb") as plain, gzip.open(corpus := scratch / f"{corpus.name}.gz", "wb") as packed:
                shutil.copyfileobj(plain, packed)
        rows, lengths, vocabulary_size = _baseline_rows(corpus)
        np.save(scratch / "rows.npy", rows)
        return cls(corpus, scratch / "rows.npy", lengths, vocabulary_size, scratch, device, repeats, scale, peak)

    def rows(self, usual: int) -> int:
        return min(max(1, round(usual * self.scale)), len(self.sentence_lengths))

    def config(self, job: Job) -> dict[str, Any]:
        """The project's settings for a job, less the cell."""
        return {
            "model": "LanguageModel" if job.objective == "lm" else "GrammaticalityClassifier",
            "model.network.layers": job.layers,
            "model.network.hidden_width": job.hidden,
            "model.network.embedding_width": job.embedding,
            "data": f"{SameRowsDataModule.__module__}.{SameRowsDataModule.__name__}",
            "data.path": str(self.corpus),
            "data.train_rows": str(self.baseline_rows),
            "data.train_size": job.rows,
            "data.batch_size": job.batch,
            "trainer.max_epochs": job.epochs,
            "trainer.accelerator": self.device,
        }

    def baseline_epochs(self, job: Job, cell: str, seed: int) -> list[float]:
        """The seconds of each of the baseline's training loops alone, by its own clock, in a process of its own."""
        flags = [f"--{name}={value}" for name, value in (vars(job) | {"cell": cell, "seed": seed}).items()]
        command = [
            sys.executable,
            stock_train.__file__,
            str(self.corpus),
            "--no-test",
            f"--device={self.device}",
            *flags,
        ]
        lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
        return [epoch["examples"] / epoch["examples_per_s"] for epoch in map(json.loads, lines)]

    def operations(self, job: Job, cell: str) -> float:
        """The floating-point operations that the job's matrix products need, forward and back, without padding."""
        widths = [job.embedding] + [job.hidden] * (job.layers - 1)
        weights = sum(len(CELLS[cell](width, job.hidden).bias) * (width + job.hidden) for width in widths)
        is_lm = job.objective == "lm"
        words = statistics.mean(self.sentence_lengths[: job.rows]) - is_lm
        return 6 * (weights + is_lm * job.hidden * self.vocabulary_size) * words * job.examples


def matrix_peak(device: str) -> float:
    """Operations a second in large float32 products, by the better of torch's two libraries."""
    size = 2048 if device == "cpu" else 8192
    matrix, times = torch.randn(size, size, device=device), []
    for multiply in (torch.mm, product) * 10:
        start = time.perf_counter()
        multiply(matrix, matrix)[0, 0].item()
        times.append(time.perf_counter() - start)
    return 2 * size**3 / min(times)


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def with_range(values: Sequence[float], form: str) -> str:
    """The median, and in brackets the extremes."""
    return f"{statistics.median(values):{form}} [{min(values):{form}}, {max(values):{form}}]"


def print_row(*cells: object, header: bool = False) -> None:
    print(f"| {' | '.join(map(str, cells))} |" + header * f"\n{'|---' * len(cells)}|", flush=True)


def is_held_out(ids: list[int]) -> bool:
    """Whether the baseline tests on a sentence."""
    return zlib.crc32(repr(ids).encode()) % 10 == 0


def _baseline_rows(corpus: Path) -> tuple[list[int], list[int], int]:
    """Finds the rows that the baseline keeps and does not hold out; also their lengths and its vocabulary's size."""
    items, vocabulary_size = stock_train.read(corpus)
    with gzip.open(corpus, "rt", encoding="utf-8", newline="") as file:
        rows = [(row["sentence"].split(), int(row["verb_index"])) for row in csv.DictReader(file, delimiter="\t")]
    words = ["", "", "", *sorted({word for sentence, _ in rows for word in sentence})]
    remaining, numbers, lengths = enumerate(rows), [], []
    for ids, verb, *_ in items:
        wanted = [words[index] for index in ids[1:-1]], verb
        number = next(number for number, row in remaining if row == wanted)
        if not is_held_out(ids):
            numbers.append(number)
            lengths.append(len(ids))
    return numbers, lengths, vocabulary_size
