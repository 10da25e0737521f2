"""Parses JSON from a user's file, and names the line of a fault."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datamodules.errors import InputError
from datamodules.files import read_lines


def read_json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """The number and the value of each line that is not empty."""
    for line, text in enumerate(read_lines(path), 1):
        if text.strip():
            yield line, parse_json(path, text.rstrip(), "a line of JSON", line)


def parse_json(path: Path, text: str, kind: str = "JSON", first_line: int = 1) -> Any:
    """Accents are composed also where the text has them as escapes."""
    try:
        value = _DECODER.decode(text)
        return _composed(value) if "\\u" in text else value
    except UnicodeEncodeError:
        cause = "the text holds half of a surrogate pair, which is no character"
    except json.JSONDecodeError as error:
        cause, first_line = f"this is not {kind} ({error.msg})", first_line + error.lineno - 1
    except RecursionError:
        cause = "the JSON is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise InputError.at(path, first_line, cause)


def _composed(value: Any) -> Any:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.encode().decode())  # encoding refuses a lone surrogate
    if isinstance(value, dict):
        return {_composed(key): _composed(each) for key, each in value.items()}
    return [_composed(each) for each in value] if isinstance(value, list) else value


def _object(entries: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(entries)) < len(entries):
        raise ValueError(
            f"the key {Counter(key for key, _ in entries).most_common(1)[0][0]!r} comes twice in one object"
        )
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object)
