"""The ablation sweep of a 2 x 200 language model, against one ordinary evaluation for each unit."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

import lightning_sva as sva
from benchmarks.workload import Workload, print_row, timed, with_range
from datamodules.suites.suite import Suite
from datamodules.vocabulary import SPECIALS, Vocabulary
from lightning_sva.networks import RecurrentNetwork
from lightning_sva.scoring.inspection.questions import traced_model
from lightning_sva.scoring.inspection.samples import AgreementSuite
from lightning_sva.scoring.pairs import Pairs, score_pairs
from lightning_sva.scoring.scorers.word_level import WordLanguageModelScorer
from probes.units.ablation import sweep
from probes.units.protocols import Unit, units_of

WIDTH, WORDS = 200, 10_000
SIZES = (("lakretz", 500), ("lakretz", 10_800), ("marvin-linzen-frequent", 5000), ("linzen-subset", 1000))

_EVERY = 20  # the baseline takes the same time for each unit, so it runs on one in so many


def run(workload: Workload) -> None:
    """The baseline is this project's own scorer, with the model and the pairs loaded once. Weights are random."""
    print_row("suite", "pairs", "baseline, s", "ours, s", "ratio", "largest difference, nats", header=True)
    for name, size in SIZES:
        suite = sva.load_suite(name)
        scorer = _model(suite, workload.device)
        sample = AgreementSuite(suite, scorer, round(size * workload.scale), 0).any_pairs()
        suite = Suite(name, suite.items.loc[sample.items["item"]].reset_index(drop=True), about_verbs=True)
        units, pairs, theirs, ours = units_of(traced_model(scorer), ["1", "2"]), Pairs(suite), [], []
        for _ in range(workload.repeats):
            theirs.append(timed(_one_by_one, scorer, pairs, units[::_EVERY]))
            ours.append(timed(_swept, scorer, suite, units))
        baseline, own = np.array([each[0] for each in theirs]) * _EVERY, np.array([each[0] for each in ours])
        times = (with_range(list(each), ".1f") for each in (baseline, own, baseline / own))
        print_row(name, f"{len(suite.items):,}", *times, f"{np.abs(theirs[0][1] - ours[0][1][::_EVERY]).max():.0e}")


def _model(suite: Suite, device: str) -> WordLanguageModelScorer:
    text = " ".join([*suite.items["good"], *suite.items["bad"]]).lower().replace(".", " .")
    words = [*dict.fromkeys([*SPECIALS, ".", *text.split(), *(f"filler{number}" for number in range(WORDS))])][:WORDS]
    torch.manual_seed(0)
    network = RecurrentNetwork(embedding_width=WIDTH, hidden_width=WIDTH, layers=2)
    network.build(WORDS)
    return WordLanguageModelScorer(network.eval().to(device), nn.Linear(WIDTH, WORDS).to(device), Vocabulary((*words,)))


def _swept(scorer: WordLanguageModelScorer, suite: Suite, units: Sequence[Unit]) -> np.ndarray:
    return sweep(traced_model(scorer), AgreementSuite(suite, scorer, len(suite.items), 0).any_pairs().questions, units)


@torch.no_grad()
def _one_by_one(scorer: WordLanguageModelScorer, pairs: Pairs, units: Sequence[Unit]) -> np.ndarray:
    """Cuts each unit's outgoing weights, scores the pairs, and puts the weights back."""
    first, second = scorer.network.get_submodule("forward_cells").children()
    outgoing = {"1": (first.state_weight, second.input_weight), "2": (second.state_weight, scorer.head.weight)}
    margins = []
    for unit in units:
        columns = [torch.as_tensor(weight)[:, unit.number] for weight in outgoing[unit.layer]]
        kept = [column.clone() for column in columns]
        for column in columns:
            column.zero_()
        margins.append(score_pairs(pairs, scorer, "target", progress=False).eval("logp_good - logp_bad"))
        for column, values in zip(columns, kept, strict=True):
            column.copy_(values)
    return np.array(margins)
