"""The registry of real data sets, and the way from a name or a path to files on disk."""

import os
import zlib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pandas as pd
import pooch
import yaml

from datamodules.archives import open_gzip
from datamodules.cache import cache_folder, cached_path
from datamodules.errors import InputError


@dataclass(frozen=True)
class Source:
    """A data set. `url` has a `{name}` slot; `files` maps each name to its SHA-256, or to None."""

    description: str
    credit: str
    licence: str
    url: str
    files: dict[str, str | None]


@cache
def registry() -> dict[str, Source]:
    """The data sets that can be downloaded, by name."""
    entries = yaml.safe_load(Path(__file__).with_name("sources.yaml").read_text(encoding="utf-8"))
    return {name: Source(**entry) for name, entry in entries.items()}


def list_sources() -> pd.DataFrame:
    """One row per data set, with its `location` if it is on this machine. Downloads nothing."""
    rows = []
    for name, source in registry().items():
        downloads = cache_folder() / "downloads" / name
        downloaded = all((downloads / file).exists() for file in source.files)
        location = _in_data_folder(name) or (downloads if downloaded else "")
        rows.append((name, source.description, source.credit, source.licence, str(location)))
    return pd.DataFrame(rows, columns=["name", "description", "credit", "licence", "location"])


def get_sources(*names: str) -> pd.DataFrame:
    """Downloads the named data sets where needed, and returns their rows of `list_sources`."""
    if unknown := [name for name in names if name not in registry()]:
        raise InputError(f"no data set is called {unknown[0]!r}; choose from {', '.join(registry())}")
    for name in names:
        if not _in_data_folder(name):
            _download(name)
    return list_sources().query("name in @names").reset_index(drop=True)


def locate(path: str) -> Path:
    """The file or folder that `path` means: itself, else the same under `SVA_DATA_DIR`, else a download."""
    local = Path(path).expanduser()
    if local.exists():
        return local
    if found := _in_data_folder(path):
        return found
    name, *rest = local.parts
    if name in registry() and any(Path(file).is_relative_to(Path(*rest)) for file in registry()[name].files):
        return _download(name).joinpath(*rest)
    raise InputError(f"{path}: no such file or folder, and no data set of that name ({', '.join(registry())})")


def portable(path: str | os.PathLike[str]) -> str:
    """A path that means the same from any working folder. A data set's name stays as it is."""
    local = Path(path).expanduser()
    return os.path.abspath(local) if local.exists() else os.fspath(path)


def _in_data_folder(path: str) -> Path | None:
    folder = os.environ.get("SVA_DATA_DIR")
    return found if folder and (found := Path(folder).expanduser() / path).exists() else None


def _download(name: str) -> Path:
    source = registry()[name]
    for file, checksum in source.files.items():
        url = source.url.format(name=file)
        try:
            cached_path(f"downloads/{name}/{file}", partial(_fetch, url, checksum))
        except (OSError, ValueError, EOFError, zlib.error) as error:
            raise InputError(
                f"could not get {url}: {error}\nFetch the file yourself and give its path, "
                f"or put it in $SVA_DATA_DIR/{name}/."
            ) from None
    return cache_folder() / "downloads" / name


def _fetch(url: str, checksum: str | None, target: Path) -> None:
    pooch.retrieve(url, checksum, target.name, target.parent, progressbar=True)
    if checksum is None:  # such files are gzip, whose own checksum catches an error page or a cut transfer
        with open_gzip(target) as file:
            while file.read(1 << 24):
                pass
