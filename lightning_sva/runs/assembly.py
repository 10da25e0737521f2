"""LightningCLI as the one way from flags to a model, a DataModule and a Trainer."""

import logging
import re
import warnings
from argparse import ArgumentError
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import yaml
from lightning import Callback, LightningDataModule, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.callbacks import ProgressBar, TQDMProgressBar
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.plugins.environments import ClusterEnvironment

import datamodules.agreement.modules
import datamodules.compositional.module
import datamodules.frequency.module
import datamodules.memorization.module
import datamodules.parallel.module
import datamodules.suites.module
import datamodules.text.module
import datamodules.treebanks.module
import datamodules.verbs.module  # noqa: F401  (a class must be imported to be found by its short name)
from datamodules.base import SentenceDataModule
from datamodules.errors import InputError
from lightning_sva.components import describe
from lightning_sva.objectives import Objective
from lightning_sva.runs.checkpoints import WholeFileIO
from lightning_sva.runs.processes.ranks import cluster_environment
from lightning_sva.runs.settings import names_a_file
from lightning_sva.runs.trust import Trust, denial, importing_only, require_trusted_cells

_TRAINER_DEFAULTS = {
    "devices": 1,
    "max_epochs": 6,
    "gradient_clip_val": 5.0,
    "logger": False,
    "num_sanity_val_steps": 0,
    "enable_model_summary": False,
}
_DEFAULT_MODEL = ["--model=GrammaticalityClassifier", "--model.network=RecurrentNetwork"]
_OWN_FLAGS = {
    "ckpt_path": "A run folder or a checkpoint: the model to evaluate, or to go on training.",
    "out": "The output folder. `fit` resumes an unfinished run that it finds there.",
    "trust": "A module.Class of your own that a checkpoint or a config may import. May be repeated.",
}


class Assembly(LightningCLI):
    """Parses flags, seeds, and builds the model and the DataModule. The Trainer waits for its folder.

    Args:
        trust: the classes from outside this project that the flags and their files may name; None for any.
    """

    model: Objective
    given_data: LightningDataModule

    def __init__(self, flags: Sequence[str], command: str = "fit", trust: Trust = ()) -> None:
        self.flags, self.command, self.trust = list(flags), command, trust
        default_data = "--data=LinzenDataModule" if names_a_file(flags) else "--data=ConstructedDataModule"
        with quiet_lightning(), importing_only(trust):
            super().__init__(
                Objective,
                LightningDataModule,
                subclass_mode_model=True,
                subclass_mode_data=True,
                trainer_defaults=_TRAINER_DEFAULTS,
                seed_everything_default=0,
                parser_kwargs={"prog": f"sva {command}", "exit_on_error": False},
                args=[*_DEFAULT_MODEL, default_data, *flags],
                run=False,
                save_config_callback=None,
                auto_configure_optimizers=False,
                load_from_checkpoint_support=False,
            )
        if names_a_file(flags) and not hasattr(self.given_data, "path"):
            raise InputError(f"data.path is given, but a later setting picks {type(self.given_data).__name__}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Assembly, (self.flags, self.command, self.trust)  # another process builds its own

    @property
    def wants_several(self) -> bool:
        """Whether the Trainer may have more than one process."""
        return self.config.trainer.devices not in (1, "1") or self.config.trainer.num_nodes > 1

    @property
    def datamodule(self) -> SentenceDataModule:
        """The data, for a Trainer."""
        if not isinstance(self.given_data, SentenceDataModule):
            kind = type(self.given_data).__name__
            raise InputError(f"{kind} has no training, validation or prediction data; a set of pairs is for sva test")
        return self.given_data

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        for name, text in _OWN_FLAGS.items():
            parser.add_argument(f"--{name}", type=str | None, help=text)
        parser.epilog = (
            "--wandb mirrors the results to Weights & Biases. So do --wandb-project [TEAM/]PROJECT, "
            "--wandb-offline (only record) and --wandb-checkpoints (with the best checkpoint)."
        )

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        try:
            self.config = parser.parse_args(args)
        except ArgumentError as error:
            if "Option 'path' is not accepted" in str(error) and names_a_file(args):
                raise InputError("a path is given for the data, but this data is generated") from None
            raise denial(str(error)) or InputError(_shorten(str(error))) from None
        require_trusted_cells(self.config.as_dict(), self.trust)
        if misplaced := [name for name in _OWN_FLAGS if self.config.pop(name) is not None]:
            raise InputError(f"{misplaced[0]} belongs on the command line, as --{misplaced[0]}, not in a config")
        if self.config.seed_everything is False or not 0 <= self.config.seed_everything < 2**32:
            raise InputError("seed_everything must be a number from 0 to 2**32 - 1, so that the run can be repeated")

    def instantiate_classes(self) -> None:
        try:
            self.config_init = self.parser.instantiate(self.config)
        except ValueError as error:  # the parser wraps what a constructor raises
            raise InputError(_shorten(str(error))) from error
        if self.config_init.model is None or self.config_init.data is None:
            raise InputError("a run needs both a model and data")
        self.model, self.given_data = self.config_init.model, self.config_init.data

    def resolved(self) -> dict[str, Any]:
        """The whole config as plain data. As a file, it makes the same run again."""
        with importing_only(self.trust):
            config: dict[str, Any] = yaml.safe_load(self.parser.dump(self.config, skip_validation=True))
        return config | {"model": describe(self.model), "data": describe(self.given_data)}

    def require_importable(self) -> None:
        """Refuses a class that a fresh process would not find."""
        if own := re.search(r"\b__main__\.\w+", str(self.resolved())):
            raise InputError(f"the other processes cannot import {own[0]}; put that class in a module of its own")

    def make_trainer(self, folder: Path, *callbacks: Callback) -> Trainer:
        """A Trainer that writes under `folder`, with the user's callbacks and these."""
        given = self.config_init.trainer
        all_callbacks = [*_as_list(given.callbacks), *callbacks]
        if given.enable_progress_bar is not False and not any(isinstance(c, ProgressBar) for c in all_callbacks):
            all_callbacks.append(TQDMProgressBar(refresh_rate=20))
        plugins = [*_as_list(given.plugins), WholeFileIO()]
        settings: dict[str, Any] = {"callbacks": all_callbacks, "plugins": plugins}
        if given.accelerator == "auto" and not torch.cuda.is_available():
            settings["accelerator"] = "cpu"  # Apple's GPUs lack the float64 that the metrics add in
        try:
            if not any(isinstance(plugin, ClusterEnvironment) for plugin in plugins):
                plugins.append(cluster_environment(self.wants_several))
            trainer = self.instantiate_trainer(default_root_dir=folder, **settings)
        except (MisconfigurationException, ValueError, RuntimeError) as error:
            raise InputError(f"trainer: {error}") from None
        # Lightning's handlers exit with 0 on SIGTERM, and hang if one rank alone gets it. See `holding_signals`.
        trainer._signal_connector.register_signal_handlers = lambda: None  # type: ignore[method-assign]
        trainer.fit_loop.epoch_loop._broadcast_sigterm_tensor = lambda: None  # type: ignore[method-assign]
        return trainer


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Hides Lightning's tips and hardware lines, and notices about library versions that the project excludes."""
    loggers = [logging.getLogger(f"lightning.{part}") for part in ("pytorch", "fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*LeafSpec.*is deprecated")
        warnings.filterwarnings("ignore", r"\s*(Changing class_path|By default only one Jsonargparse)")
        warnings.filterwarnings("ignore", "The `srun` command is available|It is recommended to use `self.log")
        for logger in loggers:
            logger.setLevel(logging.WARNING)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _shorten(message: str) -> str:
    """jsonargparse reports every branch of a union that it tried; keep the lines that name a key or a cause."""
    noise = (
        r"Does not validate against|Subtypes:|Errors:|Given value|Problem with given|Expected a <class 'NoneType'>|\^"
    )
    lines = [line.strip(" -") for line in message.splitlines()]
    kept = list(dict.fromkeys(line[:300] for line in lines if line and not re.match(noise, line)))
    return "\n  ".join(kept if len(kept) <= 6 else [*kept[:3], *kept[-3:]])
