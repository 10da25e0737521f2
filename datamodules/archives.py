"""Opens packed files so that none expands without bound. They are read in place, and nothing is unpacked to disk."""

import gzip
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from datamodules.errors import InputError

MAX_ZIP_BYTES = 1 << 30  # unpacked
MAX_GZIP_RATIO = 200  # text packs to a third, and templated text to a fiftieth
_ALWAYS_UNPACKED = 20 << 20  # bytes


@contextmanager
def open_gzip(path: Path) -> Iterator[gzip.GzipFile]:
    with path.open("rb") as packed, _BoundedGzip(path, packed) as file:
        yield file


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(path) as archive:  # it reads no member past its stated size
        if sum(member.file_size for member in archive.infolist()) > MAX_ZIP_BYTES:
            raise InputError(f"{path}: the file unpacks to more than {MAX_ZIP_BYTES >> 30} GB")
        yield archive


class _BoundedGzip(gzip.GzipFile):
    def __init__(self, path: Path, packed: BufferedReader) -> None:
        super().__init__(mode="rb", fileobj=packed)
        self._path, self._packed, self._unpacked = path, packed, 0

    def read(self, size: int | None = -1) -> bytes:
        return self._counted(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._counted(super().read1(size))

    def _counted(self, data: bytes) -> bytes:
        self._unpacked += len(data)
        if self._unpacked > _ALWAYS_UNPACKED and self._unpacked > MAX_GZIP_RATIO * self._packed.tell():
            cause = f"it unpacks to more than {MAX_GZIP_RATIO} times its size; if that is right, unpack it yourself"
            raise InputError(f"{self._path}: {cause}")
        return data
