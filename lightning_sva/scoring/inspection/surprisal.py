"""The surprisal of each word between spaces, in bits."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from datamodules.errors import InputError
from datamodules.sequences import Array
from datamodules.words import Tokens
from lightning_sva.scoring.scorers.base import ModelScorer
from lightning_sva.scoring.scorers.forest import Forest, gather_log_probabilities
from lightning_sva.scoring.scorers.language_models import MaskedScorer, TokenScorer
from lightning_sva.scoring.scorers.pretrained import PretrainedCausalScorer


def word_surprisals(scorer: ModelScorer, sentences: Sequence[str]) -> pd.DataFrame:
    """One row per word. A word that the vocabulary lacks gets no number; a masked model gives pseudo-surprisals.

    Where a word's first piece carries the space before it, the word is only known to have ended at the next one.
    `surprisal` therefore moves the probability of that boundary to the word that it ends (Oh & Schuler 2024; Pimentel
    & Meister 2024), and `surprisal_uncorrected` is the plain sum over the pieces.
    """
    if not isinstance(scorer, TokenScorer):
        raise InputError(f"a {scorer.kind} predicts no words, so it has no surprisal")
    if isinstance(scorer, PretrainedCausalScorer):
        tokens = scorer.tokenize(sentences)
        logp, ends_here, starts_so = _with_boundaries(scorer, tokens)
    else:
        _, tokens, logp = scorer.read_tokens(sentences, "pll-word" if isinstance(scorer, MaskedScorer) else "sentence")
        ends_here = starts_so = np.zeros(len(logp))
    words = pd.DataFrame(
        [(row, *word) for row, text in enumerate(sentences, 1) for word in enumerate(text.split(), 1)],
        columns=["sentence", "position", "word"],
    )
    pieces = pd.DataFrame({"logp": logp, "ends": ends_here, "starts": starts_so, "unknown": tokens.unknown})
    by_word = pieces[tokens.is_text].groupby(word_of_each_token(tokens, sentences)[tokens.is_text])
    plain = (by_word["logp"].sum() / -math.log(2)).mask(by_word["unknown"].any())
    return words.assign(
        pieces=by_word.size().reindex(words.index, fill_value=0),
        unknown=by_word["unknown"].any().reindex(words.index, fill_value=True),
        surprisal=plain - (by_word["ends"].last() - by_word["starts"].first()) / math.log(2),
        surprisal_uncorrected=plain,
    )


def word_of_each_token(tokens: Tokens, sentences: Sequence[str]) -> Array:
    """Words are counted through all sentences, which have single spaces. A lone space goes with the word after it."""
    word_ends = np.cumsum([len(word) + 1 for text in sentences for word in text.split()]) - 1
    sentence_starts = np.cumsum([0, *(len(text) + 1 for text in sentences[:-1])])
    return np.searchsorted(word_ends, tokens.ids.spread(sentence_starts) + tokens.ends)


def _with_boundaries(scorer: PretrainedCausalScorer, tokens: Tokens) -> tuple[Array, Array, Array]:
    """For each token, three log probabilities: its own, that of a boundary after it, and that of its own kind of token
    in its place. The kinds differ only for a sentence's first word, which may have no space before it.
    """
    ids, is_boundary = tokens.ids.values, _boundary_tokens(scorer.network.tokenizer)
    forest = Forest.of(tokens.ids, 0)
    masses = np.zeros((len(forest.depth), 2))  # of the other tokens, and of the boundaries

    def weighed() -> Iterator[tuple[Array, Tensor]]:
        for nodes, logits in scorer.logits(forest, np.ones(len(masses), bool), False):
            marks = torch.from_numpy(np.isin(np.arange(logits.shape[1]), is_boundary)).to(logits.device)
            parts = torch.stack([logits[:, ~marks].logsumexp(1), logits[:, marks].logsumexp(1)], dim=1)
            masses[nodes] = parts.log_softmax(1).cpu().numpy()
            yield nodes, logits

    before = np.roll(forest.node_of, 1)
    logp = gather_log_probabilities(before, ids[:, None], weighed())[:, 0]
    kinds = np.isin(ids, is_boundary) | (tokens.ids.positions() > 1)
    return logp, masses[forest.node_of, 1], masses[before, kinds.astype(int)]


def _boundary_tokens(tokenizer: Any) -> Array:
    """The ids that put white space after a word, or end the text."""
    word = tokenizer("a", add_special_tokens=False)["input_ids"]
    decoder, size = tokenizer.backend_tokenizer, len(tokenizer)
    texts, start = decoder.decode_batch([[*word, token] for token in range(size)]), len(decoder.decode(word))
    ends = [each for each in (tokenizer.eos_token_id, tokenizer.sep_token_id) if each is not None]
    return np.array([token for token, text in enumerate(texts) if text[start : start + 1].isspace()] + ends)
