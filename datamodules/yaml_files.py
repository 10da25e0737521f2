"""Reads a user's YAML file, and names the line of a fault."""

from pathlib import Path
from typing import Any

import yaml

from datamodules.errors import InputError
from datamodules.files import read_lines


def read_yaml(path: Path, kind: str, loader: type[yaml.BaseLoader | yaml.SafeLoader], advice: str = "") -> Any:
    """`kind` says what the file should be, and `advice` follows a syntax error."""
    try:
        return yaml.load("".join(read_lines(path)), loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError.at(path, line, f"{error.problem} {advice}".strip()) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: this is not a YAML {kind} ({error})") from None
