"""The scores of a parser, a role labeller or a translator, from its table of items."""

from collections.abc import Iterator, Mapping

import pandas as pd
lazy from torchmetrics.functional.text import bleu_score

from lightning_sva.scoring.intervals import Estimate, clustered


def source_scores(items: pd.DataFrame, ratios: Mapping[str, tuple[str, tuple[str, ...]]]) -> dict[str, Estimate]:
    """Each of `ratios` is one column's sum over the mean of other columns' sums. Outputs get their BLEU."""
    scored = items[items["skipped"] == ""]
    found = {
        name: clustered(scored[part].to_numpy(float), scored[list(wholes)].mean(axis=1).to_numpy(float))
        for name, (part, wholes) in ratios.items()
    }
    return found | dict(_text_scores(scored) if "output" in scored else ())


def _text_scores(scored: pd.DataFrame) -> Iterator[tuple[str, Estimate]]:
    references = [[text] for text in scored["reference"]]
    for name, column in (("bleu", "output"), ("bleu_copy", "sentence")):
        yield name, Estimate(100 * bleu_score(list(scored[column]), references).item(), len(scored))
    matches = (scored["output"] == scored["reference"]).to_numpy(float)
    yield "exact_match", clustered(matches, matches**0)
