"""One run in Weights & Biases. It only mirrors files on disk, so no failure in here reaches the caller."""

import logging
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from datamodules.errors import InputError
from lightning_sva.report.wandb_options import Wandb

log = logging.getLogger(__name__)

_MOST_ROWS = 10_000  # wandb cuts a longer table short
_START_SECONDS = 20
# Nothing about the machine, the command line, the console or the repository.
_DISCRETION: dict[str, Any] = {
    "console": "off",
    "disable_git": True,
    "disable_code": True,
    "save_code": False,
    "x_disable_meta": True,
    "x_save_requirements": False,
    "host": "",
    **dict.fromkeys(("program", "program_abspath", "program_relpath"), "sva"),
}
_RETRY_SECONDS = 600
_unreachable_until: dict[str | None, float] = {}  # by server, so that not every run of a study waits for it


class Mirror:
    """An open run. Get one from `mirroring`.

    Attributes:
        is_whole: whether everything has been recorded, or for an online run, sent.
    """

    def __init__(self) -> None:
        self.run: Any = None
        self.next_step = 0
        self.is_whole, self.is_online = True, False

    def add_curves(self, curves: pd.DataFrame) -> None:
        """Logs those validations that the run lacks, at the optimizer's step."""
        with self.guard():
            for (step, epoch), rows in curves.groupby(["step", "epoch"]):
                if step >= self.next_step:
                    values = dict(zip(rows["metric"], rows["value"], strict=True))
                    self.run.log({"epoch": epoch, **values}, step=int(step), commit=True)
                    self.next_step = step + 1

    def add_results(
        self, tables: Mapping[str, pd.DataFrame], images: Mapping[str, Path], summary: Mapping[str, float]
    ) -> None:
        """A table that is too long for wandb is left to `add_file`."""
        with self.guard():
            import wandb

            media: dict[str, Any] = {name: wandb.Image(str(path)) for name, path in images.items()}
            for name, table in tables.items():
                if len(table) <= _MOST_ROWS:
                    cells = table.astype(object).where(table.notna(), None)
                    media[name] = wandb.Table(columns=list(table), data=cells.to_numpy().tolist())
            self.run.log(media)
            self.run.summary.update(dict(summary))

    def add_file(self, name: str, path: Path) -> None:
        with self.guard():
            (copy := Path(self.run.dir, name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
            self.run.save(copy, base_path=self.run.dir, policy="end", glob=False)

    def add_checkpoint(self, path: Path) -> None:
        with self.guard():
            import wandb

            artifact = wandb.Artifact(f"model-{self.run.id}", "model")
            artifact.add_file(str(path), skip_cache=True)
            self.run.log_artifact(artifact, aliases=["best"])

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.is_whole:
                log.warning(f"wandb failed, which changes no local result: {_first_line(error)}")
            self.is_whole = False


@contextmanager
def mirroring(options: Wandb, folder: Path, run_id: str, patience: float, **fields: Any) -> Iterator[Mirror]:
    """Opens or reopens a run, with its files in `folder/wandb`. Without a key or a server, it records offline.

    Offline recordings of one run replace each other when they are synced. So the caller logs everything each time, and
    only the newest recording is kept.

    Args:
        patience: the most seconds to wait for the server at the end.
        fields: `name`, `job_type` and `config`.
    """
    mirror, failed = Mirror(), True
    if os.environ.get("WANDB_SWEEP_ID") and run_id != os.environ.get("WANDB_RUN_ID"):
        raise InputError("a sweep's trial has one wandb run, which is not this folder's")  # wandb would force it in
    with discreetly(WANDB_DATA_DIR=str(folder.absolute() / "wandb")):
        with mirror.guard():
            mirror.run = _start(options, folder, patience, {"id": run_id, **fields})
            mirror.is_online = not mirror.run.offline
            mirror.next_step = mirror.run.summary.get("_step", -1) + 1  # `step` is 0 until something is logged
            for recording in (folder / "wandb").glob(f"offline-run-*-{run_id}*"):
                if not recording.samefile(Path(mirror.run.dir).parent):
                    shutil.rmtree(recording)
        try:
            yield mirror
            failed = False
        finally:
            with mirror.guard():
                mirror.run.finish(exit_code=int(failed))


@contextmanager
def discreetly(**settings: str) -> Iterator[None]:
    """Sets variables that wandb reads, and keeps it from reporting errors to its makers unless the user has it so."""
    settings = {"WANDB_ERROR_REPORTING": os.environ.get("WANDB_ERROR_REPORTING", "false"), **settings}
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})


def log_in() -> None:
    """Raises unless wandb is online and has a key. It never asks for one, since nobody may be watching."""
    import wandb

    _unreachable_until.clear()
    if wandb.run is None and not wandb.login(prompt=False, verify=False):
        raise wandb.errors.UsageError("wandb is offline or has no API key; run `wandb login`")


def _start(options: Wandb, folder: Path, patience: float, fields: dict[str, Any]) -> Any:
    import wandb

    limits = {"init_timeout": _START_SECONDS, "finish_timeout": patience, "finish_timeout_raises": True}
    fields |= {"project": options.project, "entity": options.entity, "group": options.group, "dir": folder.absolute()}
    fields |= {"reinit": "create_new", "settings": _DISCRETION | limits | {"silent": True}}
    server = os.environ.get("WANDB_BASE_URL")
    if not options.is_offline and time.monotonic() >= _unreachable_until.get(server, 0):
        try:
            log_in()
            return wandb.init(**fields, resume="allow")
        except wandb.errors.Error as error:
            log.warning(f"wandb records offline instead: {_first_line(error)}")
            wandb.setup().ensure_service().inform_finish(fields["id"])  # or it keeps trying, and holds on to the id
            if isinstance(error, wandb.errors.CommError):
                _unreachable_until[server] = time.monotonic() + _RETRY_SECONDS
    return wandb.init(**fields, mode="offline")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
