"""The chunks of a WAV file: where its samples really end, and what the recorder noted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from sedtool.io.audio.damage import (
    CUT,
    JOINED,
    PADDING,
    UNFINISHED,
    WRONG_LENGTH,
    Diagnosis,
    read_at,
)

MAGIC = (b"RIFF", b"RF64")
# What programs that write to a pipe give as the size, for "until the end".
UNKNOWN_SIZES = {0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000, 0x80000000}
PLAIN_HEADER = 44  # bytes
MAX_CHUNKS = 1000
MAX_METADATA = 2**16
_METADATA_CHUNK = re.compile(rb"(?=LIST|guan|wamd|id3 |ID3 |iXML|bext|cue |_PMX|PEAK|JUNK|junk)")


@dataclass(frozen=True)
class WavChunks:
    """`samples` are byte positions, `guano` the GUANO fields and `comment` AudioMoth's note."""

    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    samples: range = range(0)
    guano: dict[str, str] = field(default_factory=dict)
    comment: str = ""


def read_chunks(file: BinaryIO, size: int) -> WavChunks:
    before = {}
    for name, content in _chunks(file, 12, size):
        before[name] = content
        if name == b"data":
            break
    else:
        return WavChunks()
    samples, diagnosis = _measure(file, size, before)
    # An odd number of bytes should be followed by one of padding, which some writers leave out.
    padded = len(samples) % 2 == 1 and read_at(file, samples.stop, 1) == b"\0"
    guano, comment = {}, ""
    for name, content in [*before.items(), *_chunks(file, samples.stop + padded, size)]:
        if name not in (b"guan", b"LIST"):
            continue
        text = read_at(file, content.start, min(len(content), MAX_METADATA))
        if name == b"guan":
            fields = (line.partition(":") for line in text.decode(errors="replace").split("\n"))
            guano = {key.strip(): value.strip(" \t\r\0") for key, _, value in fields}
        elif found := re.search(rb"ICMT.{4}([^\0]*)", text, re.DOTALL):
            comment = found[1].decode(errors="replace")
    return WavChunks(diagnosis, samples, guano, comment)


def _chunks(file: BinaryIO, position: int, size: int) -> Iterator[tuple[bytes, range]]:
    """The name of each chunk from `position` on, and the bytes that it claims."""
    for _ in range(MAX_CHUNKS):
        if position + 8 > size:
            return
        header = read_at(file, position, 8)
        length = int.from_bytes(header[4:], "little")
        yield header[:4], range(position + 8, position + 8 + length)
        position += 8 + length + length % 2


def _measure(file: BinaryIO, size: int, chunks: dict[bytes, range]) -> tuple[range, Diagnosis]:
    """The bytes that hold samples, whatever the header claims."""
    start = chunks[b"data"].start
    # RF64 keeps the two sizes in a chunk of its own, with 64 bits each.
    wide = chunks.get(b"ds64")
    total_field, data_field, width = (wide.start, wide.start + 8, 8) if wide else (4, start - 4, 4)

    def number(position: int) -> int:
        return int.from_bytes(read_at(file, position, width), "little")

    claimed, left = number(data_field) if wide else len(chunks[b"data"]), size - start
    if claimed in UNKNOWN_SIZES and not wide and left <= claimed:
        return range(start, size), Diagnosis()
    following = read_at(file, start + claimed, PADDING + 1) if claimed < left else b""
    if following.startswith(MAGIC):
        return range(start, start + claimed), Diagnosis(JOINED)
    if claimed <= left and _is_trailer(following, left - claimed):
        return range(start, start + claimed), Diagnosis()

    samples = range(start, _start_of_metadata(file, start, size))
    if len(samples) >= 256**width:
        return samples, Diagnosis("is over 4 GB, which is more than a WAV header can describe")
    # All samples are there if the file has the size that it states, or ends in its metadata, or
    # if the recorder counted the header in. A header that was never finished claims none.
    miscounted = claimed in (0, size, size - 8, left + PLAIN_HEADER)
    whole = number(total_field) + 8 == size or samples.stop < size or miscounted
    fault = WRONG_LENGTH if whole else CUT if claimed > left else UNFINISHED
    return samples, Diagnosis(fault, patch=(data_field, len(samples).to_bytes(width, "little")))


def _is_trailer(following: bytes, length: int) -> bool:
    """Whether the `length` bytes after the samples are padding, a tag or another chunk."""
    if length < 8 or (length <= PADDING and not following.strip(b"\0")):
        return True
    chunk = re.match(rb"\0?[A-Za-z_][\w ]{3}(.{4})", following, re.DOTALL)
    if chunk and int.from_bytes(chunk[1], "little") <= length:
        return True
    return re.match(rb"\0?(ID3[\2-\4]|TAG.{125}\Z)", following, re.DOTALL) is not None


def _start_of_metadata(file: BinaryIO, start: int, size: int) -> int:
    """Where the chunks begin that run exactly to the end of the file, or else `size`."""
    first = max(start, size - MAX_METADATA)
    for found in _METADATA_CHUNK.finditer(read_at(file, first, MAX_METADATA)):
        chain = list(_chunks(file, first + found.start(), size))
        if chain and chain[-1][1].stop in (size, size - 1):
            return first + found.start()
    return size
