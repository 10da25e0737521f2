"""Reads a user's YAML file, and names the line of a fault."""

from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from datamodules.errors import InputError
from datamodules.files import read_whole

MAX_CHARACTERS = 2_000_000  # also with each alias written out


def read_yaml(path: Path, kind: str, loader: type[yaml.BaseLoader | yaml.SafeLoader], advice: str = "") -> Any:
    """`kind` says what the file should be, and `advice` follows a syntax error."""
    text = read_whole(path, MAX_CHARACTERS)
    try:
        reader = loader(text)
        if (root := reader.get_single_node()) is None:
            return None
        _check(path, root)
        return reader.construct_document(root)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError.at(path, line, f"{error.problem} {advice}".strip()) from None
    except Exception as error:  # PyYAML lets the errors of int, float and date through
        raise InputError(f"{path}: this is not a YAML {kind} ({error})") from None


def _check(path: Path, root: yaml.Node) -> None:
    """Refuses what PyYAML takes in silence: a repeated key, half a character, and aliases that multiply or loop."""
    waiting, size = [root], 0
    while waiting:
        node = waiting.pop()
        size += len(node.value)
        if size > MAX_CHARACTERS:
            raise InputError(f"{path}: with its aliases written out, the file exceeds {MAX_CHARACTERS:,} characters")
        if isinstance(node, yaml.MappingNode):
            _require_distinct(path, [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
            waiting += chain.from_iterable(node.value)
        elif isinstance(node, yaml.SequenceNode):
            waiting += node.value
        else:
            node.value.encode()


def _require_distinct(path: Path, keys: list[yaml.ScalarNode]) -> None:
    seen = set()
    for key in keys:
        if key.value.lower() in seen:
            raise InputError.at(path, key.start_mark.line + 1, f"the key {key.value} comes twice")
        seen.add(key.value.lower())
