"""From a name or a path to pairs of source and target."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from datamodules.archives import open_zip
from datamodules.compositional import cfq, scan
from datamodules.compositional.examples import Example, Pairs
from datamodules.compositional.reading import read_examples
from datamodules.errors import InputError
from datamodules.files import sha256
from datamodules.sources import locate
from datamodules.splits import part_named

NAMES = ("scan", *(f"scan/{name}" for name in (*scan.SAMPLED, *scan.BY_RULE)), "cfq/mcd1", "cogs")

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".gz")


@dataclass(frozen=True)
class Source:
    """Pairs that have been found, but not read. Generated ones have no files, but a `name`."""

    files: list[Path]
    reader: Callable[[Source], dict[str, list[Example]]]
    name: str = ""

    @cached_property
    def hashes(self) -> dict[str, str]:
        if not self.files:
            return {self.name: hashlib.sha256(self.name.encode()).hexdigest()}
        return {file.name: sha256(file) for file in self.files}

    def read(self) -> Pairs:
        return Pairs(self.reader(self))


def load_pairs(name: str | os.PathLike[str]) -> Pairs:
    return find_pairs(name).read()


def is_named(text: str) -> bool:
    """Whether it means one of `NAMES`. Only a file of that name comes first."""
    return text.lower() in NAMES and (not Path(text).exists() or Path(text).is_dir())


def find_pairs(name: str | os.PathLike[str]) -> Source:
    """One of `NAMES`, a file, a folder with files for train and test, or a split in CFQ's own archive."""
    if not is_named(text := os.fspath(name)):
        return _own(text)
    if {"train", "test"} <= {part_named(file.name) for file in _tables_in(Path(text))}:
        raise InputError(f"{text} names both a built-in set and a folder here; for the folder, write ./{text}")
    if (key := text.lower()) == "cfq/mcd1":
        return Source([locate("cfq/CFQ_experiment/cfq_data.zip")], partial(_archived, _cfq_part))
    if key == "cogs":
        return Source([locate("cogs/COGS_experiment/cogs_data.zip")], partial(_archived, _cogs_part))
    if (split := key.removeprefix("scan/")) in scan.SAMPLED:
        return _of_files({part: locate(scan.SAMPLED[split].format(part)) for part in ("train", "test")})
    return Source([], lambda _: scan.BY_RULE[split]() if split in scan.BY_RULE else {"all": [*scan.commands()]}, key)


def _own(text: str) -> Source:
    if not (path := Path(text).expanduser()).exists():
        raise InputError(f"{text}: no such file or folder, and no set of that name ({', '.join(NAMES)})")
    if path.name.lower().endswith((".tar", ".tar.gz", ".tgz")) or (path / "dataset.json").exists():
        raise InputError(f"{path}: of CFQ's archive, name one unpacked split, such as cfq/splits/mcd1.json")
    if path.suffix.lower() == ".json":
        return Source(
            files := cfq.files_of(path), lambda own: cfq.read_split(files[0], path, own.hashes[files[0].name])
        )
    if not path.is_dir():
        return _of_files({"all": path})
    files = _tables_in(path)
    parts = {str(part_named(file.name)): file for file in files}
    if len(parts) < len(files) or not {"train", "test"} <= {*parts}:
        raise InputError(f"{path}: the folder needs one file with train in its name, and one with test")
    return _of_files(dict(sorted(parts.items())))


def _tables_in(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.glob("[!.~]*")) if file.suffix.lower() in _TABLES and part_named(file.name)]


def _of_files(files: dict[str, Path]) -> Source:
    return Source(list(files.values()), lambda _: {part: read_examples(file) for part, file in files.items()})


def _archived(read: Callable[[zipfile.Path, str], list[Example]], source: Source) -> dict[str, list[Example]]:
    try:
        with open_zip(source.files[0]) as archive:
            return {part: read(zipfile.Path(archive), part) for part in ("train", "dev", "test")}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, ValueError) as error:
        raise InputError(f"{source.files[0]}: the archive is damaged ({error})") from None


def _cfq_part(root: zipfile.Path, part: str) -> list[Example]:
    sides = (
        (root / f"data/mcd1/{part}/{part}_{side}.txt").read_text("utf-8").splitlines() for side in ("encode", "decode")
    )
    return [Example(source.strip(), target.strip()) for source, target in zip(*sides, strict=True)]


def _cogs_part(root: zipfile.Path, part: str) -> list[Example]:
    """The test is the generalization set. The file called test, like dev, follows the training distribution."""
    lines = (root / f"cogs_data/{'gen' if part == 'test' else part}.tsv").read_text("utf-8").splitlines()
    return [Example(source, target, None, case) for source, target, case in (line.split("\t") for line in lines)]
