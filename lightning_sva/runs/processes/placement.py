"""How a study's runs share this machine's cores and GPUs. Nothing here imports torch."""

import os
import shutil
import subprocess
from functools import cache
from typing import Any

import loky

from lightning_sva.runs.processes.workers import Environment, with_threads

_JOBS_PER_GPU = 4  # a small network leaves most of a GPU idle


def places(jobs: int | None, most: int, threads: int, devices: Any = 1) -> list[Environment]:
    """One environment for each run at a time: `jobs`, or as many as there is room for, but at `most` so many.

    A run's last digits depend on its number of threads, so that is fixed and never follows `jobs`.

    Args:
        devices: the runs' `trainer.devices`. A number gets so many GPUs in turn; anything else sees them all.
    """
    gpus, is_count = visible_gpus(), isinstance(devices, int) and devices > 0
    size = devices if is_count else len(gpus) or 1
    sets = [",".join(gpus[start : start + size]) for start in range(0, len(gpus) - size + 1, size)]
    room = max(1, _cores() // (threads * size))
    room = min(room, len(sets) * (_JOBS_PER_GPU if size == 1 else 1)) if sets else room
    masks = [{"CUDA_VISIBLE_DEVICES": each} for each in sets] or [{}]
    return [with_threads(threads) | masks[slot % len(masks)] for slot in range(max(1, min(jobs or room, most)))]


def cpu_places(jobs: int | None, most: int) -> list[Environment]:
    """The same for work with one thread and no GPU."""
    return [with_threads(1)] * min(jobs or _cores(), most)


def visible_gpus() -> list[str]:
    """This process's GPUs, as `CUDA_VISIBLE_DEVICES` names them."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name.strip() for name in chosen.split(",") if name.strip() not in ("", "-1")]
    return [str(index) for index in range(_installed_gpus())]


def _cores() -> int:
    return int(loky.cpu_count(only_physical_cores=True))


@cache
def _installed_gpus() -> int:
    if not shutil.which("nvidia-smi"):
        return 0
    listed = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True).stdout
    return sum(line.startswith("GPU ") for line in listed.splitlines())
