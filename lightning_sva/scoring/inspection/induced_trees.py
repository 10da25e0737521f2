"""An ON-LSTM's trees: for typed sentences, and against a treebank's."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.sequences import Array, Sequences, stretches_within
from datamodules.treebanks.treebank import PARTS, Treebank
from datamodules.vocabulary import END, START, UNKNOWN
from datamodules.words import Tokens
from lightning_sva.scoring.inspection.measures import Row, row
from lightning_sva.scoring.inspection.traced import TracedModel
from lightning_sva.scoring.inspection.traces import SentenceTrace
from lightning_sva.scoring.intervals import Estimate, mean_over
from probes.tasks import is_scored
from probes.units import trees
from probes.units.edits import Site
from probes.units.protocols import Questions

_GATE = "master_forget_gate"
_WORDS_AT_ONCE = 20_000


def master_gates(model: TracedModel) -> list[Site]:
    return [site for site in model.widths if site.name == _GATE and not site.backward]


def typed_trees(found: SentenceTrace, sentences: Sequence[str], tokens: Tokens) -> pd.DataFrame:
    """One row per sentence and layer. Punctuation is read, but is left out of the tree."""
    rows, places = [], tokens.ids.with_values(np.column_stack([tokens.starts, tokens.ends]))
    for site, gates in found.states.items():
        for index, text in enumerate(sentences):
            typed = (text[start:end] for start, end in _own(places, index))
            words = {step: word for step, word in enumerate(typed) if any(map(str.isalnum, word))}
            spans = trees.induced_spans(-gates[index, list(words)].mean(1).numpy())
            rows.append((index + 1, site.layer_name, trees.bracketed(list(words.values()), spans)))
    return pd.DataFrame(rows, columns=["sentence", "layer", "tree"])


def tested_sentences(treebank: Treebank) -> dict[int, set[trees.Span]]:
    """The gold spans of the test files' sentences, or without such files of all, if they have any that tell."""
    is_test, counts = treebank.parts == PARTS.index("test"), is_scored(treebank)
    phrases = Sequences.of_lengths(
        treebank.phrases[:, 1:], np.bincount(treebank.phrases[:, 0], minlength=len(treebank))
    )
    gold = {
        index: trees.without_words(_own(phrases, index), counts[slice(*treebank.words.offsets[index : index + 2])])
        for index in np.flatnonzero(is_test | ~is_test.any()).tolist()
    }
    if not any(gold.values()):
        raise InputError(f"{treebank.name} has no bracketed trees to compare with; ewt and gum have them")
    return {index: spans for index, spans in gold.items() if spans}


def score_trees(
    model: TracedModel, untrained: TracedModel, word_id: Callable[[str], int], treebank: Treebank
) -> pd.DataFrame:
    """One row per sentence and layer, with its tree and the F1 of that and of the baselines."""
    gold, rows = tested_sentences(treebank), []
    chosen = np.array(list(gold))
    ids = treebank.words.with_values(np.array([*map(word_id, treebank.types)])[treebank.words.values]).take(chosen)
    counts = treebank.words.with_values(is_scored(treebank))
    for site, index, own, control in _distances([model, untrained], ids):
        sentence = int(chosen[index])
        kept, right = _own(counts, sentence), gold[sentence]
        words, spans = np.array(treebank.sentence(sentence))[kept], trees.induced_spans(own[kept])
        rivals = {
            "f1": spans,
            "f1_untrained": trees.induced_spans(control[kept]),
            "f1_right_branching": trees.right_branching(len(words)),
            "f1_left_branching": trees.left_branching(len(words)),
        }
        rows.append(
            {
                "sentence": treebank.names[sentence],
                "layer": site.layer_name,
                "tree": trees.bracketed(list(words), spans),
            }
            | {"words": len(kept), "unknown_words": int((_own(ids, index) == UNKNOWN).sum()), "index": index}
            | {metric: trees.f1(found, right) for metric, found in rivals.items()}
        )
    return pd.DataFrame(rows).sort_values(["index", "layer"], ignore_index=True).drop(columns="index")


def tree_rows(scored: pd.DataFrame) -> Iterator[Row]:
    for layer, own in scored.groupby("layer", sort=False):
        for metric, values in own.filter(like="f1").items():
            found = mean_over(values.to_numpy(), np.arange(len(own)))
            yield row(
                metric, found._replace(low=max(found.low, 0), high=min(found.high, 1)), analysis="trees", layer=layer
            )
        words = int(own["words"].sum())
        yield row("unknown_share", Estimate(own["unknown_words"].sum() / words, words), analysis="trees", layer=layer)


def _distances(models: Sequence[TracedModel], ids: Sequences) -> Iterator[tuple[Site, int, Array, Array]]:
    """For each layer and sentence, how much each model forgets at each word."""
    order, sites = np.argsort(ids.lengths, kind="stable"), master_gates(models[0])
    for part in stretches_within(ids.lengths[order], _WORDS_AT_ONCE):
        some, nothing = ids.take(order[part]).framed(START, END), np.zeros(len(order[part]), np.int64)
        found = [model.run(Questions(some, nothing, nothing, nothing), record=sites).states for model in models]
        for site in sites:
            own, control = (-states[site].mean(2).numpy() for states in found)
            for place, (index, length) in enumerate(zip(order[part], some.lengths, strict=True)):
                yield site, int(index), own[place, 1 : length - 1], control[place, 1 : length - 1]


def _own(sequences: Sequences, index: int) -> Array:
    return sequences.values[slice(*sequences.offsets[index : index + 2])]
