"""Where a network holds the subject's number between subject and verb (Giulianelli et al. 2018)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from torch import Tensor

from datamodules.errors import InputError
from datamodules.sequences import Array
from probes.units.edits import Site
from probes.units.protocols import Questions, Traceable

FOLDS = 4


@dataclass(frozen=True)
class Agreements:
    """Sentences with equally many steps from the subject to the verb.

    Attributes:
        steps: (sentences, k), the subject's step first.
        noun: a code for the subject, the same in both numbers. No noun is both fitted on and tested on.
        frame: a code that sentences share if they differ in the subject's number alone.
    """

    questions: Questions
    steps: Array
    plural: Array
    noun: Array
    frame: Array

    def folds(self, seed: int) -> Iterator[tuple[Array, Array]]:
        """Rows to fit on, and rows to test on. Each row is tested once."""
        if len(set(self.noun)) < FOLDS:
            raise InputError(f"number probes hold out nouns, so they need {FOLDS}; these have {len(set(self.noun))}")
        for train, test in GroupKFold(FOLDS, shuffle=True, random_state=seed).split(self.noun, groups=self.noun):
            if self.plural[train].all() or not self.plural[train].any():
                raise InputError("number probes need singular and plural subjects of several nouns")
            yield train, test

    def states(self, model: Traceable, sites: Sequence[Site]) -> dict[Site, Tensor]:
        """(sentences, k, width) for each site."""
        return model.run(self.questions, record=sites, at=self.steps).states


class Probe(NamedTuple):
    """Says "plural" where `state @ weight + bias` is positive."""

    weight: Tensor
    bias: float


def fit_probe(states: Tensor, plural: Array) -> Probe:
    """Logistic regression on (sentences, width). All units share one scale, so the weight is a direction of theirs."""
    centre = states.mean(0)
    scale = float((states - centre).square().mean().sqrt())
    if scale < 1e-6:
        return Probe(torch.zeros_like(centre), 0.0)
    fitted = LogisticRegression(class_weight="balanced", max_iter=1000).fit((states - centre).numpy() / scale, plural)
    weight = torch.from_numpy(fitted.coef_[0]).float() / scale
    return Probe(weight, float(fitted.intercept_[0] - centre @ weight))


def generalization(items: Agreements, states: Tensor, seed: int) -> Array:
    """Whether the probe from each step is right at each step, on held-out nouns: (trained, tested, sentences)."""
    n_steps = states.shape[1]
    right = np.zeros((n_steps, n_steps, len(states)), bool)
    for train, test in items.folds(seed):
        for step in range(n_steps):
            weight, bias = fit_probe(states[train, step], items.plural[train])
            right[step][:, test] = items.plural[test] == (states[test] @ weight + bias > 0).numpy().T
    return right
