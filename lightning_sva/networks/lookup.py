"""From a name in a config to a class, built in or the user's own."""

import importlib.util
import os
import sys

from datamodules.errors import InputError
from lightning_sva.networks.cells import CELLS, Cell


def find_cell(name: str) -> type[Cell]:
    """A built-in cell by its name, or the user's by `module.Class`."""
    if name in CELLS:
        return CELLS[name]
    if "." not in name:
        raise InputError(f"unknown cell {name!r}; choose from {', '.join(CELLS)}, or name a module.Class")
    if not issubclass(found := find_class(name), Cell):
        raise InputError(f"{name} is no subclass of lightning_sva.networks.Cell")
    return found


def find_class(path: str) -> type:
    """Imports `module.Class`. A module that is not installed is looked for in the working folder."""
    module, _, name = path.rpartition(".")
    folders = list(sys.path)
    try:
        if not _is_installed(module.partition(".")[0]):  # or its optional imports might be found there too
            sys.path.append(os.getcwd())
        found = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load {path}: {error}") from None
    finally:
        sys.path[:] = folders
    if not isinstance(found, type):
        raise InputError(f"{path} is not a class")
    return found


def _is_installed(package: str) -> bool:
    return package in sys.modules or importlib.util.find_spec(package) is not None
