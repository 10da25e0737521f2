"""`sva inspect`: surprisal, gates, number units and interventions in any model."""

import copy
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from datamodules.errors import InputError
from datamodules.files import read_lines, sha256
from datamodules.suites.suite import RegionSuite, Suite
from datamodules.treebanks.catalog import load_treebank
from datamodules.treebanks.treebank import Treebank
from lightning_sva.report.inspection.sections import TABLES, inspection_report
from lightning_sva.runs import folders
from lightning_sva.runs.models import Place, load_scorer, untrained_network
from lightning_sva.runs.targeted import as_suite, as_text, model_names
from lightning_sva.scoring.contrasts import fault
from lightning_sva.scoring.inspection.induced_trees import master_gates
from lightning_sva.scoring.inspection.inspection import Inspection
from lightning_sva.scoring.inspection.options import ANALYSES, ON_SUBJECTS, Options, listed
from lightning_sva.scoring.inspection.questions import reads_the_verb_early, traced_model
from lightning_sva.scoring.inspection.traces import SentenceTrace, trace_sentences
from lightning_sva.scoring.scorers.base import ModelScorer, PlainScorer
from lightning_sva.scoring.scorers.language_models import TokenScorer
from lightning_sva.scoring.scorers.word_level import WordLevelScorer
from probes.units.edits import Edit, Site

KIND = "inspect"
DEFAULT_SUITE = "lakretz"
MAX_SENTENCES = 100_000


def inspect(
    model: Any,
    *sentences: str,
    text: Place | None = None,
    suite: Any = None,
    treebank: Place | Treebank | None = None,
    out: Place | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Looks inside a model, and returns the results. `attrs["folder"]` names the output folder.

    Args:
        model: anything that `load_scorer` takes, but for an object that only gives scores.
        sentences: for surprisal, gates and an ON-LSTM's trees.
        text: a file of further ones, one to a line.
        suite: pairs for the ablation, the probes and the interventions, as in `evaluate`. It is "lakretz" if those
            analyses are asked for, or if there is no other input.
        treebank: bracketed trees to compare an ON-LSTM's with.
        out: the output folder; by default a new one under `runs`.
        options: those of `scoring.inspection.options.Options`, such as `analyses`, and those of `load_scorer`.
    """
    with folders.chosen(out, Path("runs"), KIND) as folder:
        folders.require_unused(folder, KIND)
        settings = Options(**{each.name: options.pop(each.name) for each in fields(Options) if each.name in options})
        typed = _sentences(sentences, text)
        trees = treebank if treebank is None or isinstance(treebank, Treebank) else load_treebank(treebank)
        scorer = load_scorer(model, **options)
        analyses = _analyses(settings, scorer, bool(typed), suite is not None, trees is not None)
        if needs_pairs := {"ablation", *ON_SUBJECTS, *["gates"] * (not typed)} & {*analyses}:
            suite = DEFAULT_SUITE if suite is None else suite
        pairs = _pairs(suite, scorer) if needs_pairs else None
        work = Inspection(scorer, analyses, settings, typed, pairs, trees, partial(_untrained, scorer, settings.seed))
        given = {"model": model, "sentences": sentences, "text": text, "suite": suite, **options}
        config = {key: as_text(value) for key, value in given.items()} | {"treebank": trees and trees.name}
        config |= {
            key: listed(value) if key in ("layers", "units") else value for key, value in asdict(settings).items()
        }
        hashes = {name: value for each in (pairs, trees) if each is not None for name, value in each.hashes.items()}
        hashes |= {} if text is None else {Path(text).name: sha256(Path(text).expanduser())}
        models = {next(iter(model_names(model))): {"kind": scorer.kind, **scorer.facts}}
        packages = ["transformers"] * ("architecture" in scorer.facts) + ["concept-erasure"] * ("erasure" in analyses)
        with folders.claimed(folder):
            folders.require_unused(folder, KIND)
            folders.begin(folder, KIND, config | {"analyses": analyses}, packages, models=models, data=hashes)
            results = _write(work, folder)
    results.attrs["folder"] = str(folder)
    return results


def trace(
    model: Any,
    sentences: str | Sequence[str],
    *,
    wrong: str | Sequence[str] | None = None,
    edits: Edit | Sequence[Edit] = (),
    record: Iterable[Site] | None = None,
    **loading: Any,
) -> SentenceTrace:
    """A model's states and gates at every step of some sentences, perhaps under edits. Writes nothing.

    Args:
        model: see `inspect`. To load it only once, give the result of `load_scorer`.
        wrong: for each sentence, the same with the wrong verb. The model then reads what it needs to choose between
            the two, and the result has `margins`.
        edits: from `probes.units`: `zero`, `set_to`, `patch` and `shift`. They apply in order.
        record: the sites to keep; by default all.
        loading: options of `load_scorer`.
    """
    good, bad = ([each] if isinstance(each, str) else each for each in (sentences, wrong))
    changes = [edits] if isinstance(edits, Edit) else list(edits)
    return trace_sentences(_loaded(load_scorer(model, **loading)), good or [], bad, changes, record)


def _write(work: Inspection, folder: Path) -> pd.DataFrame:
    results = work.run()
    for name in [*(f"{each}.csv" for each in TABLES), "items.parquet", "treebank_trees.csv"]:
        (folder / name).unlink(missing_ok=True)  # an interrupted command may have asked for others
    for name, table in (work.tables | {"results.csv": results}).items():
        folders.write_table(table, folder / name)
    folders.amend(folder, inspection=work.facts)
    (report := inspection_report(folders.read_tables(folder, TABLES), folders.read_provenance(folder))).write(folder)
    folders.finish(folder)
    results.attrs["overview"] = report.to_text()
    return results


def _loaded(scorer: ModelScorer) -> ModelScorer:
    if isinstance(scorer, PlainScorer):
        raise InputError("this object shows only its scores, so it cannot be inspected")
    return scorer


def _sentences(typed: Sequence[str], text: Place | None) -> list[str]:
    if not all(isinstance(each, str) for each in typed):
        raise InputError("give each sentence as an argument of its own")
    if files := [
        each for each in typed if " " not in each and Path(each).suffix[1:].isalpha() and os.path.isfile(each)
    ]:
        raise InputError(f"{files[0]} is a file; give it with --text, or if it holds pairs with --suite")
    sentences = list(typed)
    for number, line in enumerate(() if text is None else read_lines(Path(text).expanduser()), 1):
        if line.strip() and (cause := fault(line.strip()) or "too many sentences" * (len(sentences) >= MAX_SENTENCES)):
            raise InputError.at(str(text), number, cause)
        sentences += [line] * bool(line.strip())
    if text is not None and len(sentences) == len(typed):
        raise InputError.at(str(text), 1, "the file is empty")
    return sentences


def _analyses(options: Options, scorer: ModelScorer, typed: bool, has_suite: bool, has_trees: bool) -> list[str]:
    """Those that are asked for, or else those that suit the input."""
    asked, is_own = listed(options.analyses), isinstance(_loaded(scorer), WordLevelScorer)
    if not asked:
        asked = ["surprisal"] * (typed and isinstance(scorer, TokenScorer))
        asked += ["gates"] * (typed and (is_own or bool(options.units)))
        asked += ["trees"] * (has_trees or (typed and is_own and bool(master_gates(traced_model(scorer)))))
        if has_suite or not (typed or has_trees):
            asked += ["ablation"] * is_own
            asked += [*ON_SUBJECTS, *["gates"] * (is_own or bool(options.units))] * (not reads_the_verb_early(scorer))
    if reads_the_verb_early(scorer) and {*ON_SUBJECTS} & {*asked}:
        raise InputError("this classifier reads both ways, so its states would give away the verb: it cannot be probed")
    if "surprisal" in asked and not (typed and isinstance(scorer, TokenScorer)):
        raise InputError("surprisal needs sentences, and a model that predicts words")
    if ("trees" in asked and not (typed or has_trees)) or (has_trees and "trees" not in asked):
        raise InputError("the analysis trees needs sentences or --treebank, and no other analysis uses a treebank")
    if has_suite and not {"ablation", *ON_SUBJECTS, *["gates"] * (not typed)} & {*asked}:
        raise InputError("none of these analyses uses --suite")
    return [name for name in ANALYSES if name in asked]


def _pairs(given: Any, scorer: ModelScorer) -> Suite:
    if isinstance(suite := as_suite(given, scorer.knows), RegionSuite):
        raise InputError(f"{suite.name} has regions, not pairs; give it to sva eval")
    return suite


def _untrained(scorer: ModelScorer, seed: int) -> ModelScorer:
    twin = copy.copy(scorer)
    assert isinstance(twin, WordLevelScorer)
    twin.network = untrained_network(twin.network, seed)
    return twin
