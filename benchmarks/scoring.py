"""Scoring with GPT-2 against minicons, and with BERT against a plain batched transformers loop."""

import importlib.util
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
lazy from minicons.scorer import IncrementalLMScorer
lazy from transformers import AutoModelForMaskedLM, AutoTokenizer

import lightning_sva as sva
from benchmarks.workload import Workload, print_row, timed, with_range

CAUSAL, MASKED = "openai-community/gpt2", "google-bert/bert-base-uncased"

_CAUSAL_FILES = (
    "blimp/regular_plural_subject_verb_agreement_1",
    "blimp/adjunct_island",
    "blimp/wh_vs_that_with_gap",
    "marvin-linzen/subj_rel",
    "marvin-linzen/prep_inanim",
)
_MASKED_FILES = (("gulordava-en", "masked", None), ("blimp/determiner_noun_agreement_1", "pll", 300))
_BATCH_SIZES = (16, 32, 64, 128, 256)

Baseline = Callable[[pd.DataFrame, int], Sequence[float]]  # pairs and a batch size to scores, good and bad in turn


def run(workload: Workload) -> None:
    if not importlib.util.find_spec("minicons"):
        print("Scoring is left out; it needs: pip install '.[benchmarks]'")
        return
    names = "model", "suite", "pairs", "baseline's batch", "baseline, s", "ours, s", "ratio", "largest difference"
    print_row(*names, header=True)
    theirs = partial(_minicons, IncrementalLMScorer(CAUSAL, workload.device))
    for suite in _CAUSAL_FILES:
        _compare(workload, CAUSAL, suite, "sentence", None, theirs)
    bert = AutoModelForMaskedLM.from_pretrained(MASKED).to(workload.device), AutoTokenizer.from_pretrained(MASKED)
    for suite, method, rows in _MASKED_FILES:
        _compare(workload, MASKED, suite, method, rows, partial(_plain_loop, *bert, method))


def _compare(workload: Workload, model: str, suite: str, method: str, rows: int | None, theirs: Baseline) -> None:
    """Neither side's loading of the model is timed. The baseline is timed once, being slow."""
    pairs = sva.load_suite(suite).items[["good", "bad"]][:rows]
    pairs = pairs[: max(1, round(len(pairs) * workload.scale))]
    scorers = (sva.load_scorer(model, device=workload.device) for _ in range(workload.repeats))
    timings = [timed(sva.score, scorer, pairs, method=method) for scorer in scorers]
    times, items = [seconds for seconds, _ in timings], timings[0][1]
    items = items[items["skipped"] == ""]
    trial = items[: 16 if method == "pll" else 256 if method == "masked" else 128]
    batch = min(_BATCH_SIZES, key=lambda size: timed(theirs, trial, size)[0])
    seconds, scores = timed(theirs, items, batch)
    difference = np.abs(np.reshape(scores, (-1, 2)) - items[["logp_good", "logp_bad"]].to_numpy()).max()
    ratios = with_range([seconds / ours for ours in times], ".1f")
    cells = f"{len(items):,}", batch, f"{seconds:.1f}", with_range(times, ".1f"), ratios, f"{difference:.0e}"
    print_row(f"{model.partition('/')[2]}, {method}", suite, *cells)


def _minicons(scorer: Any, pairs: pd.DataFrame, batch: int) -> list[float]:
    sentences, scores = pairs[["good", "bad"]].to_numpy().ravel().tolist(), []
    for start in range(0, len(sentences), batch):
        scores += scorer.sequence_score(sentences[start : start + batch], lambda x: x.sum(0).item(), bos_token=True)
    return scores


@torch.inference_mode()
def _plain_loop(model: Any, tokenizer: Any, method: str, pairs: pd.DataFrame, batch: int) -> list[float]:
    """One masked copy for each pair, or for each token; padded batches in input order; all logits."""
    good, bad = (tokenizer(pairs[column].tolist())["input_ids"] for column in ("good", "bad"))
    copies = []  # the input, the masked place, and which token there counts for which score
    for pair, both in enumerate(zip(good, bad, strict=True)):
        if method == "masked":
            place = next(place for place, (ours, other) in enumerate(zip(*both, strict=True)) if ours != other)
            copies.append((both[0], place, [(2 * pair + side, ids[place]) for side, ids in enumerate(both)]))
        else:
            for side, ids in enumerate(both):
                copies += [(ids, place, [(2 * pair + side, ids[place])]) for place in range(1, len(ids) - 1)]
    scores = [0.0] * (2 * len(pairs))
    for start in range(0, len(copies), batch):
        some = copies[start : start + batch]
        masked = [[*ids[:place], tokenizer.mask_token_id, *ids[place + 1 :]] for ids, place, _ in some]
        logits = model(**tokenizer.pad({"input_ids": masked}, return_tensors="pt").to(model.device)).logits
        chosen = logits[range(len(some)), [place for _, place, _ in some]].log_softmax(1).cpu()
        for row, (_, _, counted) in enumerate(some):
            for index, token in counted:
                scores[index] += chosen[row, token].item()
    return scores
