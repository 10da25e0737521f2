"""From a name or a path to pairs of source and target."""

import os
import zipfile
from collections.abc import Callable
from pathlib import Path

from datamodules.compositional import scan
from datamodules.compositional.examples import Example, Pairs
from datamodules.compositional.reading import read_examples
from datamodules.errors import InputError
from datamodules.files import sha256
from datamodules.sources import locate
from datamodules.splits import part_named

NAMES = ("scan", *(f"scan/{name}" for name in (*scan.SAMPLED, *scan.BY_RULE)), "cfq/mcd1", "cogs")

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".gz")


def load_pairs(name: str | os.PathLike[str]) -> Pairs:
    """One of `NAMES`, a file, or a folder with files for train and test."""
    text = os.fspath(name)
    if (key := text.lower()) not in NAMES or (Path(text).exists() and not Path(text).is_dir()):
        return _own(text)
    if key == "cfq/mcd1":
        return _archived("cfq/CFQ_experiment/cfq_data.zip", _cfq_part)
    if key == "cogs":
        return _archived("cogs/COGS_experiment/cogs_data.zip", _cogs_part)
    if (split := key.removeprefix("scan/")) in scan.SAMPLED:
        return _of_files({part: locate(scan.SAMPLED[split].format(part)) for part in ("train", "test")})
    return Pairs(scan.BY_RULE[split]() if split in scan.BY_RULE else {"all": list(scan.commands())})


def _own(text: str) -> Pairs:
    if not (path := Path(text).expanduser()).exists():
        raise InputError(f"{text}: no such file or folder, and no set of that name ({', '.join(NAMES)})")
    if not path.is_dir():
        return _of_files({"all": path})
    files = [file for file in sorted(path.glob("[!.~]*")) if file.suffix.lower() in _TABLES and part_named(file.name)]
    parts = {str(part_named(file.name)): file for file in files}
    if len(parts) < len(files) or not {"train", "test"} <= {*parts}:
        raise InputError(f"{path}: the folder needs one file with train in its name, and one with test")
    return _of_files(parts)


def _of_files(files: dict[str, Path]) -> Pairs:
    parts = {part: read_examples(file) for part, file in files.items()}
    return Pairs(parts, {file.name: sha256(file) for file in files.values()})


def _archived(name: str, read: Callable[[zipfile.Path, str], list[Example]]) -> Pairs:
    try:
        with zipfile.ZipFile(path := locate(name)) as archive:
            return Pairs(
                {part: read(zipfile.Path(archive), part) for part in ("train", "dev", "test")},
                {path.name: sha256(path)},
            )
    except (zipfile.BadZipFile, OSError, KeyError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{name}: the archive is damaged ({error})") from None


def _cfq_part(root: zipfile.Path, part: str) -> list[Example]:
    sides = (
        (root / f"data/mcd1/{part}/{part}_{side}.txt").read_text("utf-8").splitlines() for side in ("encode", "decode")
    )
    return [Example(source.strip(), target.strip()) for source, target in zip(*sides, strict=True)]


def _cogs_part(root: zipfile.Path, part: str) -> list[Example]:
    """The test is the generalization set. The file called test, like dev, follows the training distribution."""
    lines = (root / f"cogs_data/{'gen' if part == 'test' else part}.tsv").read_text("utf-8").splitlines()
    return [Example(source, target, None, case) for source, target, case in (line.split("\t") for line in lines)]
