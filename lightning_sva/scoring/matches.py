"""A seq2seq model's exact matches: overall, by the target's length, and by the case that the data names."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from lightning_sva.scoring.breakdowns import ALL
from lightning_sva.scoring.intervals import MEASUREMENT_COLUMNS, Estimate, proportion

_STARTS = (1, 5, 9, 13, 17, 23, 27, 33, 41, 49, 65, 97, 129)  # SCAN's length split trains on up to 22
LENGTHS = [*(f"{first} to {end - 1}" for first, end in pairwise(_STARTS)), f"{_STARTS[-1]}+"]
KINDS = ("lexical", "structural")

_STRUCTURAL = {"cp_recursion", "pp_recursion", "obj_pp_to_subj_pp"}  # of COGS; its other cases are lexical


def measure_matches(items: pd.DataFrame, of_run: dict[str, Estimate]) -> pd.DataFrame:
    """`items` are as `PairDataModule.judged` gives them. Each row narrows at most one condition."""
    lengths = pd.cut(items["reference_length"], [*_STARTS, np.inf], right=False, labels=LENGTHS)
    groups = [(ALL, ALL, items), *((name, ALL, own) for name, own in items.groupby(lengths, observed=True))]
    if set(items["case"]) >= _STRUCTURAL:
        kinds = np.array(KINDS)[items["case"].isin(_STRUCTURAL).astype(int)]
        groups += [(ALL, name, own) for name, own in items.groupby(kinds)]
    cases = items["case"].mask(items["case"].isin([name for _, name, _ in groups]), items["case"] + " (a case)")
    groups += [(ALL, name, own) for name, own in items.groupby(cases) if name]
    rows = [(length, case, metric, *found) for length, case, own in groups for metric, found in _measurements(own)]
    rows += [(ALL, ALL, metric, *found) for metric, found in of_run.items()]
    return pd.DataFrame(rows, columns=["output_length", "case", *MEASUREMENT_COLUMNS])


def _measurements(items: pd.DataFrame) -> Iterator[tuple[str, Estimate]]:
    if len(scored := items[items["skipped"] == ""]):
        yield "exact_match", proportion(float(scored["correct"].mean()), len(scored))
        yield "exact_match_majority", proportion(float(scored["correct_majority"].mean()), len(scored))
        yield (
            "unknown_share",
            Estimate(scored["unknown_words"].sum() / scored["words"].sum(), int(scored["words"].sum())),
        )
    yield "skipped", Estimate(len(items) - len(scored), len(items))
