"""Objectives, networks and DataModules as plain data, and back. The class paths here are a file format."""

import importlib
import inspect
from collections.abc import Collection, Mapping
from typing import Any

from lightning import LightningDataModule
from torch import nn

from datamodules.errors import InputError
from lightning_sva.networks import CELLS
from lightning_sva.networks.lookup import find_class

PUBLIC_PACKAGES = ("lightning_sva.objectives", "lightning_sva.networks", "datamodules")
CELL_ARGUMENTS = ("cell", "decoder_cell")  # each may name a class to import


def describe(component: object) -> dict[str, Any]:
    """A component's `class_path` and `init_args`, read from the attributes that bear its arguments' names."""
    kind, arguments = type(component), {}
    for name in _argument_names(kind):
        value = getattr(component, name)
        arguments[name] = describe(value) if isinstance(value, nn.Module) else value
    package = next((name for name in PUBLIC_PACKAGES if kind.__module__.startswith(f"{name}.")), kind.__module__)
    return {"class_path": f"{package}.{kind.__name__}", "init_args": arguments}


def rebuild(description: Mapping[str, Any], trust: Collection[str] = ()) -> Any:
    """Undoes `describe`. It imports nothing but this project's own classes and those named in `trust`."""
    for name in foreign_classes(description):
        if name not in trust:
            raise untrusted("the checkpoint", name)
    kind = find_class(description["class_path"])
    if not issubclass(kind, nn.Module | LightningDataModule):
        raise InputError(f"{description['class_path']} is no objective, network or DataModule")
    if lacking := [name for name in getattr(kind, "fetched_if_none", ()) if description["init_args"].get(name) is None]:
        raise InputError(f"the checkpoint lacks {lacking[0]} for its {kind.__name__}")
    arguments = description["init_args"].items()
    return kind(**{name: rebuild(value, trust) if _is_component(value) else value for name, value in arguments})


def foreign_classes(description: Mapping[str, Any]) -> list[str]:
    """The classes that a description names and that are not this project's."""
    path, arguments = description["class_path"], description["init_args"]
    module, _, name = path.rpartition(".")
    found = [] if module in PUBLIC_PACKAGES and name in importlib.import_module(module).__all__ else [path]
    found += [arguments[key] for key in CELL_ARGUMENTS if arguments.get(key, "lstm") not in CELLS]
    return found + [name for value in filter(_is_component, arguments.values()) for name in foreign_classes(value)]


def untrusted(source: str, name: str) -> InputError:
    return InputError(
        f"{source} needs {name}, which is not part of lightning-sva, and loading it runs its code. "
        f"If you trust that code, add --trust {name} (in Python, trust=[{name!r}])"
    )


def _argument_names(kind: type) -> list[str]:
    """Those of the constructor, and of the parent's if it passes `**options` on."""
    names: list[str] = []
    for parent in (each for each in kind.__mro__ if "__init__" in vars(each)):
        parameters = inspect.signature(parent).parameters.values()
        names += [each.name for each in parameters if each.kind != each.VAR_KEYWORD and each.name not in names]
        if all(each.kind != each.VAR_KEYWORD for each in parameters):
            break
    return names


def _is_component(value: object) -> bool:
    return isinstance(value, Mapping) and "class_path" in value
