"""What a config may import. jsonargparse imports a `class_path` as soon as it reads one."""

import importlib
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from unittest import mock

from jsonargparse import _common, _optionals, set_parsing_settings
from lightning.pytorch import callbacks, loggers, plugins, profilers, strategies

from datamodules.errors import InputError
from lightning_sva.components import CELL_ARGUMENTS, PUBLIC_PACKAGES, untrusted
from lightning_sva.networks.lookup import find_class
from lightning_sva.runs.settings import flatten

Trust = Collection[str] | None  # the foreign classes that may be imported; None, for training, lets in any

# These open no file and no connection, whatever their arguments.
_OF_LIGHTNING = (
    callbacks.EarlyStopping,
    callbacks.GradientAccumulationScheduler,
    callbacks.LearningRateMonitor,
    callbacks.ModelSummary,
    callbacks.RichProgressBar,
    callbacks.Timer,
    callbacks.TQDMProgressBar,
    strategies.DDPStrategy,
)
_DOTTED = re.compile(r"(?!jsonargparse\.)[^\W\d]\w*(\.[^\W\d]\w*)+")
_DENIED = re.compile(r"Importing '([\w.]+)' is not allowed, denied by the '\*' entry")


@contextmanager
def importing_only(trust: Trust) -> Iterator[None]:
    """Holds jsonargparse to this project's classes and the trusted ones, and to local files.

    Under any `trust` it builds nothing inside free-form options, and refuses its own list of modules such as `os`.
    """
    with (  # its settings are global, and it has no way to take them back
        mock.patch.dict(_common.parsing_settings),
        mock.patch.object(_optionals, "_config_read_mode", _optionals._config_read_mode),
    ):
        set_parsing_settings(instantiate_subclass_spec_in_any=False, import_path_denylist=[])
        if trust is not None:
            set_parsing_settings(
                import_path_denylist=["*"], import_path_allowlist=_allowed(trust), config_read_mode_fsspec_enabled=False
            )
        yield


def require_trusted_cells(config: Mapping[str, Any], trust: Trust) -> None:
    """A cell is named by a plain string, which the parser lets pass."""
    for key, name in flatten(config).items():
        if trust is not None and key.rpartition(".")[2] in CELL_ARGUMENTS and "." in str(name) and name not in trust:
            raise untrusted("the config", name)


def denial(message: str) -> InputError | None:
    """The refusal behind one of the parser's errors, if `importing_only` caused it."""
    return untrusted("the config", found[1]) if (found := _DENIED.search(message)) else None


def _allowed(trust: Collection[str]) -> list[str]:
    """Each class under every package that it lies in, since the parser also tries its shortest and its full name."""
    packages = map(importlib.import_module, PUBLIC_PACKAGES)
    kinds = [*_OF_LIGHTNING, *(getattr(package, name) for package in packages for name in package.__all__)]
    kinds += [
        getattr(part, name, None) for part in (callbacks, loggers, plugins, profilers, strategies) for name in trust
    ]
    names = list(filter(_DOTTED.fullmatch, trust))
    for name in names:
        with suppress(InputError):  # it is reported if the config needs it
            kinds.append(find_class(name))
    for kind in (each for each in kinds if isinstance(each, type)):
        parts = kind.__module__.split(".")
        names += [".".join([*parts[:depth], kind.__name__]) for depth in range(1, len(parts) + 1)]
    return names
