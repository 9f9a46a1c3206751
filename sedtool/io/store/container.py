"""The HDF5 layout of every stored file: kind, format version, digest, JSON header and arrays."""

import io
import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import h5py
import msgspec
import numpy as np

from sedtool.core.blocks import chunks
from sedtool.core.errors import InputError
from sedtool.core.version import VERSION
from sedtool.io.signature import is_hdf5
from sedtool.io.writer.atomic import mark_in_use

T = TypeVar("T")

FORMAT_VERSION = 2
MAX_ARRAYS = 100_000
BLOCK_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Blocks:
    """An array to be written that need not fit in memory."""

    shape: tuple[int, ...]
    blocks: Iterable[np.ndarray]


@dataclass(frozen=True)
class ByteBlocks:
    """Bytes to be written end to end, which need not fit in memory, with each block's size."""

    sizes: list[int]
    blocks: Iterable[bytes]


@dataclass(frozen=True)
class StoredRows:
    """One recording's stretch of a stored array. Slicing it reads from the file."""

    array: Any
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def __getitem__(self, rows: slice) -> np.ndarray:
        first, stop, _ = rows.indices(len(self))
        return self.array[self.start + first : self.start + stop]

    def blocks(self, size: int | None = None) -> Iterator[np.ndarray]:
        size = size or rows_per_block(self.array.shape[1:])
        return (self[first : first + size] for first in range(0, len(self), size))


def rows_per_block(shape: Sequence[int]) -> int:
    """Return how many float32 rows of that shape to read or write at a time."""
    return max(1, BLOCK_BYTES // (4 * math.prod(shape)))


def to_json(value: Any) -> bytes:
    # Through `json`, which can also spell a file name that is not valid UTF-8.
    plain = msgspec.to_builtins(value, enc_hook=str, order="deterministic", str_keys=True)
    return json.dumps(plain, separators=(",", ":")).encode()


def from_json(text: bytes, shape: type[T]) -> T:
    def ratio(_: type, value: str) -> Fraction:
        numerator, _slash, denominator = str(value).partition("/")
        return Fraction(int(numerator), max(int(denominator or 1), 1))

    return msgspec.convert(json.loads(text), shape, dec_hook=ratio, str_keys=True)


class _DeferredErrorFile(io.FileIO):
    """Holds write errors back until `check`, since HDF5 crashes the process on a full disk."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = error
            return 0

    def check(self) -> None:
        if self.error:
            raise self.error


def write(path: Path, kind: str, digest: str, header: Any, arrays: Mapping[str, Any]) -> None:
    """Write numpy arrays, arrays of another stored file, `Blocks` of float32 or `ByteBlocks`."""
    arrays = {"header": np.frombuffer(to_json(header), np.uint8), **arrays}
    with _DeferredErrorFile(path, "w+") as disk:
        with h5py.File(disk, "w") as file:
            file.attrs.update(kind=np.bytes_(kind), digest=np.bytes_(digest))
            file.attrs.update(format_version=FORMAT_VERSION, bytes=0)
            for name, array in arrays.items():
                if isinstance(array, Blocks):
                    stored = file.create_dataset(name, array.shape, np.float32, fill_time="never")
                    _fill(stored, array.blocks, disk)
                elif isinstance(array, ByteBlocks):
                    size = sum(array.sizes)
                    stored = file.create_dataset(name, (size,), np.uint8, fill_time="never")
                    _fill(stored, (np.frombuffer(each, np.uint8) for each in array.blocks), disk)
                    file.create_dataset(f"{name}.sizes", data=np.array(array.sizes, np.int32))
                else:
                    file.create_dataset(name, data=array[()])
                disk.check()
        disk.check()
        # HDF5 ignores whatever follows a file, so two joined with `cat` would pass for the first.
        with h5py.File(disk, "r+") as file:
            file.attrs.modify("bytes", path.stat().st_size)
        disk.check()
        os.fsync(disk.fileno())


def _fill(stored: Any, blocks: Iterable[np.ndarray], disk: _DeferredErrorFile) -> None:
    position = 0
    # Regrouped, since each write costs as much as a short recording's frames.
    for chunk in chunks(blocks, rows_per_block(stored.shape[1:])):
        stored[chunk.first : chunk.stop] = chunk.values
        position = chunk.stop
        disk.check()
    if position != len(stored):
        raise InputError(f"only {position} of {len(stored)} frames were computed; give --force")


class Container:
    """A stored file, open for reading. It may come from a stranger, so its structure is checked."""

    def __init__(self, path: str | Path, kind: str | None = None) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise InputError(f"{path}: no such file")
        if not is_hdf5(self.path):
            raise InputError(f"{path}: is not a sedtool file; expected {kind or 'HDF5'}")
        try:
            self._file = h5py.File(path, "r", locking=False)
            mark_in_use(self._file.id.get_vfd_handle())
            self._check(kind)
        except (OSError, RuntimeError, KeyError, TypeError, ValueError) as error:
            raise self.damaged(str(error)) from error

    def _check(self, kind: str | None) -> None:
        attributes = self._file.attrs
        if not {"kind", "format_version", "digest", "bytes"} <= set(attributes):
            raise InputError(f"{self.path}: is an HDF5 file that sedtool did not write")
        self.version = version = int(attributes["format_version"])
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path}: has format version {version}, and this sedtool reads up to "
                f"{FORMAT_VERSION}; upgrade sedtool"
            )
        self.kind = bytes(attributes["kind"]).decode()
        self.digest = bytes(attributes["digest"]).decode()
        if kind not in (None, self.kind):
            raise InputError(f"{self.path}: is a {self.kind} file; give a {kind} file here")
        size = self.path.stat().st_size
        self.arrays: dict[str, Any] = {}
        if len(self._file) > MAX_ARRAYS:
            raise self.damaged(f"it holds more than {MAX_ARRAYS} arrays")
        for name in self._file:
            if not isinstance(self._file.get(name, getlink=True), h5py.HardLink):
                raise self.damaged(f"{name} is a link")
            self.arrays[name] = self._plain_array(name)
        if sum(array.nbytes for array in self.arrays.values()) > size:
            raise self.damaged("its arrays claim more bytes than it holds")
        if int(attributes["bytes"]) != size:
            raise self.damaged(f"it was written with {attributes['bytes']} bytes and has {size}")

    def _plain_array(self, name: str) -> Any:
        array = self._file[name]
        if not isinstance(array, h5py.Dataset) or array.dtype.kind not in "fiub":
            raise self.damaged(f"{name} is not an array of numbers")
        if array.external or array.is_virtual:
            raise self.damaged(f"{name} is stored outside the file")
        if array.size and array.id.get_offset() is None:
            raise self.damaged(f"{name} is compressed or was never written")
        return array

    def array(self, name: str, shape: tuple[int, ...] | None = None) -> Any:
        """Return a stored array, which is read from disk when it is sliced."""
        if name not in self.arrays:
            raise self.damaged(f"{name} is missing")
        if shape not in (None, self.arrays[name].shape):
            raise self.damaged(f"{name} has the shape {self.arrays[name].shape}, not {shape}")
        return self.arrays[name]

    def numbered(self, prefix: str) -> list[Any]:
        """Return the arrays `prefix.0`, `prefix.1` and so on."""
        found: list[Any] = []
        while (name := f"{prefix}.{len(found)}") in self.arrays:
            found.append(self.arrays[name])
        return found

    def header(self, shape: type[T]) -> T:
        try:
            return from_json(self.array("header")[()].tobytes(), shape)
        except (ValueError, msgspec.ValidationError, RecursionError) as error:
            raise self.damaged(f"its header is invalid: {error}") from error

    def damaged(self, fact: str) -> InputError:
        return InputError(f"{self.path}: is damaged ({fact}); make or copy it again")


def provenance(command: str, **facts: Any) -> dict[str, Any]:
    """Return the record of how a file was made, which `sedtool info` shows."""
    return {"command": command, "version": VERSION, **facts}


def numbered(prefix: str, arrays: Iterable[Any]) -> dict[str, Any]:
    """Return the arrays by the names `prefix.0`, `prefix.1` and so on."""
    return {f"{prefix}.{number}": array for number, array in enumerate(arrays)}
