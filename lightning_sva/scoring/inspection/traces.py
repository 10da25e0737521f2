"""States and gates along sentences: all of them for Python, and chosen units' as a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch import Tensor

from datamodules.errors import InputError
from datamodules.overlap import SEEN
from datamodules.sequences import Array
from datamodules.suites.suite import Suite, tidy
from datamodules.words import Tokens
from lightning_sva.scoring.contrasts import fault
from lightning_sva.scoring.inspection.questions import ask, method_of, tokenized, traced_model
from lightning_sva.scoring.inspection.samples import Sample
from lightning_sva.scoring.inspection.traced import TracedModel
from lightning_sva.scoring.pairs import Pairs, score_pairs
from lightning_sva.scoring.scorers.base import ModelScorer
from lightning_sva.scoring.scorers.pretrained import PretrainedScorer
from lightning_sva.scoring.scorers.word_level import WordLevelScorer
from probes.units.edits import Edit, Site
from probes.units.protocols import Questions, Unit

UNITS_SHOWN = 3

_SENTENCES_AT_ONCE = 64


@dataclass(frozen=True)
class SentenceTrace:
    """Attributes:
    tokens: for each sentence, what the model read at each step.
    states: (sentences, steps, width), after any edits; NaN past a sentence's end.
    margins: if wrong sentences were given, the log odds of each right one over its own, in nats.
    """

    tokens: list[list[str]]
    states: dict[Site, Tensor]
    margins: Array | None


def checked_sentences(scorer: ModelScorer, sentences: Iterable[str]) -> list[str]:
    """With single spaces. Refuses one that the model cannot read."""
    texts = [tidy(sentence) for sentence in sentences]
    for number, text in enumerate(texts, 1):
        if cause := fault(text):
            raise InputError(f"sentence {number}: {cause}")
    if texts and (too_long := tokenized(scorer, texts).ids.lengths > getattr(scorer, "max_tokens", np.inf)).any():
        raise InputError(f"sentence {too_long.argmax() + 1} has more tokens than the model takes")
    return texts


def trace_sentences(
    scorer: ModelScorer,
    sentences: Sequence[str],
    wrong: Sequence[str] | None = None,
    edits: Sequence[Edit] = (),
    record: Iterable[Site] | None = None,
) -> SentenceTrace:
    """See `lightning_sva.trace`."""
    model, sentences = traced_model(scorer), checked_sentences(scorer, sentences)
    if not sentences or (wrong is not None and len(wrong) != len(sentences)):
        raise InputError("give at least one sentence, and either no wrong sentences or one for each")
    questions = _whole(tokenized(scorer, sentences)) if wrong is None else _paired(scorer, sentences, wrong)
    found = model.run(questions, edits, model.widths if record is None else record)
    return SentenceTrace(_token_names(scorer, questions), found.states, None if wrong is None else found.margins)


def liveliest_units(model: TracedModel, states: Mapping[Site, Tensor]) -> list[Unit]:
    """Those of the highest recorded layer whose last state varies most."""
    sites = model.layers[max(states).layer_name]
    spread = np.nanvar(states[sites[-1]].flatten(0, 1).numpy(), axis=0)
    return [Unit(sites, int(number)) for number in np.argsort(-spread, kind="stable")[:UNITS_SHOWN]]


def sentence_traces(
    scorer: ModelScorer, model: TracedModel, sentences: list[str], units: Sequence[Unit]
) -> pd.DataFrame:
    """`line` is the sentence. Without `units`, the liveliest in the first sentences are taken."""
    tables = []
    for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
        some = sentences[start : start + _SENTENCES_AT_ONCE]
        found = trace_sentences(scorer, some, record=sites_of(model, units) if units else None)
        units = units or liveliest_units(model, found.states)
        for row, (text, tokens) in enumerate(zip(some, found.tokens, strict=True)):
            states = {site: values[row, : len(tokens)] for site, values in found.states.items()}
            tables.append(_table(model, states, units, tokens, line=text, sentence=start + row + 1))
    return pd.concat(tables, ignore_index=True)


def mean_traces(
    model: TracedModel, sample: Sample, states: Mapping[Site, Tensor], units: Sequence[Unit]
) -> pd.DataFrame:
    """From the subject on. `line` is the condition, `sentence` is 0, and the tokens are those of an example."""
    tables, tokens = [], example_steps(sample)
    for (number, attractors), rows in sample.items.groupby(["subject_number", "attractors"]).indices.items():
        line = number + f", attractors: {attractors}" * (attractors != "all")
        means = {site: values[rows].mean(0) for site, values in states.items()}
        tables.append(_table(model, means, units, tokens, line=line, sentence=0))
    return pd.concat(tables, ignore_index=True)


def example_steps(sample: Sample) -> list[str]:
    """The words from subject to verb in one sentence, with an attractor if any has one."""
    return list(
        sample.items.sort_values("attractors", key=lambda each: each == "0", kind="stable")["steps"].iloc[0].split()
    )


def sites_of(model: TracedModel, units: Sequence[Unit]) -> list[Site]:
    """The states and gates in which these units have a place."""
    widths = {unit.layer: model.widths[unit.sites[0]] for unit in units}
    return [site for site, width in model.widths.items() if widths.get(site.layer_name) == width]


def _table(
    model: TracedModel, states: Mapping[Site, Tensor], units: Sequence[Unit], tokens: Sequence[str], **labels: object
) -> pd.DataFrame:
    """`states` are (steps, width)."""
    rows = [
        (unit.layer, unit.number, site.name, step, token, value)
        for unit in units
        for site in sites_of(model, [unit])
        for step, (token, value) in enumerate(zip(tokens, states[site][:, unit.number].tolist(), strict=True))
    ]
    return pd.DataFrame(labels, range(len(rows))).join(
        pd.DataFrame(rows, columns=["layer", "unit", "state", "step", "token", "value"])
    )


def _whole(tokens: Tokens) -> Questions:
    nothing = np.zeros(len(tokens.ids), np.int64)
    return Questions(tokens.ids, tokens.ids.lengths - 1, nothing, nothing)


def _paired(scorer: ModelScorer, good: list[str], wrong: Sequence[str]) -> Questions:
    bad = checked_sentences(scorer, wrong)
    pairs = Pairs(Suite("pairs", pd.DataFrame({"good": good, "bad": bad}), about_verbs=True))
    reasons = score_pairs(pairs, scorer, method_of(scorer), progress=False)["skipped"]
    if (refused := ~reasons.isin(["", SEEN])).any():
        raise InputError(f"pair {refused.argmax() + 1}: {reasons[refused].iloc[0]}")
    asked = ask(scorer, good, bad, pairs.spans, pairs.plural == 1)
    if not asked.fits.all():
        raise InputError(f"pair {asked.fits.argmin() + 1}: the sentences must differ in one token")
    return asked.questions


def _token_names(scorer: ModelScorer, questions: Questions) -> list[list[str]]:
    rows = np.split(questions.ids.values, questions.ids.offsets[1:-1])
    if isinstance(scorer, PretrainedScorer):
        return [[scorer.network.tokenizer.decode([token]).strip() for token in ids.tolist()] for ids in rows]
    assert isinstance(scorer, WordLevelScorer)
    words = *scorer.vocabulary.words, "<mask>"
    return [[words[token] for token in ids] for ids in rows]
