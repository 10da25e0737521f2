"""Splits verbs by lemma, with the same share of irregulars in each part."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from datamodules.sequences import Array, uniform_draws, word_codes
from datamodules.splits import Split, split_at_shares
from datamodules.verbs.forms import PAST, Verb


def families(verbs: Sequence[Verb]) -> Array:
    """A code that rows share if they have the same lemma or the same stem: "write" goes with "right"."""
    lemmas, stems = (pd.factorize(pd.Series(keys))[0] for keys in zip(*(verb[:2] for verb in verbs), strict=True))
    links = coo_array((np.ones(len(verbs)), (lemmas, stems + len(verbs))), shape=(2 * len(verbs),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][lemmas])


def stratified(verbs: Sequence[Verb], test_share: float, validation_share: float, seed: int) -> dict[Split, Array]:
    """Rows for each split, in a shuffled order that does not depend on the list's own."""
    rows = pd.DataFrame({"family": families(verbs), "lemma": [verb.lemma for verb in verbs]})
    rows["irregular"] = [verb.tag == PAST and not verb.regular for verb in verbs]
    groups = rows.groupby("family").agg({"lemma": "min", "irregular": "any"})
    groups["draw"] = uniform_draws(word_codes(groups["lemma"]) ^ word_codes([str(seed)]))
    strata = groups.groupby("irregular")["draw"]
    place = rows["family"].map((strata.rank() - 0.5) / strata.transform("size")).to_numpy()
    order = np.array(sorted(range(len(verbs)), key=lambda row: (place[row], verbs[row])), np.int64)
    return split_at_shares(order, place, test_share, validation_share)
