"""Things that are computed once and kept on disk, under a key made of all that they depend on."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pooch
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from datamodules.errors import InputError
from datamodules.files import cannot_write, replacing, sha256

Arrays = Mapping[str, NDArray[Any] | list[Any]]


def cache_folder() -> Path:
    """`SVA_CACHE_DIR`, or the system's cache folder. Anything in it may be deleted between runs."""
    return Path(os.environ.get("SVA_CACHE_DIR") or pooch.os_cache("lightning-sva")).expanduser()


def digest(*parts: object) -> str:
    """A short hash of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def array_digest(*arrays: NDArray[Any]) -> str:
    """A short hash of some arrays' bytes."""
    return digest(*(hashlib.sha256(np.ascontiguousarray(array).data).hexdigest() for array in arrays))


def code_version(*patterns: str) -> str:
    """A hash of some of this package's source files, so that a changed reader never meets an old cache."""
    return digest(*(sha256(file) for pattern in patterns for file in sorted(Path(__file__).parent.glob(pattern))))


@contextmanager
def locked(file: Path, wait: bool = True) -> Iterator[None]:
    """Holds a lock that dies with its process."""
    lock = FileLock(file)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=-1 if wait else 0)
    except Timeout:
        raise InputError(f"{file.parent} is in use by another process") from None
    except OSError as error:
        raise cannot_write(file.parent, error) from None
    try:
        yield
    finally:
        lock.release()


def cached_path(name: str, create: Callable[[Path], object]) -> Path:
    """The cache entry `name`. If it is missing, one process runs `create` while any others wait."""
    path = cache_folder() / name
    if not path.exists():
        with locked(path.with_name(f"{path.name}.lock")):
            if not path.exists():
                with replacing(path) as draft:
                    create(draft)
    return path


def cached_arrays(key: str, compute: Callable[[], Arrays]) -> dict[str, Any]:
    """Named arrays and word lists. The arrays are memory-mapped, so all processes share one copy."""

    def create(folder: Path) -> None:
        folder.mkdir()
        for name, value in compute().items():
            if isinstance(value, list):
                (folder / f"{name}.json").write_text(json.dumps(value))
            else:
                write_array(folder / f"{name}.npy", value)

    folder = cached_path(f"corpora/{key}", create)
    lists = {file.stem: json.loads(file.read_text()) for file in folder.glob("*.json")}
    return lists | {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in folder.glob("*.npy")}


def write_array(path: Path, array: NDArray[Any]) -> None:
    """`np.save`, but through Python's `write`: numpy's own does not say that the disk is full."""
    with path.open("wb") as file:
        np.save(SimpleNamespace(write=file.write), array)
