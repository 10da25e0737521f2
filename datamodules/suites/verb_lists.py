"""Reads a list of verbs in their two present-tense forms."""

import os

from datamodules.errors import InputError
from datamodules.sources import locate
from datamodules.tables.reading import read_columns

Verb = tuple[str, str]  # singular, plural


def load_verbs(name: str | os.PathLike[str]) -> list[Verb]:
    """The distinct verbs of `newman`, or of a delimited file with the columns `sing` and `plur`."""
    path = locate(os.fspath(name))
    path = path / "verbs" / "combined_verb_list.csv" if path.is_dir() else path
    verbs = []
    for line, cells in read_columns(path, ("sing", "plur")):
        singular, plural = (cell.strip() for cell in cells)
        if not singular or not plural or singular == plural:
            raise InputError.at(path, line, "a verb needs two different forms")
        verbs.append((singular, plural))
    if not verbs:
        raise InputError(f"{path}: there are no verbs in it")
    return list(dict.fromkeys(verbs))
