"""The part of the agreement report on representational similarity."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lightning_sva.report.figures import MARKERS, nth_colour
from lightning_sva.report.page import Plot, Row, Section, Table
from lightning_sva.report.wording import name_of, share
from lightning_sva.studies.findings import Findings

_MEASURES = {"second_order": "second-order similarity", "cka": "linear CKA"}


def similarity_section(findings: Findings) -> Section:
    if findings.rsa_map is None or findings.rsa_separation is None:
        return Section("", [])
    found = findings.rsa_separation
    sentences = " or ".join(f"{count:,.0f}" for count in found.query("metric == 'sentences'")["value"].unique())
    method = (
        f"Every run read the same {sentences} test sentences. A language model gives its top layer just before the "
        "verb, and a classifier its last state. Two runs are similar if they place the sentences alike in relation to "
        "each other. If the training set shapes a network more than its cell does, the runs cluster by sampling."
    )
    caption = (
        "One point per run, by classical multidimensional scaling; near points are similar runs. The percentage is the "
        "share of the squared distances that the two dimensions keep."
    )
    blocks: list[Plot | Table] = [
        Plot("rsa-map", caption, _maps(findings, findings.rsa_map, found)),
        *_separation(found),
    ]
    return Section("Representational similarity", [method, *blocks])


def _maps(findings: Findings, places: pd.DataFrame, found: pd.DataFrame) -> Figure:
    others = [axis for axis in findings.axes if axis not in ("objective", "cell")]
    places = places.assign(
        colour=[", ".join(f"{row[axis]} {axis}" for axis in others) for row in places.to_dict("records")],
        marker=places["cell"].map(name_of) if "cell" in places else "",
    )
    colours = {label: nth_colour(index) for index, label in enumerate(places["colour"].unique())}
    markers = {label: MARKERS[index % len(MARKERS)] for index, label in enumerate(places["marker"].unique())}
    kept = found.query("metric == 'map_share'").set_index(["group", "measure"])["value"]
    figure = Figure((8, 3.1 * places["group"].nunique() + 0.5), layout="constrained")
    panels = figure.subplots(places["group"].nunique(), len(_MEASURES), squeeze=False).flat
    for panel, ((group, measure), runs) in zip(panels, places.groupby(["group", "measure"], sort=False), strict=True):
        for (colour, marker), alike in runs.groupby(["colour", "marker"]):
            x, y = (alike[name].astype(float) for name in ("map_x", "map_y"))
            panel.scatter(x, y, c=colours[colour], marker=markers[marker], s=30, alpha=0.75, linewidths=0)
        panel.set_title(f"{name_of(group)}, {_MEASURES[measure]} ({kept[group, measure]:.0%})")
        panel.set_aspect("equal", "datalim")
        panel.grid(False)
    keys = [Line2D([], [], color=colour, linewidth=5, label=label) for label, colour in colours.items() if label]
    keys += [Line2D([], [], color="#55616b", linestyle="", marker=m, label=name) for name, m in markers.items() if name]
    figure.legend(handles=keys, loc="outside lower center", ncols=6, frameon=False)
    return figure


def _separation(found: pd.DataFrame) -> list[Table]:
    rows: list[Row] = []
    for (group, measure, axis), own in found.query("axis != 'all'").groupby(["group", "measure", "axis"], sort=False):
        value = own.set_index("metric")["value"]
        rows.append(
            {
                ("", "models"): name_of(group),
                ("", "measure"): _MEASURES[measure],
                ("", "grouped by"): axis,
                ("share explained", "measured"): share(value["explained"], 2),
                ("share explained", "by chance"): share(value["chance"], 2),
                ("share explained", "p"): share(value["p"], 4),
                ("", "silhouette"): f"{value['silhouette']:.2f}",
                ("", "runs"): str(own["n"].iloc[0]),
            }
        )
    caption = (
        "How well each axis separates the runs. Share explained: the part of the squared distances between runs that "
        "lies between the groups, with p from shuffled labels. Silhouette: from -1 to 1; above 0, runs are nearer to "
        "their own group than to the next. Both use the full distances, not the map."
    )
    return [Table.of_rows("rsa-separation", caption, rows, n_labels=3)] if rows else []
