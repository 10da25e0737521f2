"""The frequency study's summary, cut for its three questions."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from lightning_sva.report.wording import name_of
from lightning_sva.studies.findings import Findings

CORPUS = "corpus"  # the axis along which the counts vary; any other names the model
# Half of the nonce sentences have attractors, so a model that follows the nearest noun scores a half with any verb.
TEST_SETS = ("natural", "nonce", "nonce, no attractor")


@dataclass(frozen=True)
class Views:
    """Each view has the column `learner`, and one row per measurement on each of `TEST_SETS`."""

    findings: Findings

    @cached_property
    def rows(self) -> pd.DataFrame:
        summary, axes = self.findings.summary, [axis for axis in self.findings.axes if axis != CORPUS]
        learners = [", ".join(name_of(row[axis]) for axis in axes) or "model" for row in summary.to_dict("records")]
        rows = summary.assign(learner=learners, **{CORPUS: summary.get(CORPUS, "")})
        plain = rows.query("test_set == 'nonce' and attractors == '0'").assign(test_set=TEST_SETS[2])
        return pd.concat([rows.query("attractors == 'all'"), plain], ignore_index=True)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Seen and unseen pairs, in each learner's first corpus."""
        rows = self.rows.query("pair != 'all' and metric != 'verbs'")
        return rows[rows[CORPUS] == rows.groupby("learner")[CORPUS].transform("first")]

    @cached_property
    def absolute(self) -> pd.DataFrame:
        """Verbs whose two forms have the same `count`."""
        rows = self._counted.query("count == other").sort_values("has_ratios", kind="stable")
        return rows.drop_duplicates(["learner", "test_set", "count"]).sort_values("count", kind="stable")

    @cached_property
    def ratios(self) -> pd.DataFrame:
        """By the `ratio` of the right form's count to the wrong one's. `balanced` is the accuracy of verbs whose
        two forms both have the right form's count.
        """
        rows = self._counted
        unequal = rows.query("count != other")
        held = unequal["count"].mode().max()  # the count that stays while the other form's varies
        rows = rows[(rows["count"] != rows["other"]) | (rows["count"] == held)]
        rows = rows.sort_values("has_ratios", ascending=False, kind="stable")
        rows = rows.drop_duplicates(["learner", "test_set", "counts"]).eval("ratio = count / other")
        balanced = self.absolute[["learner", "test_set", "count", "value"]].rename(columns={"value": "balanced"})
        return rows.merge(balanced, how="left").sort_values("ratio", kind="stable")

    @cached_property
    def _counted(self) -> pd.DataFrame:
        rows = self.rows.query("counts != 'all'")
        verbs = rows["value"].where(rows["metric"] == "verbs")
        verbs = verbs.groupby([rows[name] for name in ("learner", CORPUS, "test_set", "counts")]).transform("max")
        rows = rows.assign(verbs=verbs).query("metric == 'accuracy'")
        counts = rows["counts"].str.extract(r"(?P<count>\d+):(?P<other>\d+)").astype(int)
        is_ratio = counts["count"] != counts["other"]
        return rows.join(counts).assign(has_ratios=is_ratio.groupby(rows[CORPUS]).transform("any"))
