"""A report as data, and its files: one self-contained HTML page, figures as PDF and PNG, tables as LaTeX."""

import base64
import re
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from datamodules.files import replacing, write_text
from lightning_sva.report.figures import house_style

Row = dict[tuple[str, str], str]  # text by (group, name)


@dataclass(frozen=True)
class Table:
    """Cells of text under two header rows: `cells` has (group, name) columns.

    Attributes:
        name: the stem of its file in `tables/`.
        n_labels: so many columns on the left say what a row is.
        n_footer_rows: so many rows at the bottom are baselines and counts, not results.
    """

    name: str
    caption: str
    cells: pd.DataFrame
    n_labels: int
    n_footer_rows: int = 0

    @classmethod
    def of_rows(cls, name: str, caption: str, rows: list[Row], n_labels: int, n_footer_rows: int = 0) -> Table:
        cells = pd.DataFrame(rows).fillna("")
        groups = [group or str(place) for place, (group, _) in enumerate(cells.columns)]
        cells = cells.iloc[
            :, sorted(range(len(groups)), key=lambda place: groups.index(groups[place]))
        ]  # a group stays whole
        return cls(
            name, caption, cells.set_axis(pd.MultiIndex.from_tuples(cells.columns), axis=1), n_labels, n_footer_rows
        )

    def to_text(self) -> str:
        text: str = self.cells.to_string(index=False)
        return text

    @property
    def groups(self) -> list[tuple[str, int]]:
        return [(group, len(list(names))) for group, names in groupby(self.cells.columns.get_level_values(0))]

    def to_latex(self) -> str:
        """A booktabs tabular in which every cell stays text."""
        layout = "l" * self.n_labels + "r" * (self.cells.shape[1] - self.n_labels)
        text: str = self.cells.to_latex(index=False, escape=True, column_format=layout, multicolumn_format="c")
        # pandas leaves these alone. After a row's end, [ or * would be read as an argument of it.
        text = text.replace("<", r"\textless{}").replace(">", r"\textgreater{}").replace("|", r"\textbar{}")
        return re.sub(r"^(?=[\[*])", "{}", text, flags=re.MULTILINE)


@dataclass(frozen=True)
class Plot:
    """A figure; `name` is the stem of its files in `figures/`."""

    name: str
    caption: str
    figure: Figure

    def save(self, folder: Path) -> Path:
        """Writes a PDF and a PNG, and returns the latter's path."""
        with house_style():
            for suffix in ("pdf", "png"):
                with replacing(path := folder / f"{self.name}.{suffix}") as draft:
                    self.figure.savefig(draft, dpi=160)
        return path


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[str | Table | Plot]


@dataclass(frozen=True)
class Report:
    """`notices` are what a reader must not miss; `facts` say how the numbers came about."""

    title: str
    lead: str
    sections: list[Section]
    notices: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)

    def to_text(self) -> str:
        """All but the figures, for a terminal."""
        blocks = [block for section in self.sections for block in section.blocks if not isinstance(block, Plot)]
        texts = [block if isinstance(block, str) else f"{block.caption}\n{block.to_text()}" for block in blocks]
        return "\n\n".join([*texts, *self.notices])

    def write(self, folder: Path) -> None:
        images = {}
        for block in (block for section in self.sections for block in section.blocks):
            if isinstance(block, Table):
                write_text(folder / "tables" / f"{block.name}.tex", block.to_latex())
            elif isinstance(block, Plot):
                images[block.name] = base64.b64encode(block.save(folder / "figures").read_bytes()).decode()
        templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
        write_text(folder / "report.html", templates.get_template("page.html").render(report=self, images=images))


def file_stem(text: str) -> str:
    """A name for a table's or a figure's files."""
    return re.sub(r"\W+", "-", text.strip(), flags=re.ASCII)[:120]
