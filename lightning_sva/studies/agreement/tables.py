"""The agreement study's tables."""

from collections.abc import Callable, Sequence
from typing import Any

from lightning_sva.report.page import Row, Table
from lightning_sva.report.wording import BASELINES, name_of, share
from lightning_sva.studies.agreement import published
from lightning_sva.studies.findings import Findings, Point

AT_CHANCE_MARK = "\N{DAGGER}"

Bin = tuple[str, str]  # a condition, and one of its levels


def accuracy_table(
    findings: Findings,
    points: Sequence[Point],
    *,
    name: str,
    caption: str,
    conditions: Sequence[str],
    metric: str = "accuracy",
    with_published: bool = False,
) -> Table:
    """A row per grid point and a column per level of the conditions; below them baselines and counts."""
    bins = [(condition, level) for condition in conditions for level in findings.levels(condition)]
    axes, rows = _label_axes(findings), []
    for point in in_table_order(findings, points):
        row = point_labels(findings, point)
        row |= {_column(each): with_spread(findings.get(point, metric, *each)) for each in bins}
        size, unknown = findings.get(point, "train_rows"), findings.get(point, "unknown_share")
        row |= {
            ("", "unk."): share(unknown.value, 2),
            ("", "seeds"): str(size.seeds),
            ("", "rows"): f"{size.value:,.0f}",
        }
        rows.append(row | (_published(point) if with_published else {}))
    footer = _footer(findings, points, bins, ("", axes[0]), metric)
    return Table.of_rows(name, caption, rows + footer, len(axes), len(footer))


def in_table_order(findings: Findings, points: Sequence[Point]) -> list[Point]:
    order = {axis: list(findings.grouped(axis)) for axis in _label_axes(findings)}
    return sorted(points, key=lambda point: [labels.index(point[axis]) for axis, labels in order.items()])


def point_labels(findings: Findings, point: Point) -> Row:
    """The cells that say which grid point a row is, with a mark for runs at chance."""
    axes = _label_axes(findings)
    row = {("", axis): name_of(point[axis]) for axis in axes}
    row["", axes[-1]] += _chance_mark(findings, point)
    return row


def spread(row: Any) -> float:
    """The standard deviation over seeds or, for a single seed, half the interval over items."""
    return float(row.sd if row.seeds > 1 else (row.high - row.low) / 2)


def runs_at_chance(findings: Findings, point: Point) -> int:
    row = findings.get(point, "at_chance")
    return round(row.value * row.seeds) if row else 0


def _label_axes(findings: Findings) -> list[str]:
    return sorted([axis for axis in findings.axes if axis != "objective"] or ["objective"], key=lambda a: a == "cell")


def _chance_mark(findings: Findings, point: Point) -> str:
    return f" {AT_CHANCE_MARK}{count}" if (count := runs_at_chance(findings, point)) else ""


def _column(bin_: Bin) -> tuple[str, str]:
    return name_of(bin_[0]), bin_[1]


def with_spread(row: Any) -> str:
    return "n/a" if row is None else f"{share(row.value)} \N{PLUS-MINUS SIGN} {share(spread(row))}"


def _published(point: Point) -> Row:
    figures = published.TABLE_1.get((point.get("objective", ""), point.get("sampling", ""), point.get("cell", "")), ())
    group = f"published, {published.TRAINING_ROWS:,} rows"
    return {(group, level): share(figure, 2) for level, figure in zip(published.ATTRACTORS, figures, strict=False)}


def _footer(findings: Findings, points: Sequence[Point], bins: list[Bin], first: Bin, metric: str) -> list[Row]:
    def line(label: str, of: str, show: Callable[[list[Any]], str]) -> Row:
        found = {each: [row for point in points if (row := findings.get(point, of, *each))] for each in bins}
        return {first: label} | {_column(each): show(rows) for each, rows in found.items() if rows}

    def mean(rows: list[Any]) -> str:
        return share(sum(row.value for row in rows) / len(rows))

    if metric == "accuracy":
        lines = [line(label, baseline, mean) for baseline, label in BASELINES.items()]
    else:
        lines = [line("constant", metric, lambda _: share(0.5))]
    lines += [
        line("sentences", metric, lambda rows: span([row.n for row in rows])),
        line("skipped", "skipped", lambda rows: span([row.value for row in rows])),
    ]
    return [each for each in lines if len(each) > 1]


def span(counts: list[float]) -> str:
    return " to ".join(dict.fromkeys(f"{count:,.0f}" for count in (min(counts), max(counts))))
