"""Output folders as runs in Weights & Biases. `wandb.json` in each remembers its id, and what has been sent."""

import base64
import json
import logging
import os
import re
import shlex
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from datamodules.cache import digest, locked
from datamodules.errors import InputError
from datamodules.files import sha256, write_text
from lightning_sva.report.run_plots import curves_plot
from lightning_sva.report.wandb_options import Wandb
from lightning_sva.report.wandb_report import RESULTS, TRAINING
from lightning_sva.report.wandb_run import Mirror, mirroring
from lightning_sva.runs import folders
from lightning_sva.runs.settings import flatten

log = logging.getLogger(__name__)

# Aggregates only. The tables of items hold the user's sentences.
_TABLES = [
    prefix + kind
    for prefix in ("", "suite_", "probe_", "source_", "frequency_", "recall_", "wug_")
    for kind in ("results", "summary")
]
_TABLES += ["curves", "counts", "comparisons", "rsa_separation"]
# Seconds to wait for the server at the end. A job that is being stopped has none to spare, and can send it all again.
_PATIENCE_LIVE, _PATIENCE, _PATIENCE_WITH_CHECKPOINT = 10, 60, 3600
_sweep_ids_used: set[str] = set()


@contextmanager
def remembered(folder: Path, options: Wandb) -> Iterator[dict[str, Any]]:
    """What the folder knows of its run in the options' project. Changes are kept."""
    file, project = folder / "wandb.json", f"{options.entity or ''}/{options.project}"
    with locked(folder / ".wandb.lock"):
        try:
            projects = json.loads(file.read_bytes()) if file.exists() else {}
            before = json.dumps(projects)
            state = projects[project] = projects.get(project) or {"id": _new_id()}
            if not re.fullmatch(r"[\w-]+", state["id"]):  # it goes into the pattern of recordings to delete
                raise ValueError
        except ValueError, AttributeError, LookupError, TypeError:
            raise InputError(f"{file} is damaged; delete it to start anew in wandb") from None
        yield state
        if json.dumps(projects) != before:
            write_text(file, json.dumps(projects, indent=2) + "\n")


@contextmanager
def live_mirror(folder: Path, options: Wandb | None) -> Iterator[Mirror | None]:
    """The run of a folder that is being trained."""
    with ExitStack() as held:
        mirror = None
        with sparing_results():
            mirror = held.enter_context(_opened(folder, options, _PATIENCE_LIVE)) if options else None
        yield mirror


def mirror_folder(folder: Path, options: Wandb | None, attach: Mapping[str, Path] | None = None) -> bool:
    """Sends a folder's config, tables and figures, unless they have been. Returns whether they are on the server.

    Args:
        attach: folders of results, by name, that belong to this run from now on.
    """
    if options is None:
        return False
    with sparing_results():
        with remembered(folder, options) as state:
            known = state.setdefault("attached", {})
            known |= {name: os.path.relpath(path, folder) for name, path in (attach or {}).items()}
            state["checkpoints"] = options.checkpoints or state.get("checkpoints", False)
        parts = {"": folder} | {f"{name}/": folder / path for name, path in known.items()}
        tables = {prefix + file.stem: file for prefix, part in parts.items() for file in _tables_in(part)}
        group = options.group or state.get("group")
        content = digest({name: sha256(file) for name, file in tables.items()}, state["checkpoints"], group)
        sent, recorded = ([content, place] for place in (os.environ.get("WANDB_BASE_URL", "wandb"), "offline"))
        if state.get("sent") == sent or (options.is_offline and state.get("sent") == recorded and _recordings(folder)):
            return bool(state["sent"] == sent)
        with _opened(folder, options, _PATIENCE_WITH_CHECKPOINT if state["checkpoints"] else _PATIENCE) as mirror:
            _fill(mirror, folder, parts, tables)
            if state["checkpoints"] and (folder / "best.ckpt").exists():
                mirror.add_checkpoint(folder / "best.ckpt")
        with remembered(folder, options) as state:
            state["sent"] = (sent if mirror.is_online else recorded) if mirror.is_whole else None
        return mirror.is_online and mirror.is_whole
    return False


def mirror_evaluation(beside: Path, folder: Path, options: Wandb | None) -> None:
    """Adds results to the run of the folder `beside` the checkpoint. Those of a lone checkpoint make their own."""
    if options is None:
        return
    if folders.read_provenance(beside).get("kind") == "run" and folders.is_finished(beside):
        is_inside = folder.resolve().parent == beside.resolve()
        name = folder.name if is_inside else f"{folder.resolve().name}-{digest(str(folder.resolve()))[:4]}"
        mirror_and_tell(beside, options, {name: folder})
    else:
        mirror_and_tell(folder, options)


def mirror_and_tell(folder: Path, options: Wandb | None, attach: Mapping[str, Path] | None = None) -> None:
    if mirror_folder(folder, options, attach):
        log.info(f"{folder} is in the wandb project {options and options.project}")
    elif options and (recordings := _recordings(folder)):
        log.info(f"Recorded for wandb; send it with: wandb sync {shlex.quote(str(recordings[-1]))}")


@contextmanager
def sparing_results() -> Iterator[None]:
    """A folder that cannot take wandb's files is no reason to fail."""
    try:
        yield
    except Exception as error:
        log.warning(f"Not mirrored to wandb: {error}")


@contextmanager
def _opened(folder: Path, options: Wandb, patience: float) -> Iterator[Mirror]:
    with remembered(folder, options) as state:
        state["group"], state["sent"] = options.group or state.get("group"), None
    provenance, config = folders.read_provenance(folder), yaml.safe_load((folder / "config.yaml").read_bytes())
    name, point = folder.resolve().name, provenance.get("point", {})
    config = flatten(config) | {f"grid.{axis}": label for axis, label in point.items()}
    config |= {"condition": ", ".join(point.values()) or name, "versions": provenance["versions"]}
    fields = {"name": name, "job_type": TRAINING if provenance["kind"] == "run" else RESULTS, "config": config}
    with mirroring(replace(options, group=state["group"]), folder, state["id"], patience, **fields) as mirror:
        if provenance["kind"] == "run" and (folder / "curves.csv").exists():
            mirror.add_curves(folders.read_table(folder / "curves.csv"))
        yield mirror


def _fill(mirror: Mirror, folder: Path, parts: Mapping[str, Path], files: Mapping[str, Path]) -> None:
    provenance, tables = (
        folders.read_provenance(folder),
        {name: folders.read_table(each) for name, each in files.items()},
    )
    images = {f"{prefix}figures/{file.stem}": file for prefix, part in parts.items() for file in _figures_in(part)}
    if provenance["kind"] == "run" and "curves" in tables:
        images["figures/curves"] = curves_plot(tables["curves"]).save(folder / "figures")
    summary = {f"best/{name}": value for name, value in (provenance.get("best") or {}).items()}
    for prefix, part in parts.items():
        if folders.read_provenance(part).get("kind") in ("test", "validate") and f"{prefix}results" in tables:
            results = tables[f"{prefix}results"]
            overall = results[(results.iloc[:, : results.columns.get_loc("metric")] == "all").all(axis=1)]
            summary |= {prefix + row.metric: row.value for row in overall.itertuples()}
    mirror.add_results(tables, images, summary)
    for name, file in files.items():
        mirror.add_file(f"{name}.csv", file)


def _tables_in(folder: Path) -> list[Path]:
    return [file for name in _TABLES if (file := folder / f"{name}.csv").exists()]


def _figures_in(folder: Path) -> list[Path]:
    """Those that the report shows, and no other that the user keeps there."""
    page = (folder / "report.html").read_bytes() if (folder / "report.html").exists() else b""
    return [file for file in folder.glob("figures/[!.]*.png") if page and base64.b64encode(file.read_bytes()) in page]


def _recordings(folder: Path) -> list[Path]:
    return sorted(folder.glob("wandb/offline-run-*"))


def _new_id() -> str:
    """A sweep's agent has already made a run for the trial, and names it. That is the trial's first folder."""
    given = os.environ.get("WANDB_SWEEP_ID") and os.environ.get("WANDB_RUN_ID")
    if not given or given in _sweep_ids_used:
        return uuid.uuid4().hex[:12]
    _sweep_ids_used.add(given)
    return given
