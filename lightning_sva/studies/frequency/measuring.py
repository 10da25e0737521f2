"""One run's verdicts on natural and nonce sentences, by what its own training rows held."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from datamodules.agreement.base import AgreementDataModule
from datamodules.agreement.modules import SampledDataModule
from datamodules.errors import InputError
from datamodules.frequency import nonce
from datamodules.frequency.interventions import Occurrences
from datamodules.frequency.module import AUXILIARIES
from datamodules.suites.suite import Suite
from lightning_sva.objectives import Objective
from lightning_sva.runs import folders
from lightning_sva.runs.assembly import Assembly
from lightning_sva.runs.models import load_scorer
from lightning_sva.scoring.breakdowns import ALL
from lightning_sva.scoring.intervals import MEASUREMENT_COLUMNS, Estimate, clustered
from lightning_sva.scoring.pairs import Pairs, score_pairs

CONDITIONS = ["test_set", "pair", "counts", "attractors"]

_COLUMNS = ["good", "subject", "verb", "other_verb", "subject_number", "attractors", "margin"]
_VERDICTS = ("correct", "correct_frequent_form", "correct_frequent_pair")


def check(assembly: Assembly, read_data: bool) -> None:
    if assembly.model.task not in ("lm", "mlm") or not isinstance(assembly.datamodule, SampledDataModule):
        raise InputError("the frequency analysis needs language models, masked or not, on a corpus in Linzen's columns")
    if read_data:
        assembly.datamodule.rows("train")  # has the corpus enough of the verbs?


def write(model: Objective, data: AgreementDataModule, recipe: Any, tested: Path, folder: Path) -> None:
    """Writes frequency_items.parquet and frequency_results.csv. `tested` holds the run's test results."""
    controlled, scorer, whole = getattr(data, "controlled", {}), load_scorer(model), nonce.load_lexicon()
    lexicon = whole.narrowed(scorer.knows)
    others = [verb for verb in lexicon.verbs if verb not in controlled]
    size = recipe.nonce_size
    drawn = pd.concat([replace(lexicon, verbs=verbs).sample(size, 0) for verbs in (others, list(controlled))])
    sets = {"natural": _natural(model, data, tested)}
    if len(drawn):
        pairs = Pairs(Suite(nonce.NAME, drawn.reset_index(drop=True), about_verbs=True))
        scored = score_pairs(pairs, scorer, "masked" if model.task == "mlm" else "target", progress=False)
        sets["nonce"] = scored.query("skipped == ''").eval("margin = logp_good - logp_bad")[_COLUMNS]
    items = pd.concat([each.assign(test_set=name) for name, each in sets.items()], ignore_index=True)
    train = data.corpus.take(data.rows("train"))
    items = _with_counts(items, Occurrences(train.words, train.types))
    items["controlled"] = items["verb"].isin([form for verb in controlled for form in verb])
    rows = list(_measured(items))
    for part, count in lexicon.sizes.items():
        found = Estimate(count / whole.sizes[part], whole.sizes[part])
        rows.append({"test_set": "nonce", "metric": f"known_{part}_share", **found._asdict()})
    results = pd.DataFrame(rows, columns=[*CONDITIONS, *MEASUREMENT_COLUMNS]).astype(dict.fromkeys(CONDITIONS, "str"))
    folders.write_table(items.rename(columns={"good": "sentence"}), folder / "frequency_items.parquet")
    folders.write_table(results.fillna(dict.fromkeys(CONDITIONS, ALL)), folder / "frequency_results.csv")


def _natural(model: Objective, data: AgreementDataModule, tested: Path) -> pd.DataFrame:
    """The test rows whose subject and two verb forms the model knows as words."""
    corpus, items = data.corpus.take(data.rows("test")), pd.read_parquet(tested / "items.parquet")
    words = {"subject": corpus.words.at(corpus["subject"]), "verb": corpus.words.at(corpus["verb"])}
    words["other_verb"] = corpus["foil"]
    is_known = model.vocabulary.is_word[model.vocabulary.word_ids(corpus.types)]
    usable = (items["skipped"] == "") & np.all([is_known[ids] for ids in words.values()], axis=0)
    items = items.assign(good=items["sentence"], **{name: np.array(corpus.types)[ids] for name, ids in words.items()})
    return items.loc[usable, _COLUMNS]


def _with_counts(items: pd.DataFrame, train: Occurrences) -> pd.DataFrame:
    """Adds the counts in training, and the verdicts of the model and of the two baselines."""
    shared = cache(lambda subject, verb: len(train.sentences_with(subject, verb)))
    items = items.astype({"attractors": int, "margin": float})
    for form in ("verb", "other_verb"):
        items[f"{form}_count"] = train.counts(items[form])
        items[f"{form}_with_subject"] = np.fromiter(
            map(shared, items["subject"], items[form], strict=True), np.int64, len(items)
        )
    by_form = (1 + np.sign(items["verb_count"] - items["other_verb_count"])) / 2  # a tie is a coin's toss
    by_pair = np.sign(items["verb_with_subject"] - items["other_verb_with_subject"])
    return items.assign(
        correct=items["margin"] > 0,
        correct_frequent_form=by_form,
        correct_frequent_pair=by_form.where(by_pair == 0, (1 + by_pair) / 2),
    )


def _measured(items: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Items with one verb fail together, so intervals take the verbs as the independent units."""
    lemma = items["verb"].where(items["subject_number"] == "singular", items["other_verb"])
    items = items.assign(
        lemma=lemma,
        pair=np.where(items["verb_with_subject"] > 0, "seen", "unseen"),
        counts=items["verb_count"].astype("str") + ":" + items["other_verb_count"].astype("str"),
    ).sort_values(["verb_count", "other_verb_count"], kind="stable")
    subsets = {
        "pair": items[~items["controlled"] & ~items["lemma"].isin(AUXILIARIES)],
        "counts": items[items["controlled"]],
    }
    for condition, subset in subsets.items():
        for (test_set, level), own in subset.groupby(["test_set", condition], sort=condition == "pair"):
            for attractors, chosen in {
                ALL: own,
                "0": own[own["attractors"] == 0],
                "1+": own[own["attractors"] > 0],
            }.items():
                by_verb = chosen.groupby("lemma")
                if not len(chosen):
                    continue
                place, sizes = {"test_set": test_set, condition: level, "attractors": attractors}, by_verb.size()
                for verdict in _VERDICTS:
                    found = clustered(by_verb[verdict].sum().to_numpy(float), sizes.to_numpy(), few=True)
                    yield place | {"metric": verdict.replace("correct", "accuracy"), **found._asdict()}
                yield place | {"metric": "verbs", **Estimate(len(sizes), len(chosen))._asdict()}
