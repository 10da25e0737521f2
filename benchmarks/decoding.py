"""Greedy decoding of SCAN's test commands, against a plain batched loop with no cache that keeps its finished rows."""

import numpy as np
import torch

import lightning_sva as sva
from benchmarks.workload import Workload, print_row, timed, with_range
from datamodules.batches import Batch, Examples, Loader
from datamodules.compositional.module import PairDataModule
from datamodules.vocabulary import END, PAD, START
from lightning_sva.objectives import Seq2Seq

SYSTEMS = ("lstm-attention", "gru", "cnn", "transformer", "cgps")
SIZES = (50, 1000)

_STEPS = 600  # of training
_BATCH_SIZES = (64, 256, 1024)


def run(workload: Workload) -> None:
    """Both sides use the same briefly trained model, and batches in the order of their sources' lengths."""
    print_row("system", "pairs", "baseline's batch", "baseline, s", "ours, s", "ratio", "same outputs", header=True)
    for system in SYSTEMS:
        trainer = {"max_steps": _STEPS, "enable_progress_bar": False, "accelerator": workload.device}
        sva.fit(f"system/{system}", {"data.path": "scan/add-jump", "trainer": trainer}, out=workload.scratch / system)
        model = sva.load_model(workload.scratch / system).to(workload.device).eval()
        assert isinstance(model, Seq2Seq)
        for size in SIZES:
            model.prepare_for(data := PairDataModule(path="scan/around-right", test_size=round(size * workload.scale)))
            words = data.examples("predict").words
            _compare(workload, system, model, Examples(words, {"item": np.arange(len(words))}), data.eval_batch_size)


def _compare(workload: Workload, system: str, model: Seq2Seq, examples: Examples, own_size: int) -> None:
    def decoded(size: int, is_ours: bool) -> dict[int, str]:
        found = dict[int, str]()
        for batch in Loader(examples, size):
            batch = batch._replace(words=batch.words.to(model.device), lengths=batch.lengths.to(model.device))
            texts = model.translate(batch.words, batch.lengths) if is_ours else _plain_loop(model, batch)
            found |= zip(batch.item.tolist(), texts, strict=True)
        return found

    with torch.inference_mode():
        size = min(_BATCH_SIZES, key=lambda each: timed(decoded, each, False)[0])
        timings = [(timed(decoded, size, False), timed(decoded, own_size, True)) for _ in range(workload.repeats)]
    theirs, ours = (np.array([each[side][0] for each in timings]) for side in range(2))
    same = np.mean([text == timings[0][0][1][item] for item, text in timings[0][1][1].items()])
    times = f"{np.median(theirs):.2f}", f"{np.median(ours):.2f}", with_range(list(theirs / ours), ".1f")
    print_row(system, f"{len(examples.words):,}", size, *times, f"{same:.1%}")


def _plain_loop(model: Seq2Seq, batch: Batch) -> list[str]:
    """It reads the source once, and the whole prefix anew for each word."""
    memory, words = model.memory(batch.words, batch.lengths), torch.full_like(batch.words[:, :1], START)
    limits = model.limits(batch.lengths).tolist()
    while words.shape[1] <= max(limits) and not (words == END).any(1).all():
        scores = model.decoder.head(model.decoder(memory, words, torch.full_like(batch.lengths, words.shape[1]))[:, -1])
        scores[:, [PAD, START]] = -torch.inf
        words = torch.cat([words, scores.argmax(1, keepdim=True)], dim=1)
    rows = (row[1 : 1 + limit] for row, limit in zip(words.tolist(), limits, strict=True))
    return [model.vocabulary.output_text(row[: [*row, END].index(END)]) for row in rows]
