"""Keeps a run folder up to date while it trains, so that the run can go on from any batch."""

import time
from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from torch import Tensor, distributed
from torch.distributed import ReduceOp

from lightning_sva.objectives import Objective, state
from lightning_sva.report.wandb_run import Mirror
from lightning_sva.runs.checkpoints import BEST, LAST, curves
from lightning_sva.runs.folders import write_table
from lightning_sva.runs.processes.signals import Stop

SAVE_SECONDS = 300.0


class RunRecorder(Checkpoint):
    """Writes the best weights, the whole state, and the curves.

    The state is saved just before a batch. That is the one moment at which all that follows the batch before is done:
    validation, early stopping, the epoch's end.

    Attributes:
        stop: the signals to save and stop for.
        is_own: whether the checkpoint that the Trainer starts from is this run's.
    """

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.folder, self.settings, self.stop, self.is_own = folder, settings, Stop(), False
        self.mirror: Mirror | None = None
        self._exchange: tuple[Any, Tensor] | None = None
        self._saved_at, self._saved_step = 0.0, 0
        self._is_due = self._before_batch = self._stopping = False

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._saved_at, self._saved_step = time.monotonic(), trainer.global_step

    def on_train_batch_start(self, trainer: Trainer, pl_module: LightningModule, batch: Any, batch_idx: int) -> None:
        if batch_idx % trainer.accumulate_grad_batches:  # gradients are not saved
            return
        is_late = self._agree(trainer, time.monotonic() - self._saved_at > SAVE_SECONDS)
        if (self._is_due or is_late or self._stopping or not batch_idx) and trainer.global_step > self._saved_step:
            self._save(trainer, before_batch=True)
        if self._stopping:
            self.stop.check()

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, Objective)
        history = pl_module.history
        if history.rows and not trainer.sanity_checking:
            self._is_due = True
            if history.best is history.rows[-1]:
                trainer.save_checkpoint(self.folder / BEST, weights_only=True)
            if trainer.is_global_zero:
                write_table(table := curves(pl_module), self.folder / "curves.csv")
                if self.mirror:
                    self.mirror.add_curves(table)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._save(trainer, before_batch=False)
        self._agree(trainer, False)
        if self._exchange:
            self._exchange[0].wait()
            self.stop.received += [number for number in self._exchange[1][:1].tolist() if number]

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint[f"{state.KEY}_settings"] = self.settings
        checkpoint[f"{state.KEY}_should_stop"] = trainer.should_stop  # Lightning forgets that it was told to
        if self._before_batch:
            _put_batch_back(checkpoint["loops"]["fit_loop"])

    def on_load_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        trainer.should_stop = self.is_own and checkpoint.get(f"{state.KEY}_should_stop", False)

    def _agree(self, trainer: Trainer, is_late: bool) -> bool:
        """Tells all ranks of a signal that any has had, and returns whether any is late with saving.

        The ranks' word travels while a batch trains, so that no step waits for it.
        """
        number = self.stop.number
        if trainer.world_size > 1:
            flags = torch.tensor([number, is_late], device=trainer.strategy.root_device)
            earlier, self._exchange = (
                self._exchange,
                (distributed.all_reduce(flags, ReduceOp.MAX, async_op=True), flags),
            )
            if earlier:
                earlier[0].wait()
            number, is_late = earlier[1].tolist() if earlier else (0, False)
        self._stopping = bool(number)  # a signal that comes later waits for the next batch, on all ranks alike
        self.stop.received += [number] if number and not self.stop.received else []
        return is_late

    def _save(self, trainer: Trainer, before_batch: bool) -> None:
        assert isinstance(trainer.lightning_module, Objective)
        if not trainer.lightning_module.history.rows:  # nothing has been validated, so the last is the best known
            trainer.save_checkpoint(self.folder / BEST, weights_only=True)
        self._before_batch = before_batch
        trainer.save_checkpoint(self.folder / LAST, weights_only=False)
        self._saved_at, self._saved_step = time.monotonic(), trainer.global_step
        self._is_due = self._before_batch = False


def _put_batch_back(loop: dict[str, Any]) -> None:
    """Lightning has already fetched and counted the batch that is about to start."""
    progress = loop["epoch_loop.batch_progress"]
    progress["total"]["ready"] -= 1
    progress["current"]["ready"] -= 1
    progress["is_last_batch"] = False
    for loader in loop["state_dict"].get("combined_loader", []):
        loader["batches"] -= 1
