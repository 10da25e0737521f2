"""What each process of a run has of its own: its random numbers, and its part of the training loss."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
import torch
from lightning import Trainer
from torch import Tensor, distributed

from lightning_sva.objectives.metrics import MeanLoss


class ProcessState(TypedDict):
    random_states: list[Tensor]  # the CPU's, then the GPU's
    train_loss: tuple[float, int]  # the sum and the count since the last validation


def capture(device: torch.device, loss: MeanLoss) -> ProcessState:
    on_gpu = [torch.cuda.get_rng_state(device)] if device.type == "cuda" else []
    return {"random_states": [torch.get_rng_state(), *on_gpu], "train_loss": (float(loss.total), int(loss.count))}


def take_up(saved: Sequence[ProcessState], rank: int, ranks: int, device: torch.device, loss: MeanLoss) -> None:
    """Starts a process on its `saved` state. One that has none gets its own dropout, not that of the first rank."""
    loss.reset()
    for state in saved[rank::ranks]:
        total, count = state["train_loss"]
        loss.update(torch.tensor(total, dtype=torch.float64, device=device), count)
    if rank < len(saved):
        on_cpu, *on_gpu = saved[rank]["random_states"]
        torch.set_rng_state(on_cpu.cpu())
        if device.type == "cuda" and on_gpu:
            torch.cuda.set_rng_state(on_gpu[0].cpu(), device)
    elif rank:
        torch.manual_seed(int(np.random.SeedSequence([torch.initial_seed(), rank]).generate_state(1)[0]))


def gathered[T](trainer: Trainer, own: T) -> list[T]:
    """Each rank's object, on all ranks."""
    found: list[Any] = [own] * trainer.world_size
    if trainer.world_size > 1:
        distributed.all_gather_object(found, own)
    return found
