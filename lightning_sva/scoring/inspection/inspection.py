"""Runs the analyses of `sva inspect` on one model, and keeps their tables."""

import logging
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import pandas as pd
from torch import Tensor
from tqdm.auto import tqdm

from datamodules.errors import InputError
from datamodules.sequences import Array
from datamodules.suites.suite import Suite
from datamodules.treebanks.treebank import Treebank
from lightning_sva.scoring.breakdowns import ALL
from lightning_sva.scoring.inspection import induced_trees, measures, traces
from lightning_sva.scoring.inspection.options import ON_SUBJECTS, Options
from lightning_sva.scoring.inspection.questions import traced_model
from lightning_sva.scoring.inspection.samples import AgreementSuite, Sample
from lightning_sva.scoring.inspection.surprisal import word_surprisals
from lightning_sva.scoring.inspection.traced import TracedModel
from lightning_sva.scoring.intervals import MEASUREMENT_COLUMNS, Estimate
from lightning_sva.scoring.scorers.base import ModelScorer
from lightning_sva.scoring.scorers.pretrained import PretrainedScorer
from lightning_sva.scoring.scorers.word_level import WordLevelScorer
from probes.units.ablation import rank_units, sweep
from probes.units.causal import CONTROL, Experiment
from probes.units.edits import Site
from probes.units.number import Agreements, generalization
from probes.units.protocols import Unit, units_of

log = logging.getLogger(__name__)

_PAIRS, _PRETRAINED_PAIRS = 20_000, 400
_progress = partial(tqdm, delay=2, leave=False, disable=None)


class Inspection:
    """The constructor refuses what cannot be done; `run` does the rest.

    Args:
        untrained: gives the same model as it was before training.

    Attributes:
        tables: all but the results, by their files' names.
        facts: what the report must know besides.
    """

    def __init__(
        self,
        scorer: ModelScorer,
        analyses: list[str],
        options: Options,
        sentences: list[str],
        suite: Suite | None,
        treebank: Treebank | None,
        untrained: Callable[[], ModelScorer],
    ) -> None:
        self.scorer, self.analyses, self.options, self.untrained = scorer, analyses, options, untrained
        self.sentences, self.treebank = traces.checked_sentences(scorer, sentences), treebank
        self.tables: dict[str, pd.DataFrame] = {}
        self.facts: dict[str, Any] = {"analyses": analyses, "notices": []}
        self._rows: list[measures.Row] = []
        if analyses != ["surprisal"]:
            self.layers, self.units = options.layers_of(self.model), options.units_of(self.model)
        if "trees" in analyses and not induced_trees.master_gates(self.model):
            raise InputError("trees are read from an ON-LSTM's master forget gates, and this model has none")
        if treebank is not None:
            induced_trees.tested_sentences(treebank)
        self.swept = self.focus = None
        if suite is not None:
            size = options.size or (_PRETRAINED_PAIRS if isinstance(scorer, PretrainedScorer) else _PAIRS)
            pairs = AgreementSuite(suite, scorer, size, options.seed)
            self.facts |= {"suite": suite.name, "pairs": len(suite.items), "agreement_pairs": len(pairs.rows)}
            self.swept = pairs.any_pairs() if "ablation" in analyses else None
            if {*ON_SUBJECTS, *["gates"] * (not sentences)} & {*analyses}:
                self.focus = pairs.with_subjects(options.distance)
                self._describe(self.focus[0], pairs.without_subject)
                if {*ON_SUBJECTS} & {*analyses}:
                    list(self.focus[1].folds(options.seed))

    @cached_property
    def model(self) -> TracedModel:
        return traced_model(self.scorer)

    def run(self) -> pd.DataFrame:
        """The results."""
        if "surprisal" in self.analyses:
            self.tables["surprisal.csv"] = word_surprisals(self.scorer, self.sentences)
            self._rows += measures.surprisal_rows(self.tables["surprisal.csv"])
        if self.swept is not None:
            self._ablate(self.swept)
        if self.focus is not None:
            self._count("subjects", self.focus[0])
            self._probe_and_intervene(*self.focus)
        if "gates" in self.analyses:
            self._trace()
        if "trees" in self.analyses:
            self._induce_trees()
        table = pd.DataFrame(self._rows)
        conditions = [name for name in measures.CONDITIONS if name in table or name == "analysis"]
        table = table.reindex(columns=[*conditions, *MEASUREMENT_COLUMNS]).astype(dict.fromkeys(conditions, "str"))
        return table.fillna(dict.fromkeys(conditions, ALL))

    def _ablate(self, sample: Sample) -> None:
        units, intact = units_of(self.model, self.layers), self.model.run(sample.questions).margins
        ablated = sweep(self.model, sample.questions, units)
        groups = pd.MultiIndex.from_frame(sample.items[["construction", "attractors"]])
        codes, levels = groups.factorize()
        ranked = rank_units(units, ablated, intact, sample.plural, codes)
        self.tables["units.csv"] = ranked.assign(
            construction=levels.get_level_values(0)[ranked["group"]],
            attractors=levels.get_level_values(1)[ranked["group"]],
        ).drop(columns="group")
        best = ranked.head(traces.UNITS_SHOWN)
        self.units = self.units or [Unit(self.model.layers[each.layer], each.unit) for each in best.itertuples()]
        self._rows += measures.ablation_rows(sample, units, ablated > 0, intact > 0)
        self._count("ablation", sample)

    def _probe_and_intervene(self, sample: Sample, items: Agreements) -> None:
        intact, right, tables = self.model.run(items.questions).margins, {}, []
        wanted = [site for site in self.model.widths if site.layer_name in self.layers]
        changed = [site for name in self.layers for site in self.model.layers[name]]
        states = items.states(self.model, wanted if "probes" in self.analyses else changed)
        for site in _progress(wanted if "probes" in self.analyses else [], "Probing"):
            right[site] = generalization(items, states[site], self.options.seed)
        self._rows += measures.probe_rows(sample, right) if right else []
        groups = {name: list(self.model.layers[name]) for name in self.layers}
        groups |= {ALL: changed} if self.model.recurrent and len(groups) > 1 else {}
        for layer, sites in _progress(groups.items(), "Intervening"):
            experiment = Experiment(self.model, items, {site: states[site] for site in sites}, self.options.seed)
            for analysis, margins, control in self._interventions(experiment):
                found = {"margin_intact": intact, "margin": margins, "margin_random": control}
                labels = pd.DataFrame({"analysis": analysis, "layer": layer}, sample.items.index)
                tables.append(labels.join(sample.items.drop(columns="steps")).assign(**found))
                self._rows += measures.intervention_rows(sample, tables[-1])
        if tables:
            self.tables["items.parquet"] = pd.concat(tables, ignore_index=True)

    def _interventions(self, experiment: Experiment) -> Iterator[tuple[str, Array, Array]]:
        if "steering" in self.analyses:
            found = experiment.steered(self.options.strength)
            yield from ((f"steering-{side}", found[side], found[CONTROL]) for side in ("right", "wrong"))
        for name, method in {"swap": experiment.swapped, "erasure": experiment.erased}.items():
            if name in self.analyses:
                found = method()
                yield name, found["number"], found[CONTROL]

    def _trace(self) -> None:
        tables = []
        if self.focus is not None:
            sample, items = self.focus
            sites = traces.sites_of(self.model, self.units or units_of(self.model, self.layers[-1:]))
            states: dict[Site, Tensor] = items.states(self.model, sites)
            self.units = self.units or traces.liveliest_units(self.model, states)
            tables.append(traces.mean_traces(self.model, sample, states, self.units))
        if self.sentences:
            tables.append(traces.sentence_traces(self.scorer, self.model, self.sentences, self.units))
        self.tables["traces.csv"] = pd.concat(tables, ignore_index=True)

    def _induce_trees(self) -> None:
        assert isinstance(self.scorer, WordLevelScorer)
        if self.sentences:
            found = traces.trace_sentences(self.scorer, self.sentences, record=induced_trees.master_gates(self.model))
            self.tables["trees.csv"] = induced_trees.typed_trees(
                found, self.sentences, self.scorer.tokenizer(self.sentences)
            )
        if self.treebank is not None:
            control, word_id = traced_model(self.untrained()), self.scorer.tokenizer.word_id
            scored = induced_trees.score_trees(self.model, control, word_id, self.treebank)
            self.tables["treebank_trees.csv"] = scored
            self._rows += induced_trees.tree_rows(scored)
            self.facts["notices"] += self.treebank.notices
            self.facts["treebank"] = self.treebank.name

    def _describe(self, sample: Sample, without_subject: int) -> None:
        constructions = ", ".join(name for name in sample.items["construction"].unique()[:20] if name != ALL)
        self.facts["steps"] = traces.example_steps(sample)
        self.facts["focus"] = (
            f"{len(sample.items):,} of the {self.facts['pairs']:,} pairs of {self.facts['suite']}, with "
            f"{sample.items['distance'][0]} steps from subject to verb{f' ({constructions})' * bool(constructions)}"
        )
        if without_subject:
            self.facts["notices"].append(f"The subject cannot be found in {without_subject:,} pairs of the suite.")

    def _count(self, analysis: str, sample: Sample) -> None:
        total = len(sample.items) + (skipped := sum(sample.skipped.values()))
        self._rows.append(measures.row("skipped", Estimate(skipped, total), analysis=analysis))
        purpose = "the ablation" if analysis == "ablation" else "probes and interventions"
        self.facts["notices"] += [
            f"Skipped in {purpose}: {count:,} of {total:,} pairs ({reason})."
            for reason, count in sample.skipped.items()
        ]
