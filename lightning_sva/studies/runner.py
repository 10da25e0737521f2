"""The one runner behind every study: trains runs in parallel, skips the finished and resumes the interrupted."""

import logging
import os
import pkgutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from tqdm.auto import tqdm

from datamodules.cache import digest
from datamodules.errors import InputError, require_at_least, require_one_of
from datamodules.sources import portable
from lightning_sva.report.page import file_stem
from lightning_sva.report.wandb_options import Wandb
from lightning_sva.runs import folders
from lightning_sva.runs.processes.placement import places
from lightning_sva.runs.processes.signals import RunsFailed, Stopped
from lightning_sva.runs.processes.workers import share_out, started, together, with_threads
from lightning_sva.runs.settings import as_flags, typed_classes
from lightning_sva.studies.recipes import load_recipe, typed
from lightning_sva.studies.sharing import mirror_study, with_group
from lightning_sva.studies.work import Work
lazy from lightning_sva.runs.processes.cluster import Cluster

log = logging.getLogger(__name__)

Executor = Literal["processes", "slurm", "submitit-local"]

_SLURM_JOBS = 256


def run_study(
    recipe: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    data: str | os.PathLike[str] | None = None,
    seeds: int | None = None,
    only: Mapping[str, str | Sequence[str]] | None = None,
    set: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    executor: Executor = "processes",
    submit: Mapping[str, Any] | None = None,
    wandb: bool | Wandb = False,
    dry_run: bool = False,
    trust: Collection[str] = (),
) -> pd.DataFrame:
    """Runs or resumes a study, and returns its results. `attrs["folder"]` names the study's folder.

    The results cover every finished run in the folder, also those of earlier calls.

    Args:
        recipe: a shipped study's name, or a recipe file.
        out: the study's folder; by default `runs/NAME`.
        data: the corpus, in place of the recipe's own.
        seeds: the number of seeds for every grid point.
        only: for some axes, the values to run.
        set: dotted config keys that override the recipe.
        jobs: how many runs train at once; by default one per core, or four per GPU. It changes no result.
        executor: "processes" on this machine; through submitit, "slurm" or "submitit-local".
        submit: submitit's parameters for each job, such as `partition`, `gpus_per_node` or `timeout_min`.
        wandb: also mirror the runs and the study's tables to Weights & Biases.
        dry_run: only check the configs, and return the runs with their status.
        trust: classes from outside this project that a dry run may import. For training, the recipe may name any.
    """
    require_at_least(1, jobs=jobs)
    plan = load_recipe(recipe)
    plan = (plan if data is None else plan.with_data(portable(data))).overridden(set or {}, seeds)
    study = Path(out).expanduser() if out is not None else Path("runs", Path(recipe).stem)
    wanted = plan.runs({axis: [each] if isinstance(each, str) else each for axis, each in (only or {}).items()})
    work, tracking, cluster = Work(plan, study, wanted), Wandb.of(wandb), _cluster(executor, study, submit or {})
    if tracking and os.environ.get("WANDB_SWEEP_ID"):
        raise InputError("a sweep's trial has one wandb run, but a study needs many; sweep over sva fit")
    allowed = [*trust, *typed_classes(as_flags([set or {}]))] if dry_run else None
    with ExitStack() as held:
        pool = held.enter_context(started(places(jobs, 1 if dry_run or cluster else len(work.pending), plan.threads)))
        facts, identities, devices = together(
            pool[:1], partial(_in_worker, "check", plan, work.runs, study, not dry_run, allowed)
        )
        if dry_run:
            return work.statuses()
        slots = places(jobs, len(work.pending), plan.threads, devices)
        if executor == "slurm":  # it hands out the GPUs
            slots = [with_threads(plan.threads)] * (jobs or _SLURM_JOBS)
        if cluster or slots != [worker.environment for worker in pool]:
            held.close()
            pool = [] if cluster else held.enter_context(started(slots))
        with folders.claimed(study):
            version = {run.name: digest(identities[run.name], work.further) for run in work.pending}
            share = (
                cluster.sharer(slots, plan.threads * (devices or 1), version) if cluster else partial(share_out, pool)
            )
            work.begin(facts, len(slots))
            tracking = tracking and with_group(study, tracking)
            failures = _execute(share, work, identities, tracking)
            held.close()
            if (results := work.conclude(failures)) is not None and tracking:
                mirror_study(study, tracking)
    if failures or results is None:
        name, error = next(iter(failures.items()))
        kind = InputError if isinstance(error, InputError) else RunsFailed
        raise kind(f"{len(failures)} of {len(wanted)} runs failed. The first, {name}: {error}") from error
    results.attrs["folder"] = str(study)
    return results


def _cluster(executor: Executor, study: Path, submit: Mapping[str, Any]) -> Cluster | None:
    require_one_of(Executor, executor=executor)
    if executor == "processes":
        if submit:
            raise InputError("--submit needs --executor slurm or submitit-local")
        return None
    options = {"name": f"sva-{file_stem(study.name)}"} | {key: typed(value) for key, value in submit.items()}
    return Cluster(executor.removeprefix("submitit-"), study / "jobs", options)


def _execute(
    share: Callable[..., None], work: Work, identities: Mapping[str, Any], wandb: Wandb | None
) -> dict[str, BaseException]:
    """Trains and tests the pending runs, and returns the failures."""
    shared = work.recipe, work.study.absolute(), work.further
    calls = {
        run.name: partial(_in_worker, "train_and_test", run, *shared, identities[run.name], wandb)
        for run in work.pending
    }
    failures: dict[str, BaseException] = {}

    def report(name: str, error: BaseException | None) -> None:
        bar.update()
        if error:
            failures[name] = error = RunsFailed("it was stopped by a signal") if isinstance(error, Stopped) else error
            log.error(f"{name} failed: {error}", exc_info=None if isinstance(error, InputError | RunsFailed) else error)

    with tqdm(total=len(calls), unit="run", smoothing=0, disable=not calls) as bar:
        share(calls.items(), report)
    return failures


def _in_worker(job: str, *arguments: object) -> Any:
    """Calls a function of `jobs.py` by name, so that this process never has to import torch."""
    return pkgutil.resolve_name(f"lightning_sva.studies.jobs:{job}")(*arguments)
