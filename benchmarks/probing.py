"""A grid of probes on BERT's vectors for EWT, against scikit-learn's MLPClassifier one probe at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

import lightning_sva as sva
from benchmarks.workload import Workload, print_row, timed, with_range
from probes.activations import Activations, extracted
from probes.classifiers import classify
from probes.features import Features
from probes.grid import Grid
from probes.options import FitOn, Options
from probes.tasks import Task

MODEL, LAYERS = "google-bert/bert-base-cased", (2, 6, 10)
TASKS = ("pos", "parent", "grandparent", "great-grandparent")

_FIT_ON: tuple[FitOn, ...] = ("dev", "train")


def run(workload: Workload) -> None:
    """Extraction is not timed; both sides read the same vectors. The baseline is timed once, being slow."""
    treebank, encoder = sva.load_treebank("ewt"), sva.load_encoder(MODEL, device=workload.device)
    names = "training words", "baseline, s", "ours, s", "ratio", "baseline's accuracy", "ours", "ours less theirs"
    print_row(*names, header=True)
    everything = np.concatenate(list(treebank.split().values()))
    with extracted(encoder, treebank, everything, LAYERS) as activations:
        for fit_on in _FIT_ON:
            size = round(workload.scale * len(treebank.split(fit_on=fit_on)["train"]))
            grid = Grid(treebank, Options(tasks=TASKS, fit_on=fit_on, train_size=size))
            ours = partial(_ours, grid, torch.device(workload.device))
            timings = [timed(_accuracies, grid, activations, ours) for _ in range(workload.repeats)]
            seconds, theirs = timed(_accuracies, grid, activations, partial(_scikit_learn, grid.options.width))
            times, own = [each for each, _ in timings], timings[0][1]
            cells = f"{seconds:.0f}", with_range(times, ".1f"), with_range([seconds / each for each in times], ".1f")
            scores = f"{theirs.mean():.2f}", f"{own.mean():.2f}", with_range(own - theirs, "+.2f")
            print_row(f"{len(grid.tasks[0].items['train'].words):,}", *cells, *scores)


def _accuracies(
    grid: Grid, activations: Activations, fit: Callable[[Task, Activations, int], np.ndarray]
) -> np.ndarray:
    """In percent, for each layer and task."""
    cells = [(task, layer) for layer in LAYERS for task in grid.tasks]
    return np.array(
        [100 * np.mean(fit(task, activations, layer) == task.items["test"].labels) for task, layer in cells]
    )


def _ours(grid: Grid, device: torch.device, task: Task, activations: Activations, layer: int) -> np.ndarray:
    features = Features(activations.vectors(layer), activations.rows, grid.treebank.places(grid.split["train"]), device)
    return classify(task, features, grid.options)["predicted"]


def _scikit_learn(width: int, task: Task, activations: Activations, layer: int) -> np.ndarray:
    """It holds out its own tenth for early stopping, so it gets our validation words too."""
    train, validation, test = (task.items[part] for part in ("train", "validation", "test"))
    vectors, scaler = activations.vectors(layer), StandardScaler(copy=False)
    inputs = scaler.fit_transform(vectors[activations.rows[np.append(train.words, validation.words)]])
    probe = MLPClassifier((width,), early_stopping=True, random_state=0)
    probe.fit(inputs, np.append(train.labels, validation.labels))
    return np.asarray(probe.predict(scaler.transform(vectors[activations.rows[test.words]])))
