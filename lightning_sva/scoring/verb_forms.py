"""A past-tense model's results on regular and irregular verbs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lightning_sva.scoring.breakdowns import ALL
from lightning_sva.scoring.intervals import MEASUREMENT_COLUMNS, Estimate, mean_over, proportion

ERRORS = {
    "over_regularisation_share": "over-regularisation",
    "over_irregularisation_share": "over-irregularisation",
    "other_error_share": "other",
}


def measure_forms(items: pd.DataFrame, of_run: dict[str, Estimate]) -> pd.DataFrame:
    """`items` are as `VerbDataModule.judged` gives them."""
    kinds = {ALL: items} | {kind: items[items["verbs"] == kind] for kind in ("regular", "irregular")}
    rows = [(kind, metric, *found) for kind, own in kinds.items() if len(own) for metric, found in _measurements(own)]
    rows += [(ALL, metric, *found) for metric, found in of_run.items()]
    return pd.DataFrame(rows, columns=["verbs", *MEASUREMENT_COLUMNS])


def _measurements(items: pd.DataFrame) -> Iterator[tuple[str, Estimate]]:
    scored = items[items["skipped"] == ""]
    verdicts = {"exact_match": scored["correct"], "exact_match_rule": scored["correct_rule"]}
    verdicts |= {metric: scored["error"] == name for metric, name in ERRORS.items()}
    if "features_right" in scored and len(scored):
        yield "feature_accuracy", mean_over(scored["features_right"].to_numpy(float), np.arange(len(scored)))
        among, responses = scored["correct_among_responses"], scored["responses"]
        verdicts |= {"only_right_share": among & (responses == 1), "right_among_others_share": among & (responses > 1)}
        verdicts["no_response_share"] = responses == 0
    yield from ((metric, proportion(float(own.mean()), len(own))) for metric, own in verdicts.items() if len(own))
    yield "skipped", Estimate(len(items) - len(scored), len(items))
