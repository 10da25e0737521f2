"""Agreement over a whole list of verbs in the place of each pair's own (Newman, Ang, Gong & Hewitt 2021)."""

import logging
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from datamodules.errors import InputError
from datamodules.overlap import SEEN
from datamodules.sequences import Array
from datamodules.suites.verb_lists import Verb
from lightning_sva.scoring.pairs import Pairs, blocks, with_progress
from lightning_sva.scoring.scorers.base import ModelScorer
from lightning_sva.scoring.scorers.language_models import MaskedScorer, TokenScorer, within
from probes.replicas import ALONE, Replicas

log = logging.getLogger(__name__)

_CONTEXT_CHARACTERS_AT_ONCE = 50_000
_CARRIER = "they "


class VerbTest:
    """Those verbs of a list whose two forms are single, known tokens for a model."""

    def __init__(self, scorer: ModelScorer, verbs: Sequence[Verb], replicas: Replicas = ALONE) -> None:
        if not isinstance(scorer, TokenScorer):
            raise InputError(f"a verb list needs a language model, not a {scorer.kind}")
        self.scorer, self.replicas = scorer, replicas
        forms = [_CARRIER + form for verb in verbs for form in verb]
        tokens = scorer.tokenize(forms)
        inside = within(tokens, np.array([(len(_CARRIER) - 1, len(form)) for form in forms]))
        whole = (tokens.ids.sums(inside) == 1) & (tokens.ids.sums(inside & tokens.unknown) == 0)
        ids = tokens.ids.sums(tokens.ids.values * inside).reshape(-1, 2)
        usable = whole.reshape(-1, 2).all(axis=1) & (ids[:, 0] != ids[:, 1])
        if not usable.any():
            raise InputError("the model has none of the listed verbs in both forms as single tokens")
        self.ids: Array = np.unique(ids[usable], axis=0)  # (verbs, 2)
        self.stand_in, self.stand_in_id = verbs[int(usable.argmax())][0], ids[usable.argmax(), 0]

    def score(self, pairs: Pairs, items: pd.DataFrame) -> pd.DataFrame:
        """`items` with the two scores for each pair that differs in a verb's number, and a number for its context."""
        contexts: dict[tuple[str, str, bool], int] = {}
        context_of = np.full(len(items), -1)
        for row in np.flatnonzero(~np.isnan(pairs.plural) & (items["skipped"] != SEEN).to_numpy()):
            (start, end), good = pairs.spans[row, 0], pairs.good[row]
            if good[start] == " ":
                after = good[end:] if isinstance(self.scorer, MaskedScorer) else ""
                context_of[row] = contexts.setdefault((good[:start], after, bool(pairs.plural[row])), len(contexts))
        scores = np.vstack([self._score_contexts(list(contexts), pairs.suite.name), [np.nan, np.nan]])[context_of]
        unscored = np.isnan(scores[:, 0])
        log.info(f"{pairs.suite.name}: the verb list applies to {(~unscored).sum():,} of {len(items):,} pairs")
        return items.assign(
            equally_weighted=scores[:, 0],
            model_weighted=scores[:, 1],
            verb_context=pd.arrays.IntegerArray(context_of, unscored),
            verbs=pd.arrays.IntegerArray(np.full(len(items), len(self.ids)), unscored),
        )

    def _score_contexts(self, contexts: list[tuple[str, str, bool]], label: str) -> Array:
        sentences = [f"{before} {self.stand_in}{after}" for before, after, _ in contexts]
        spans = np.array([(len(before), len(before) + 1 + len(self.stand_in)) for before, _, _ in contexts])
        plural, scores = np.array([context[2] for context in contexts]), np.full((len(contexts), 2), np.nan)
        cut = blocks(sentences, np.arange(len(contexts)), _CONTEXT_CHARACTERS_AT_ONCE, self.replicas)
        tasks = (([sentences[row] for row in rows], spans[rows], plural[rows]) for rows in cut)
        judge = partial(_judge_contexts, verbs=self.ids, stand_in=self.stand_in_id)
        for rows, found in with_progress(cut, self.replicas.map(judge, self.scorer, tasks), label):
            scores[rows] = found
        return scores


def _judge_contexts(scorer: TokenScorer, task: tuple[list[str], Array, Array], verbs: Array, stand_in: int) -> Array:
    """(contexts, 2): the equally weighted and the model-weighted score; NaN where the verb is not the one token."""
    sentences, spans, plural = task
    tokens, scores = scorer.tokenize(sentences), np.full((len(sentences), 2), np.nan)
    ids, inside = tokens.ids, within(tokens, spans)
    fits = (ids.sums(inside) == 1) & (ids.sums(ids.values * inside) == stand_in) & (ids.lengths <= scorer.max_tokens)
    if fits.any():
        places = np.flatnonzero(inside & ids.spread(fits))
        logp = scorer.predict(tokens, places, verbs.reshape(1, -1), scorer.methods[-1]).reshape(len(places), -1, 2)
        right, wrong = np.where(plural[fits, None, None], logp[..., ::-1], logp).transpose(2, 0, 1)
        scores[fits, 0] = (right > wrong).mean(axis=1)
        scores[fits, 1] = np.exp(logsumexp(right, axis=1) - logsumexp(logp, axis=(1, 2)))
    return scores
