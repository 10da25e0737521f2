"""Calls as jobs of submitit: on SLURM, or through its local executor."""

import getpass
import json
import logging
import os
import signal
import subprocess
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import submitit
from submitit.core.utils import FailedJobError

from datamodules.errors import InputError
from datamodules.files import write_text
from lightning_sva.runs.processes.signals import RunsFailed, holding_signals
from lightning_sva.runs.processes.workers import Call, Environment, started, together

log = logging.getLogger(__name__)

_GENERIC = ("name", "timeout_min", "mem_gb", "cpus_per_task", "gpus_per_node")  # the others are SLURM's own
_FIXED = ("nodes", "tasks_per_node", "ntasks_per_node", "use_srun", "time")
_MOST_REQUEUES = 100
_LONGEST_ARRAY = 1000  # SLURM's default MaxArraySize is 1001
_A_YEAR = 525_600  # minutes
_LAG_SECONDS = 60  # a shared file system may show a job's last file so much later


class _Job(submitit.helpers.Checkpointable):
    """Makes its call in a worker, and leaves word of how that ended. Near its time limit it is submitted again."""

    def __init__(self, call: Call, environment: Environment, ending: Path) -> None:
        self.call, self.environment, self.ending = call, environment, ending

    def __call__(self) -> None:
        ending: dict[str, Any] = {}
        try:
            with started([self.environment]) as workers:
                together(workers, self.call)
        except submitit.core.utils.UncompletedJobError:
            raise
        except Exception as error:
            traceback.print_exc()
            ending = {"error": str(error) or type(error).__name__, "in_input": isinstance(error, InputError)}
        write_text(self.ending, json.dumps(ending))


class Cluster:
    """Submits calls and follows them through plain files in `folder`; submitit's pickled results are never read.

    Args:
        kind: "slurm" or "local".
        options: submitit's parameters, those of SLURM with or without the prefix `slurm_`.
    """

    def __init__(self, kind: str, folder: Path, options: Mapping[str, Any]) -> None:
        self.kind, self.folder = kind, folder.absolute()
        options = {key.removeprefix("slurm_"): value for key, value in options.items()}
        if fixed := [key for key in options if key in _FIXED]:
            raise InputError(f"--submit {fixed[0]}: a run is one task on one node, and its time limit is timeout_min")
        if "%" in str(self.folder):
            raise InputError(f"{folder}: SLURM and submitit read a % in a path as a pattern; choose another --out")
        options = {"timeout_min": 60 if kind == "slurm" else _A_YEAR} | options
        self.options = {key if key in _GENERIC else f"slurm_{key}": value for key, value in options.items()}
        with tempfile.TemporaryDirectory() as scratch:  # tries the options, before the study's folder is touched
            self._executor(Path(scratch))

    def sharer(self, places: Sequence[Environment], cpus: int, version: Mapping[str, str]) -> Callable[..., None]:
        """A function like `workers.share_out`. SLURM gets all calls at once, and its jobs outlive this process.

        Args:
            cpus: for each job, unless the options say.
            version: for each call, a digest of what it does. An earlier job that does the same is followed instead.
        """
        self.options = {"cpus_per_task": cpus, "slurm_array_parallelism": len(places)} | self.options
        return partial(self._share_out, places, version, self._earlier_jobs(version))

    def _share_out(
        self,
        places: Sequence[Environment],
        version: Mapping[str, str],
        running: dict[str, Any],
        named_calls: Iterable[tuple[str, Call]],
        report: Callable[[str, BaseException | None], object],
    ) -> None:
        calls, gone_since = dict(named_calls), dict[str, float]()
        waiting, idle = [name for name in calls if name not in running], list(places)
        taken: dict[str, Environment] = {}
        began = time.monotonic()
        with holding_signals() as stop:
            while (waiting or running) and not stop.number:
                while waiting and (idle or self.kind == "slurm"):
                    size, place = (_LONGEST_ARRAY, places[0]) if self.kind == "slurm" else (1, idle.pop())
                    names, waiting = waiting[:size], waiting[size:]
                    running |= self._submit({name: calls[name] for name in names}, place, version)
                    taken |= dict.fromkeys(names, place)
                alive = self._alive(running)
                for name in [name for name in running if name not in alive]:
                    waited = time.monotonic() - gone_since.setdefault(name, time.monotonic())
                    if self._file(name, "ending").exists() or self.kind == "local" or waited > _LAG_SECONDS:
                        report(name, self._error(name, running.pop(name)))
                        idle += [taken[name]] if name in taken else []
                pause = 0.2 if self.kind == "local" else min(30, 1 + (time.monotonic() - began) / 30)
                for _ in range(round(pause / 0.1) * bool(running)):
                    time.sleep(0.1 * (not stop.number))
            self._cancel(running)

    def _executor(self, folder: Path) -> submitit.AutoExecutor:
        with _refusals():
            requeues = {"slurm_max_num_timeout": _MOST_REQUEUES, "local_max_num_timeout": _MOST_REQUEUES}
            executor = submitit.AutoExecutor(folder, self.kind, **requeues)
            executor.update_parameters(**self.options | {"stderr_to_stdout": True})
        return executor

    def _submit(self, calls: Mapping[str, Call], place: Environment, version: Mapping[str, str]) -> dict[str, Any]:
        for name in calls:
            self._file(name, "ending").unlink(missing_ok=True)
        with _refusals():
            jobs = self._executor(self.folder).submit_array(
                [_Job(call, place, self._file(name, "ending")) for name, call in calls.items()]
            )
        for name, job in zip(calls, jobs, strict=True):
            record = {"executor": self.kind, "id": job.job_id, "version": version[name]}
            write_text(self._file(name, "job"), json.dumps(record))
        return dict(zip(calls, jobs, strict=True))

    def _earlier_jobs(self, version: Mapping[str, str]) -> dict[str, Any]:
        files = {name: self._file(name, "job") for name in version if self.kind == "slurm"}
        records = {name: json.loads(file.read_bytes()) for name, file in files.items() if file.exists()}
        ids = {name: record["id"] for name, record in records.items() if record["executor"] == self.kind}
        jobs: dict[str, Any] = {name: submitit.SlurmJob(self.folder, each) for name, each in ids.items()}
        jobs = {name: jobs[name] for name in self._alive(jobs)}
        if other := [name for name in jobs if records[name]["version"] != version[name]]:
            raise InputError(f"job {ids[other[0]]} is at {other[0]} with other settings; cancel it, or wait for it")
        if jobs:
            log.info(f"Following {len(jobs)} jobs that were submitted earlier")
        return jobs

    def _alive(self, jobs: Mapping[str, Any]) -> list[str]:
        """submitit asks sacct, which knows nothing on a cluster without accounting."""
        if self.kind == "local" or not jobs:
            return [name for name, job in jobs.items() if not job.done()]
        command = ["squeue", "--noheader", "--all", "--array", "--format=%i", f"--user={getpass.getuser()}"]
        listed = subprocess.run(command, capture_output=True, text=True)
        if listed.returncode:
            log.warning(f"squeue failed, and will be asked again: {listed.stderr.strip()}")
            return [name for name in jobs if not self._file(name, "ending").exists()]
        queued = set(listed.stdout.split())
        return [name for name, job in jobs.items() if job.job_id in queued]

    def _cancel(self, jobs: Mapping[str, Any]) -> None:
        """Both ways are a SIGTERM, on which a run saves."""
        if self.kind == "slurm" and jobs:
            subprocess.run(["scancel", *(job.job_id for job in jobs.values())])
        for job in jobs.values() if self.kind == "local" else ():
            with suppress(ProcessLookupError):
                os.kill(int(job.job_id), signal.SIGTERM)
        while self.kind == "local" and self._alive(jobs):
            time.sleep(0.1)

    def _error(self, name: str, job: Any) -> BaseException | None:
        if not self._file(name, "ending").exists():
            return RunsFailed(f"its job was cancelled or killed; see {job.paths.stdout}")
        if not (ending := json.loads(self._file(name, "ending").read_bytes())):
            return None
        return (
            InputError(ending["error"])
            if ending["in_input"]
            else RunsFailed(f"{ending['error']}; see {job.paths.stdout}")
        )

    def _file(self, name: str, kind: str) -> Path:
        return self.folder / f"{name}.{kind}.json"


@contextmanager
def _refusals() -> Iterator[None]:
    """submitit refuses with errors of many kinds."""
    try:
        yield
    except InputError:
        raise
    except (FailedJobError, RuntimeError, NameError, AssertionError, ValueError, TypeError) as error:
        raise InputError(f"the runs cannot be submitted: {error}") from None
