"""Config files, shipped configs and Python dicts, all as LightningCLI's command-line flags."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Config = str | os.PathLike[str] | Mapping[str, Any]

_CLASS_KEYS = "model|data|network|cell|class_path|callbacks|logger|plugins|profiler|strategy|accelerator|help"
_TYPED_CLASS = re.compile(rf"""(?:{_CLASS_KEYS})\+?["'\s:=\[]+((?:\w+\.)*[A-Z]\w*)(?![\w./\\-])""")


def shipped_configs() -> Path:
    """The `configs` folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


def find_config(name: str) -> str:
    """A file's own path, or that of the shipped config called so: `cell/gru` or `configs/cell/gru.yaml`."""
    if not name.startswith("{") and not os.path.isfile(name):
        shipped = shipped_configs() / f"{name.removeprefix('configs/').removesuffix('.yaml')}.yaml"
        if os.path.isfile(shipped):
            return str(shipped)
    return name


def as_flags(configs: Sequence[Config], flags: Sequence[str] = ()) -> list[str]:
    """The flags that mean `configs` followed by `flags`. A dict's keys may be dotted; later settings win."""
    given: list[str] = []
    for config in configs:
        if isinstance(config, Mapping):
            given += [f"--{key}={_as_text(value)}" for key, value in config.items()]
        else:
            given += ["--config", os.fspath(config)]
    given = [part for flag in [*given, *flags] for part in flag.split("=", flag.startswith("--config="))]
    return [
        find_config(flag) if before in ("--config", "-c") else flag
        for before, flag in zip(["", *given], given, strict=False)
    ]


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Dotted keys, as they are typed on the command line."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, prefix if key == "init_args" else f"{prefix}{key}.")
        else:
            flat[prefix.rstrip(".") if key == "class_path" else prefix + key] = value
    return flat


def names_a_file(flags: Sequence[str]) -> bool:
    """Whether one of the flags itself sets `data.path`."""
    return any(flag.startswith(("--data.path", "--data.init_args.path")) for flag in flags)


def typed_classes(flags: Sequence[str]) -> list[str]:
    """Each class that the flags themselves choose, and not a file that they name."""
    return [name for name in _TYPED_CLASS.findall(" ".join(flags)) if not os.path.exists(name)]


def only_prints(flags: Sequence[str]) -> bool:
    """Whether the flags ask for the config or for help, perhaps by an abbreviation."""
    names = [flag.partition("=")[0] for flag in flags if flag.startswith("-")]
    return any(
        name == "-h" or name.endswith(".help") or "--help".startswith(name) or "--print_config".startswith(name)
        for name in names
    )


def _as_text(value: object) -> str:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else json.dumps(value, default=os.fspath)
