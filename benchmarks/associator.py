"""The pattern associator's 200 epochs: the learning rule against a plain NumPy loop, and a whole run."""

import tempfile
from collections.abc import Callable

import numpy as np
from scipy.special import expit

import lightning_sva as sva
from benchmarks.workload import Workload, print_row, timed, with_range
from datamodules.verbs.module import VerbDataModule
from datamodules.verbs.rumelhart import FIRST_STAGE
from lightning_sva.networks.past_tense.perceptron import perceptron_pass
from lightning_sva.objectives import PatternAssociator

EPOCHS, TEMPERATURE = 200, 200.0

Rule = Callable[[np.ndarray, np.ndarray, np.ndarray, float, np.random.Generator], np.ndarray]


def run(workload: Workload) -> None:
    """A whole run also measures every verb's responses and writes a checkpoint in each epoch."""
    (model := PatternAssociator()).prepare_for(data := VerbDataModule(schedule="staged"))
    forms = [(each.verb.stem, each.verb.form) for each in data.verbs("train")]
    stems, pasts = ([model.vocabulary.word_ids(form).tolist() for form in side] for side in zip(*forms, strict=True))
    codes = model.code.encode(stems, blurred=True).astype(np.float32), model.code.encode(pasts).astype(np.float32)
    plain, ours, whole = list[float](), list[float](), list[float]()
    for _ in range(workload.repeats):
        plain.append(timed(_train, _verb_by_verb, *codes)[0])
        ours.append(timed(_train, perceptron_pass, *codes)[0])
        whole.append(timed(_fit)[0])
    print_row("plain NumPy loop, s", "our rule, s", "ratio", "the whole of `fit`, s", header=True)
    print_row(*(with_range(each, ".1f") for each in (plain, ours, np.divide(plain, ours).tolist(), whole)))


def _train(rule: Rule, inputs: np.ndarray, targets: np.ndarray) -> None:
    weights, random = np.zeros((inputs.shape[1], targets.shape[1]), np.float32), np.random.default_rng(0)
    for epoch in range(EPOCHS):
        rows = random.permutation(FIRST_STAGE if epoch < FIRST_STAGE else len(inputs))
        weights += rule(weights, inputs[rows], targets[rows], TEMPERATURE, random)


def _verb_by_verb(
    weights: np.ndarray, inputs: np.ndarray, targets: np.ndarray, temperature: float, random: np.random.Generator
) -> np.ndarray:
    """Updates only the units that erred."""
    by_unit = weights.T.copy()
    for pattern, target in zip(inputs, targets, strict=True):
        errors = target - (random.random(len(target)) < expit(by_unit @ pattern / temperature))
        wrong = errors.nonzero()[0]
        by_unit[wrong] += errors[wrong, None] * pattern
    return np.asarray(by_unit.T - weights)


def _fit() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sva.fit("objective/associator", {"trainer.enable_progress_bar": False}, out=folder)
