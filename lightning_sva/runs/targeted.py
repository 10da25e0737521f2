"""`sva eval`: any models on any suites."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from datamodules.errors import InputError, require_one_of
from datamodules.suites.catalog import Knows, load_suite
from datamodules.suites.pair_tables import frame_pairs
from datamodules.suites.suite import RegionSuite, Suite
from datamodules.suites.verb_lists import load_verbs
from lightning_sva.runs import folders
from lightning_sva.runs.eval_folders import KIND, Scored, SuiteRecord, write_evaluation
from lightning_sva.runs.models import load_scorer
from lightning_sva.runs.processes.devices import device_names, spread_over
from lightning_sva.scoring.pairs import Pairs, score_pairs
from lightning_sva.scoring.regions import method_for_regions, score_regions
from lightning_sva.scoring.scorers.base import Method, ModelScorer
from lightning_sva.scoring.verb_lists import VerbTest

log = logging.getLogger(__name__)

Place = str | os.PathLike[str]

_FAULTS_SHOWN = 5


def evaluate(
    models: Any,
    *suites: Any,
    out: Place | None = None,
    method: Method | None = None,
    verbs: Place | None = None,
    narrow: bool = False,
    **loading: Any,
) -> pd.DataFrame:
    """Scores models on suites, and returns the results. `attrs["folder"]` names the output folder.

    Args:
        models: one model (see `load_scorer`), a list of them, or a mapping from names to models.
        suites: built-in names, files, folders, DataFrames with `good` and `bad`, or a `MarvinLinzenDataModule`.
        out: the output folder; by default a new one under `runs`.
        method: "sentence", "no-start", "target", "masked", "pll" or "pll-word"; by default it follows model and suite.
        verbs: "newman" or a file of verbs. Adds the scores over that whole list.
        narrow: fill templates only with words that all the models know.
        loading: options of `load_scorer`. Here `device` may also be a list, a count or "all", to share out the work.
    """
    named = model_names(models)
    config = {
        "models": {name: as_text(model) for name, model in named.items()},
        "suites": [as_text(suite) for suite in suites],
        "method": method,
        "verbs": verbs and os.fspath(verbs),
        "narrow": narrow,
        **{key: as_text(value) for key, value in loading.items()},
    }
    with folders.chosen(out, Path("runs"), "eval") as folder, ExitStack() as held:
        folders.require_unused(folder, KIND)
        plan = _Plan(named, suites, method, verbs, narrow, loading, held)
        facts = {name: {"kind": scorer.kind, **scorer.facts} for name, scorer in plan.scorers.items()}
        records = {suite.name: SuiteRecord.of(suite) for suite in plan.suites}
        with folders.claimed(folder):
            folders.require_unused(folder, KIND)
            return write_evaluation(folder, config, facts, records, plan.run())


def score(
    model: Any,
    suite: Any,
    *,
    method: Method | None = None,
    verbs: Place | None = None,
    narrow: bool = False,
    **loading: Any,
) -> pd.DataFrame:
    """One model's verdict on each item of one suite, as in items.csv. Writes nothing. See `evaluate`."""
    with ExitStack() as held:
        (scored,) = _Plan({"model": model}, [suite], method, verbs, narrow, loading, held).run()
    return scored.items.assign(method=scored.method)


class _Plan:
    """Loads everything and settles the methods, so that no mistake in the input waits for hours of scoring."""

    def __init__(
        self,
        models: Mapping[str, Any],
        suites: Sequence[Any],
        method: Method | None,
        verbs: Place | None,
        narrow: bool,
        loading: Mapping[str, Any],
        held: ExitStack,
    ) -> None:
        if method is not None:
            require_one_of(Method, method=method)
        if not models or not suites:
            raise InputError("name at least one model and one suite")
        self.suites = [] if narrow else _load_suites(suites, None)  # they fail faster than models load
        verb_list = None if verbs is None else load_verbs(verbs)
        devices = device_names(loading.get("device", "auto"))
        load: Callable[..., ModelScorer] = partial(load_scorer, **loading)
        replicate = held.enter_context(spread_over(devices, load))
        self.scorers = {name: load(model, device=devices[0]) for name, model in models.items()}
        self.replicas = {name: replicate(models[name], scorer) for name, scorer in self.scorers.items()}
        if narrow:
            self.suites = _load_suites(suites, lambda text: all(each.knows(text) for each in self.scorers.values()))
        self.verb_tests = {
            name: VerbTest(scorer, verb_list, self.replicas[name]) for name, scorer in self.scorers.items() if verb_list
        }
        self.pairs = {suite.name: Pairs(suite) for suite in self.suites if not isinstance(suite, RegionSuite)}
        for pairs in self.pairs.values():
            _report_faults(pairs)
        self.methods = {
            (name, suite.name): self._method(scorer, suite, method)
            for name, scorer in self.scorers.items()
            for suite in self.suites
        }

    def run(self) -> list[Scored]:
        return [self._score(name, suite) for suite in self.suites for name in self.scorers]

    def _method(self, scorer: ModelScorer, suite: Suite, asked: Method | None) -> Method:
        if isinstance(suite, RegionSuite):
            return method_for_regions(suite, scorer, asked)
        return self.pairs[suite.name].method_for(scorer, asked)

    def _score(self, name: str, suite: Suite) -> Scored:
        scorer, method = self.scorers[name], self.methods[name, suite.name]
        if isinstance(suite, RegionSuite):
            return Scored(name, suite.name, method, *score_regions(suite, scorer, method, self.replicas[name]))
        items = score_pairs(self.pairs[suite.name], scorer, method, replicas=self.replicas[name])
        if name in self.verb_tests:
            items = self.verb_tests[name].score(self.pairs[suite.name], items)
        return Scored(name, suite.name, method, items)


def _load_suites(given: Sequence[Any], knows: Knows | None) -> list[Suite]:
    suites = [as_suite(each, knows) for each in given]
    names = [suite.name for suite in suites]
    labels = [as_text(each) if names.count(name) > 1 else name for each, name in zip(given, names, strict=True)]
    return [replace(suite, name=name) for suite, name in zip(suites, _distinct(labels), strict=True)]


def as_suite(given: Any, knows: Knows | None) -> Suite:
    if isinstance(given, str | os.PathLike):
        return load_suite(given, knows=knows)
    if isinstance(given, pd.DataFrame):
        return frame_pairs(given)
    suite = given.suite(knows) if hasattr(given, "suite") else given
    if not isinstance(suite, Suite):
        raise InputError(f"a suite is a name, a path or a DataFrame, not a {type(given).__name__}")
    return suite


def _report_faults(pairs: Pairs) -> None:
    items, rows = pairs.suite.items, (pairs.faults != "").nonzero()[0]
    for row in rows[:_FAULTS_SHOWN]:
        source = items["file"][row] if "file" in items else next(iter(pairs.suite.hashes), pairs.suite.name)
        place = f"line {items['line'][row]}" if "line" in items else f"pair {row + 1}"
        log.warning(f"{source}, {place}: skipped: {pairs.faults[row]}")
    if len(rows) > _FAULTS_SHOWN:
        log.warning(f"{pairs.suite.name}: {len(rows) - _FAULTS_SHOWN:,} more such pairs; see the column skipped")
    if len(rows) == len(items):
        raise InputError(f"{pairs.suite.name}: no pair can be scored: {pairs.faults[0]}")


def model_names(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        return {str(name): model for name, model in models.items()}
    listed = list(models) if isinstance(models, list | tuple) else [models]
    return dict(zip(_distinct([str(as_text(model)) for model in listed]), listed, strict=True))


def _distinct(labels: list[str]) -> list[str]:
    """Names that tell the labels apart and give away as little of their paths as that allows."""
    parts = [Path(label).parts or (label,) for label in labels]
    shortest = [2 if label.endswith(".ckpt") else 1 if Path(label).exists() else 99 for label in labels]
    for extra in range(max(map(len, parts))):
        names = ["/".join(each[-least - extra :]) for each, least in zip(parts, shortest, strict=True)]
        if len(set(names)) == len(set(parts)):
            break
    return [f"{name}-{count + 1}" if (count := names[:i].count(name)) else name for i, name in enumerate(names)]


def as_text(given: Any) -> Any:
    """Plain data as it is, and an object as its class's name."""
    if isinstance(given, list | tuple | set):
        return [as_text(each) for each in given]
    if given is None or isinstance(given, bool | int):
        return given
    return os.fspath(given) if isinstance(given, str | os.PathLike) else type(given).__name__
