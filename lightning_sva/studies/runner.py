"""The one runner behind every study: trains runs in parallel, skips the finished and resumes the interrupted."""

import logging
import os
import pkgutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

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
from lightning_sva.runs.processes.workers import Call, share_out, started, together, with_threads
from lightning_sva.studies.collection import collect
from lightning_sva.studies.layout import FURTHER, further_tests, is_done, run_folder, stored_runs
from lightning_sva.studies.recipes import Recipe, Run, load_recipe, typed
from lightning_sva.studies.reporting import study_report
from lightning_sva.studies.sharing import mirror_study, with_group

if TYPE_CHECKING:
    from lightning_sva.runs.processes.cluster import Cluster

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
    """
    require_at_least(1, jobs=jobs)
    plan = load_recipe(recipe)
    plan = (plan if data is None else plan.with_data(portable(data))).overridden(set or {}, seeds)
    study = Path(out).expanduser() if out is not None else Path("runs", Path(recipe).stem)
    wanted = plan.runs({axis: [each] if isinstance(each, str) else each for axis, each in (only or {}).items()})
    runs, began = _with_stored_runs(plan, wanted, study), time.monotonic()
    further = further_tests(plan)
    pending = [run for run in wanted if not is_done(study, run, further)]
    pending += [
        run for run in runs if run not in wanted and is_done(study, run, {}) and not is_done(study, run, further)
    ]
    tracking, cluster = Wandb.of(wandb), _cluster(executor, study, submit or {})
    if tracking and os.environ.get("WANDB_SWEEP_ID"):
        raise InputError("a sweep's trial has one wandb run, but a study needs many; sweep over sva fit")
    most = 1 if dry_run or cluster else len(pending)
    with ExitStack() as held:
        pool = held.enter_context(started(places(jobs, most, plan.threads)))
        facts, identities, devices = together(pool[:1], partial(_in_worker, "check", plan, runs, study, not dry_run))
        if dry_run:
            statuses = [{"seed": run.seed, **run.point, "status": _status(study, run, further)} for run in wanted]
            return pd.DataFrame(statuses)
        slots = places(jobs, len(pending), plan.threads, devices)
        if cluster or slots != [worker.environment for worker in pool]:
            held.close()
            pool = [] if cluster else held.enter_context(started(slots))
        if executor == "slurm":  # it hands out the GPUs
            slots = [with_threads(plan.threads)] * (jobs or _SLURM_JOBS)
        with folders.claimed(study):
            if _with_stored_runs(plan, wanted, study) != runs:
                raise InputError(f"another process has just added runs to {study}; give the command again")
            earlier_seconds = folders.read_provenance(study).get("seconds", 0)
            facts |= {"seeds": sorted({run.seed for run in runs}), "seconds": earlier_seconds}
            version = {run.name: digest(identities[run.name], further) for run in pending}
            share = (
                cluster.sharer(slots, plan.threads * (devices or 1), version) if cluster else partial(share_out, pool)
            )
            folders.begin(study, "study", plan.as_file(runs), **facts)
            tracking = tracking and with_group(study, tracking)
            calls = {
                run.name: partial(
                    _in_worker, "train_and_test", run, plan, study.absolute(), further, identities[run.name], tracking
                )
                for run in pending
            }
            total = len({run.name for run in wanted + pending})
            log.info(f"{len(pending)} of {total} runs to do, up to {len(slots)} at a time, in {study}")
            if redone := sum(folders.is_finished(run_folder(study, run) / FURTHER) for run in pending):
                log.warning(f"Suites, probes or RSA have changed, and replace the earlier ones of {redone} runs")
            failures = _execute(share, calls)
            held.close()
            done = [run for run in runs if is_done(study, run, further) and run.name not in failures]
            if done:
                results = collect(study, plan, done)
                missing = [run.name for run in runs if run not in done]
                folders.amend(study, missing=missing, versions=_versions(study, done), **_probing(study, done))
                study_report(study).write(study)
            if not failures:
                folders.finish(study, seconds=round(earlier_seconds + time.monotonic() - began, 1))
            if tracking and done:
                mirror_study(study, tracking)
    if failures:
        name, error = next(iter(failures.items()))
        kind = InputError if isinstance(error, InputError) else RunsFailed
        raise kind(f"{len(failures)} of {len(wanted)} runs failed. The first, {name}: {error}") from error
    results.attrs["folder"] = str(study)
    return results


def _with_stored_runs(recipe: Recipe, wanted: list[Run], study: Path) -> list[Run]:
    """The wanted runs and those already in the folder, in the grid's order."""
    if folders.read_provenance(study).get("kind", "study") != "study":
        raise InputError(f"{study} holds other results (it is no study folder); choose another --out")
    runs = {run.name: run for run in [*stored_runs(study), *wanted]}
    labels = {name: list(axis.values) for name, axis in recipe.grid.items()}
    for run in runs.values():
        if list(run.point) != list(labels) or any(label not in labels[name] for name, label in run.point.items()):
            raise InputError(f"{study} holds {run.name}, which is outside this recipe's grid; choose another --out")
    return sorted(runs.values(), key=lambda run: ([labels[name].index(run.point[name]) for name in labels], run.seed))


def _cluster(executor: Executor, study: Path, submit: Mapping[str, Any]) -> "Cluster | None":
    require_one_of(Executor, executor=executor)
    if executor == "processes":
        if submit:
            raise InputError("--submit needs --executor slurm or submitit-local")
        return None
    from lightning_sva.runs.processes.cluster import Cluster

    options = {"name": f"sva-{file_stem(study.name)}"} | {key: typed(value) for key, value in submit.items()}
    return Cluster(executor.removeprefix("submitit-"), study / "jobs", options)


def _execute(share: Callable[..., None], calls: Mapping[str, Call]) -> dict[str, BaseException]:
    """Returns the failures."""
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


def _versions(study: Path, runs: list[Run]) -> dict[str, str]:
    """The versions that trained the runs, which an upgrade between two calls leaves different."""
    used = pd.DataFrame([folders.read_provenance(run_folder(study, run))["versions"] for run in runs])
    return {name: " and ".join(used[name].dropna().unique()) for name in used}


def _probing(study: Path, runs: list[Run]) -> dict[str, Any]:
    """What the probed runs' provenances have in common."""
    found = (folders.read_provenance(run_folder(study, run) / FURTHER).get("probing") for run in runs)
    if not (probed := list(filter(None, found))):
        return {}
    first = probed[0] | {"notices": list(dict.fromkeys(notice for each in probed for notice in each["notices"]))}
    del first["unknown_share"], first["options"]["seed"]
    return {"probing": first}


def _status(study: Path, run: Run, further: Mapping[str, Any]) -> str:
    return "finished" if is_done(study, run, further) else "interrupted" if run_folder(study, run).exists() else "new"
