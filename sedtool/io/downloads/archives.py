"""Unpacking zip archives, including those that `zip -s` has split into parts."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from sedtool.core.errors import InputError

CHUNK = 2**17

_ENTRY, _DESCRIPTOR, _DIRECTORY = b"PK\3\4", b"PK\7\x08", b"PK\1\2"
_HEADER = struct.Struct("<2xHH4xIIIHH")
_HAS_DESCRIPTOR = 8


def unpack(parts: Sequence[Path], folder: Path) -> None:
    """Unpack an archive into `folder`. `parts` is one `.zip`, or `.z01`, `.z02`, ..., `.zip`."""
    try:
        if len(parts) == 1:
            with zipfile.ZipFile(parts[0]) as archive:
                archive.extractall(folder)
        else:
            with io.BufferedReader(_JoinedFiles(parts), CHUNK) as stream:
                _unpack_in_order(stream, folder)
    except (zipfile.BadZipFile, zlib.error, struct.error) as error:
        raise InputError(f"{parts[-1]}: cannot be unpacked ({error}); try `7z x`") from error


class _JoinedFiles(io.RawIOBase):
    """Several files as one stream."""

    def __init__(self, parts: Sequence[Path]) -> None:
        self._files = [part.open("rb") for part in parts]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        return next(filter(None, (file.readinto(buffer) for file in self._files)), 0)

    def close(self) -> None:
        for file in self._files:
            file.close()
        super().close()


def _unpack_in_order(stream: "io.BufferedReader[Any]", folder: Path) -> None:
    """Unpack entry after entry by their own headers, since `zipfile` cannot read split archives."""
    signature = stream.read(4)
    if signature == _DESCRIPTOR:  # The same four bytes open a split archive.
        signature = stream.read(4)
    while signature == _ENTRY:
        flags, method, crc, size, _, named, extra = _HEADER.unpack(stream.read(_HEADER.size))
        name = stream.read(named).decode(errors="replace")
        size = _wide_size(stream.read(extra), size)
        target = (folder / name).resolve()
        if not target.is_relative_to(folder.resolve()):
            raise zipfile.BadZipFile(f"{name} lies outside the archive's folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        file: BinaryIO
        with io.BytesIO() if name.endswith("/") else target.open("wb") as file:
            found = 0
            for chunk in _inflated(stream) if method else _stored(stream, size):
                file.write(chunk)
                found = zlib.crc32(chunk, found)
        signature = stream.read(4)
        if flags & _HAS_DESCRIPTOR:
            crc = int.from_bytes(
                stream.read(4) if signature == _DESCRIPTOR else signature, "little"
            )
            signature = stream.read(12)[8:]
            if signature not in (_ENTRY, _DIRECTORY):  # The two sizes have 64 bits.
                signature = stream.read(8)[4:]
        if found != crc:
            raise zipfile.BadZipFile(f"{name} fails its checksum")
    if signature != _DIRECTORY:
        raise zipfile.BadZipFile("it ends too soon")


def _wide_size(fields: bytes, size: int) -> int:
    """An entry's size. One that 32 bits do not hold stands in the extra field of kind 1."""
    while size == 0xFFFFFFFF:
        kind, length = struct.unpack_from("<HH", fields)
        if kind == 1:
            return struct.unpack_from("<Q", fields, 4)[0]
        fields = fields[4 + length :]
    return size


def _stored(stream: io.BufferedReader, size: int) -> Iterator[bytes]:
    for start in range(0, size, CHUNK):
        yield stream.read(min(CHUNK, size - start))


def _inflated(stream: io.BufferedReader) -> Iterator[bytes]:
    """One entry's content. Only inflating shows where it ends, so no further byte is taken."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof and (chunk := stream.peek()):
        yield inflater.decompress(chunk)
        stream.read(len(chunk) - len(inflater.unused_data))
