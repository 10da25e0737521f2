"""Good-enough compositional augmentation (Andreas 2020)."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from datamodules.compositional.examples import Example
from datamodules.errors import InputError
from datamodules.sequences import Array

MAX_FRAGMENTS = 50_000_000  # counted once in each pair that has them
_TRIES = 200  # for each pair that is asked for


def recombined(
    examples: Sequence[Example], size: int, random: np.random.Generator, forbidden: Collection[str] = ()
) -> list[Example]:
    """Up to `size` new pairs, none with a source among `forbidden`.

    A fragment is a token of a source and a token of its target, and its template is the pair with both blanked out
    everywhere. Two fragments that fill one template may replace each other in any pair. A result counts only if both
    its source and its target are new, so fragments within one side alone would add nothing.
    """
    pairs = list(dict.fromkeys(each[:2] for each in examples))
    sources, targets = ([pair[side] for pair in pairs] for side in range(2))
    if sum(len({*source.split()}) * len({*target.split()}) for source, target in pairs) > MAX_FRAGMENTS:
        raise InputError(f"GECA takes at most {MAX_FRAGMENTS:,} fragments; lower data.train_size")
    (left, source_tokens), (right, target_tokens) = _blanked(sources), _blanked(targets)
    both = left.merge(right, on="pair")
    fragment_of, fragments = pd.factorize(both["token_x"].to_numpy() * len(target_tokens) + both["token_y"].to_numpy())
    template_of = pd.factorize(both["template_x"].to_numpy() * len(right) + both["template_y"].to_numpy())[0]
    fills = csr_array((np.ones(len(both), bool), (fragment_of, template_of)))
    holds = csr_array((np.ones(len(both), bool), (fragment_of, both["pair"].to_numpy())))
    tokens = np.stack(np.divmod(fragments, len(target_tokens)))  # (2, fragments)
    if np.square(fills.sum(0), dtype=float).sum() > MAX_FRAGMENTS:
        raise InputError(f"GECA finds over {MAX_FRAGMENTS:,} ways to swap two fragments; lower data.train_size")
    old, new = (fills @ fills.T).nonzero()
    differs = (tokens[:, old] != tokens[:, new]).all(0)
    found, old, new = dict[Example, None](), old[differs], new[differs]
    known_sources, known_targets = {*sources, *forbidden}, set(targets)
    for swap, place in _drawn(np.diff(holds.indptr)[old], _TRIES * size, random):
        pair, before, after = holds.indices[holds.indptr[old[swap]] + place], tokens[:, old[swap]], tokens[:, new[swap]]
        source = _replaced(sources[pair], source_tokens[before[0]], source_tokens[after[0]])
        target = _replaced(targets[pair], target_tokens[before[1]], target_tokens[after[1]])
        if source not in known_sources and target not in known_targets:
            found[Example(source, target)] = None
            if len(found) == size:
                break
    return list(found)


def _blanked(texts: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """A row for each distinct token of each text, with the numbers of the token and of its template; and the tokens."""
    tokens, templates = dict[str, int](), dict[int, int]()
    rows = [
        (
            pair,
            tokens.setdefault(token, len(tokens)),
            templates.setdefault(hash(_replaced(text, token, "")), len(templates)),
        )
        for pair, text in enumerate(texts)
        for token in dict.fromkeys(text.split())
    ]
    return pd.DataFrame(rows, columns=["pair", "token", "template"]), list(tokens)


def _replaced(text: str, old: str, new: str) -> str:
    return " ".join([new if token == old else token for token in text.split()])


def _drawn(counts: Array, most: int, random: np.random.Generator) -> Array:
    """Distinct draws (n, 2) from groups of these sizes: a group, and a place in it."""
    starts = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
    drawn = random.choice(starts[-1], min(most, starts[-1]), replace=False)
    groups = np.searchsorted(starts, drawn, side="right") - 1
    return np.stack([groups, drawn - starts[groups]], axis=1)
