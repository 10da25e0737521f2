"""From `--device` to devices, and to copies of a model on all but the first."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from datamodules.errors import InputError
from lightning_sva.runs.processes.workers import started, with_threads
from probes.replicas import Replicas

Devices = str | int | torch.device | Sequence[str | torch.device]

_MOST_DEVICES = 256


def find_device(name: str) -> torch.device:
    try:
        device = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name)
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"the device {name} cannot be used: {str(error).splitlines()[0]}") from None
    return device


def device_names(given: Devices) -> list[str]:
    """A name, several, "all" for every GPU, or a count: so many GPUs, or without any, so many CPU processes."""
    gpus = torch.cuda.device_count()
    text = str(given) if isinstance(given, str | int | torch.device) else ",".join(map(str, given))
    text = str(max(gpus, 1)) if text.strip().lower() == "all" else text
    count = int(text) if text.strip().isdecimal() else text.count(",") + 1
    if not 1 <= count <= _MOST_DEVICES or (text.strip().isdecimal() and 0 < gpus < count):
        raise InputError(f"the number of devices must be from 1 to {gpus or _MOST_DEVICES}, not {count}")
    if text.strip().isdecimal():
        return [f"cuda:{index}" if gpus else "cpu" for index in range(count)]
    return [name.strip().lower() for name in text.split(",")]


@contextmanager
def spread_over(devices: Sequence[str], load: Callable[..., Any]) -> Iterator[Callable[[Any, Any], Replicas]]:
    """Starts a worker for each device after the first.

    Gives a function from a model's name and this process's own `load(name, device=...)` of it to its replicas.
    """
    threads = max(1, torch.get_num_threads() // len(devices))

    def replicas(name: Any, own: Any) -> Replicas:
        if workers and not isinstance(name, str | os.PathLike):
            raise InputError("each of several devices loads the model by itself, so give its name or its path")
        loaders = [partial(_load_alike, load, name, device, getattr(own, "facts", {})) for device in devices[1:]]
        return Replicas([(worker.submit, loader) for worker, loader in zip(workers, loaders, strict=True)], threads)

    with started([with_threads(threads)] * len(devices[1:]), "lightning_sva.runs.models") as workers:
        yield replicas


def _load_alike(load: Callable[..., Any], name: Any, device: str, facts: dict[str, Any]) -> Any:
    if (place := find_device(device)).type == "cuda" and place.index is not None:
        torch.cuda.set_device(place)
    model = load(name, device=device)
    if model.facts != facts:
        raise InputError(f"{name} changed while the devices were loading it")
    return model
