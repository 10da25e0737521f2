"""Rumelhart & McClelland's analyses of the pattern associator's course of learning."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from datamodules.verbs.rumelhart import FIRST_STAGE
from lightning_sva.report.page import Plot, Row, Section, Table
from lightning_sva.report.wording import share, with_interval
from lightning_sva.scoring.intervals import mean_over
from lightning_sva.studies.past_tense import plots, published

_TYPES = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII")
_EARLY = 11, 30
_GROUPS = {
    "type I (no change)": "type == 'I'",
    "types III to VIII": "type not in ('I', 'II', 'regular', 'unnamed')",
    "regular, in t/d": "type == 'regular' and ending == 't/d'",
    "other regular": "type == 'regular' and ending == 'other'",
}


def course_sections(course: pd.DataFrame) -> list[Section]:
    """`course` has each run's table, with its `learner`. The verb types are those of the first learner."""
    course = course.assign(verbs=course["type"].where(course["type"] == "regular", "irregular"))
    high = _means(course[course["band"] == "high"], ["learner", "verbs", "seed", "epoch"]).reset_index()
    first = course["learner"].iloc[0]
    medium = course[(course["learner"] == first) & (course["band"] == "medium")]
    claim = (
        f"Published: the irregular verbs dip after epoch {FIRST_STAGE}, when 410 mostly regular verbs arrive, and the "
        "regular ones do not. Pinker & Prince put the dip down to that jump; under the gradual schedule the same verbs "
        "arrive a few at a time."
    )
    caption = "The ten commonest verbs after each epoch, as the mean and the range over seeds."
    sections = [Section("The U-shaped curve", [claim, Plot("u-curve", caption, plots.u_curve(high)), _dips(high)])]
    if course["epoch"].max() < _EARLY[1] or any(medium.query(each).empty for each in _GROUPS.values()):
        return sections
    irregular = _means(medium[~medium["type"].isin(["regular", "I"])], ["seed", "epoch"]).reset_index()
    caption = "Responses to the medium-frequency irregulars. Published: past + ed catches up near epoch 100."
    figure = Plot("stem-and-past-ed", caption, plots.regularisations(irregular[irregular["epoch"] > FIRST_STAGE]))
    return [
        *sections,
        Section(f"Kinds of verb ({first})", [_types(medium), _endings(medium), _no_change(medium), figure]),
    ]


def _means(rows: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Each metric's mean over verbs and whatever else is not in `by`, as a column; and `regularised`."""
    sums = rows.assign(total=rows["value"] * rows["n"]).groupby([*by, "metric"], sort=False)[["total", "n"]].sum()
    means = (sums["total"] / sums["n"]).unstack("metric", sort=False)
    return means.assign(regularised=means["stem_ed"] + means["past_ed"])


def _over_seeds(values: Any, digits: int = 2) -> str:
    return with_interval(mean_over(values.to_numpy(), pd.factorize(values.index)[0]), digits)


def _dips(high: pd.DataFrame) -> Table:
    rows = list[Row]()
    for (learner, verbs), own in high.groupby(["learner", "verbs"], sort=False):
        for metric, name in {"features": "features right", "correct": "correct response"}.items():
            wide = own.pivot(index="seed", columns="epoch", values=metric)
            if len(later := wide.loc[:, FIRST_STAGE + 1 :].columns):
                lowest = wide[later].mean().idxmin()
                rows.append(
                    {("", "system"): learner, ("", "verbs"): verbs, ("", "measure"): name}
                    | {("mean", f"epoch {FIRST_STAGE}"): share(wide[FIRST_STAGE].mean())}
                    | {("mean", "lowest later"): f"{share(wide[lowest].mean())} at {lowest:.0f}"}
                    | {("mean", "last"): share(wide[later[-1]].mean())}
                    | {("", "dip"): _over_seeds(wide[FIRST_STAGE] - wide[lowest], 3)}
                )
    caption = "The dip of the ten commonest verbs, two of them regular. 95% intervals are over seeds."
    return Table.of_rows("dips", caption, rows or [{("", "system"): "none"}], n_labels=3)


def _during(rows: pd.DataFrame, epochs: tuple[int, int]) -> pd.DataFrame:
    """By seed."""
    return _means(rows[rows["epoch"].between(*epochs)], ["seed"])


def _types(medium: pd.DataFrame) -> Table:
    rows = list[Row]()
    for name in (name for name in _TYPES if (medium["type"] == name).any()):
        own = medium[medium["type"] == name]
        early, whole = _during(own, _EARLY), _during(own, (_EARLY[0], 10**9))
        rows.append(
            {
                ("", "type"): name,
                ("", "verbs"): str(own.drop_duplicates("ending")["n"].sum()),
                ("regularised", "measured"): _over_seeds(early.eval("regularised / (regularised + correct)")),
                ("regularised", "published"): _published(published.REGULARISED.get(name)),
                ("regularised", "children"): _published(published.CHILDREN.get(name)),
                ("stem + ed", "measured"): _over_seeds(whole.eval("stem_ed / regularised")) if name != "I" else "",
                ("stem + ed", "published"): _published(published.STEM_ED_SHARE.get(name)),
            }
        )
    caption = (
        f"By verb type: regularised over regularised and correct strength in epochs {_EARLY[0]} to {_EARLY[1]}, and "
        "the share of stem + ed among the regularisations in all epochs from then on. 95% intervals are over seeds."
    )
    return Table.of_rows("verb-types", caption, rows, n_labels=1)


def _endings(medium: pd.DataFrame) -> Table:
    rows = list[Row]()
    for ending, periods in published.BY_ENDING.items():
        for epochs, figures in periods.items():
            found = _during(medium[(medium["ending"] == ending) & (medium["type"] != "I")], epochs)
            row = {("", "stem ends in"): ending, ("", "epochs"): "{} to {}".format(*epochs)}
            for (name, metric), figure in zip(
                {"stem + ed": "stem_ed", "unchanged": "unchanged"}.items(), figures, strict=True
            ):
                row |= {(name, "measured"): _over_seeds(found[metric]), (name, "published"): _published(figure)}
            rows.append(row)
    caption = "Response strengths of all verbs but type I. Published: stems in t or d are more often left unchanged."
    return Table.of_rows("endings", caption, rows, n_labels=2)


def _no_change(medium: pd.DataFrame) -> Table:
    rows = [{("", "verbs"): name} for name in _GROUPS]
    for row, (name, condition) in zip(rows, _GROUPS.items(), strict=True):
        for epochs, figure in published.WRONG_FEATURES[name].items():
            if medium["epoch"].max() >= epochs[1]:
                wrong, period = (
                    published.FEATURES * (1 - _during(medium.query(condition), epochs)["features"]),
                    "epochs {} to {}",
                )
                row[period.format(*epochs), "measured"] = _over_seeds(wrong, 1)
                row[period.format(*epochs), "published"] = f"{figure:.1f}"
    caption = f"Wrong features of {published.FEATURES}. Published: verbs that do not change are the easiest irregulars."
    return Table.of_rows("no-change", caption, rows, n_labels=1)


def _published(value: float | None) -> str:
    return "" if value is None else share(value, 2)
