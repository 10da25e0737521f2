"""A report as a Weights & Biases Report."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass
from typing import Any

from datamodules.errors import InputError
from lightning_sva.report.page import Plot, Report, Table, file_stem
from lightning_sva.report.wandb_options import Wandb
from lightning_sva.report.wandb_run import discreetly, log_in

TRAINING, RESULTS = "training", "results"  # the runs' job types

_LONGEST_TITLE = 128
_MARKUP = re.compile(r"[\\`*_{}\[\]<>()#|$~&!:@]")


@dataclass(frozen=True)
class Account:
    """Where a report goes. Get one from `connect`."""

    server: str
    entity: str
    project: str


def connect(options: Wandb) -> Account:
    """Refuses offline mode, which wandb's reports would ignore."""
    if options.is_offline:
        raise InputError("a wandb report is made on the server, but wandb is set to offline")
    with _service():
        import wandb

        log_in()
        entity = options.entity or wandb.setup().settings.entity or wandb.Api().default_entity
        if not entity:
            raise InputError("your wandb account has no default team; name one with --wandb-project TEAM/PROJECT")
        return Account(wandb.setup().settings.base_url, entity, options.project)


def save(report: Report, account: Account, group: str, curves: Sequence[str], report_id: str) -> Any:
    """Creates the report, or replaces the content of that with the id.

    Text and tables stand in the report itself. Figures and `curves` are panels over the runs of the `group`.
    """
    with _service():
        import wandb_workspaces.reports.v2 as wr

        def panels(job_type: str, *shown: Any) -> Any:
            runs = wr.Runset(name=job_type, filters=f"Group == {group!r} and JobType == {job_type!r}")
            return wr.PanelGrid(runsets=[runs], panels=list(shown), hide_run_sets=job_type == RESULTS)

        blocks: list[Any] = [wr.P(report.lead), *map(wr.CalloutBlock, report.notices)]
        for section in report.sections:
            blocks.append(wr.H2(section.title))
            for block in section.blocks:
                if isinstance(block, Table):
                    blocks += [wr.P(block.caption), wr.MarkdownBlock(_markdown(block))]
                elif isinstance(block, Plot):
                    key, whole_width = f"figures/{block.name}", wr.Layout(w=24, h=14)
                    figure = wr.MediaBrowser(media_keys=[key], num_columns=1, layout=whole_width)
                    blocks += [panels(RESULTS, figure), wr.P(block.caption)]
                else:
                    blocks.append(wr.P(block))
        lines = [
            wr.LinePlot(
                title=metric.replace("_", " "),
                x="epoch",
                y=[metric],
                groupby=wr.Config("condition"),
                groupby_aggfunc="mean",
                groupby_rangefunc="minmax",
                layout=wr.Layout(x=12 * (index % 2), y=8 * (index // 2), w=12, h=8),
            )
            for index, metric in enumerate(curves)
        ]
        blocks += [wr.H2("Training runs"), panels(TRAINING, *lines)] if lines else []
        blocks += [wr.H2("Provenance"), *(wr.P(f"{name}: {fact}") for name, fact in report.facts.items())]
        saved = wr.Report(account.project, account.entity, report.title[:_LONGEST_TITLE], blocks=blocks, width="fixed")
        saved.id = report_id
        saved.save()
        saved.title = file_stem(report.title).strip("-") or "report"  # for its URL, into which the title goes unescaped
        return saved


def address(saved: Any, share: bool) -> str:
    """The report's URL; with `share`, one that anybody can open."""
    with _service():
        url: str = saved.enable_share_link() if share else saved.url
        return url


@contextmanager
def _service() -> Iterator[None]:
    """wandb raises errors of many kinds, plain Exceptions among them, and prints URLs that may be malformed."""
    try:
        with discreetly(), redirect_stderr(io.StringIO()):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"wandb: {error}") from error


def _markdown(table: Table) -> str:
    header = [f"{group}: {name}" if group else name for group, name in table.cells.columns]
    alignment = [":--" if index < table.n_labels else "--:" for index in range(len(header))]
    rows = [
        [_MARKUP.sub(r"\\\g<0>", " ".join(str(cell).split())) for cell in row] for row in [header, *table.cells.values]
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], alignment, *rows[1:]])
