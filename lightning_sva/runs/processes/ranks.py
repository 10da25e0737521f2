"""The processes of one DDP run: starting them, or joining those of torchrun or srun."""

import atexit
import gc
import os
import socket
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.strategies.launchers import _SubprocessScriptLauncher
from torch import distributed

from datamodules.errors import InputError
from lightning_sva.runs.processes.workers import started, together, with_threads

_MEETING_FILE = "SVA_MEETING_FILE"


def cluster_environment(several: bool) -> ClusterEnvironment:
    """Lightning's own choice takes any SLURM job for a launcher, and then waits for ranks that nobody starts.

    Args:
        several: whether the run asks for more than one process.
    """
    if _torchrun_size():
        return TorchElasticEnvironment()
    return SLURMEnvironment(auto_requeue=False) if several and _srun_size() > 1 else LightningEnvironment()


def is_launched(several: bool) -> bool:
    """Whether torchrun or srun has started this process as one rank of several. See `cluster_environment`."""
    return _torchrun_size() > 1 or (several and _srun_size() > 1)


def is_first() -> bool:
    return not distributed.is_initialized() or distributed.get_rank() == 0


def must_launch(trainer: Trainer) -> bool:
    """Whether the Trainer wants ranks that are yet to be started. Refuses a layout that would hang."""
    wanted, found = trainer.num_devices * trainer.num_nodes, _torchrun_size() or max(_srun_size(), 1)
    if wanted == 1 and _torchrun_size() < 2:
        return False  # the tasks of srun may be independent runs
    if wanted != found and (found > 1 or trainer.num_nodes > 1 or _torchrun_size()):
        raise InputError(
            f"trainer.devices ({trainer.num_devices}) times trainer.num_nodes ({trainer.num_nodes}) must be the "
            f"number of processes that torchrun or srun has started ({found})"
        )
    strategy = trainer.strategy
    starts_its_own = not isinstance(strategy.launcher, _SubprocessScriptLauncher)
    if not isinstance(strategy, DDPStrategy) or (found > 1 and starts_its_own):
        raise InputError('on several devices, trainer.strategy must be "auto", "ddp" or a DDPStrategy')
    return found == 1


def launch[T](size: int, call: Callable[[], T]) -> T:
    """Makes the call in `size` new processes, as torchrun would, and returns the first one's result.

    Lightning's launcher would run the user's whole script again in each. These meet in a file, and listen on loopback.
    """
    loopback, threads = socket.if_indextoname(1), max(1, torch.get_num_threads() // size)
    with tempfile.TemporaryDirectory(prefix="sva-ranks-") as scratch:
        shared = {"GLOO_SOCKET_IFNAME": loopback, "NCCL_SOCKET_IFNAME": loopback, "WORLD_SIZE": str(size)}
        shared |= {_MEETING_FILE: Path(scratch, "meeting").as_uri()}
        shared |= {} if "OMP_NUM_THREADS" in os.environ else with_threads(threads)
        with started([shared | {"RANK": str(rank), "LOCAL_RANK": str(rank)} for rank in range(size)]) as workers:
            result: T = together(workers, call)
    return result


def join(trainer: Trainer) -> None:
    """Connects the ranks before the Trainer would, so that they can agree on what to do."""
    if trainer.world_size == 1:
        return
    if not distributed.is_initialized():
        atexit.register(_leave)
    if (meeting := os.environ.get(_MEETING_FILE)) and not distributed.is_initialized():
        device = trainer.strategy.root_device
        trainer.accelerator.setup_device(device)
        backend = getattr(trainer.strategy, "process_group_backend", None)
        backend = backend or distributed.get_default_backend_for_device(device)
        distributed.init_process_group(backend, meeting, rank=trainer.global_rank, world_size=trainer.world_size)
    trainer.strategy.setup_environment()


def on_first[T](trainer: Trainer, call: Callable[[], T]) -> T:
    """The first rank makes the call. All get its result, or its refusal."""
    if trainer.world_size == 1:
        return call()
    outcome: Any = None
    if trainer.is_global_zero:
        try:
            outcome = call()
        except InputError as error:
            outcome = error
    if isinstance(outcome := trainer.strategy.broadcast(outcome), InputError):
        raise outcome
    result: T = outcome
    return result


def requeue(trainer: Trainer) -> None:
    """Puts this SLURM job back in the queue. No rank may exit before that, or srun would kill the first."""
    array, task = os.environ.get("SLURM_ARRAY_JOB_ID"), os.environ.get("SLURM_ARRAY_TASK_ID")
    if trainer.is_global_zero:
        subprocess.run(["scontrol", "requeue", f"{array}_{task}" if array else os.environ["SLURM_JOB_ID"]])
    trainer.strategy.barrier()


def _leave() -> None:
    """A thread of gloo's that outlives the interpreter aborts the process."""
    gc.collect()  # DDP's wrappers hold on to the group
    if distributed.is_initialized():
        distributed.destroy_process_group()


def _torchrun_size() -> int:
    return int(os.environ["WORLD_SIZE"]) if {"RANK", "LOCAL_RANK", "WORLD_SIZE"} <= os.environ.keys() else 0


def _srun_size() -> int:
    """The tasks of this job step. A batch script is no step, and an interactive shell is one task."""
    return int(os.environ.get("SLURM_STEP_NUM_TASKS", 0))
