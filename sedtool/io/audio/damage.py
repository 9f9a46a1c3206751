"""Recognise cut and unfinished audio files, which libsndfile would read short without a word.

Each check looks at a few bytes only. It returns what is wrong, or None.
"""

import os
import re
from typing import BinaryIO

CUT = "is cut short"
UNFINISHED = "holds more audio than its header says, as when a recorder loses power"

# What programs that write to a pipe give as the size, for "until the end".
UNKNOWN_SIZES = {0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000, 0x80000000}
PADDING = 4096
MAX_CHUNKS = 1000
MAX_OGG_PAGE = 65307


def container_damage(file: BinaryIO) -> str | None:
    size, magic = os.fstat(file.fileno()).st_size, _at(file, 0, 4)
    if size == 0:
        return "is empty"
    if magic in (b"RIFF", b"RF64"):
        return _wav_damage(file, size)
    if magic == b"OggS":
        return _ogg_damage(file, size)
    return _mp3_damage(file, size) if mp3_start(file) is not None else None


def logged_damage(log: str) -> str | None:
    """For W64, AIFF and AU, libsndfile's log has the claimed size and the true one."""
    sizes = re.search(r"(?:riff|FORM|SSND|Data Size) *: (\d+) \(should be (\d+)\)", log)
    if sizes is None or abs(int(sizes[1]) - int(sizes[2])) <= 8:
        return None
    return CUT if int(sizes[1]) > int(sizes[2]) else UNFINISHED


def _at(file: BinaryIO, position: int, length: int) -> bytes:
    file.seek(max(position, 0))
    return file.read(length)


def _wav_damage(file: BinaryIO, size: int) -> str | None:
    position, long_size = 12, None
    for _ in range(MAX_CHUNKS):
        chunk = _at(file, position, 24)
        name, length = chunk[:4], int.from_bytes(chunk[4:8], "little")
        if name == b"ds64":
            long_size = int.from_bytes(chunk[16:24], "little")
        if name == b"data":
            left = size - position - 8
            if long_size is None and length in UNKNOWN_SIZES and left <= length:
                return None
            length = length if long_size is None else long_size
            if length > left:
                return CUT
            return None if _is_trailer(file, position + 8 + length, size) else UNFINISHED
        position += 8 + length + length % 2
    return None


def _is_trailer(file: BinaryIO, position: int, size: int) -> bool:
    """Whether what follows the samples is padding, a tag or another chunk."""
    rest = _at(file, position, PADDING + 1)
    if len(rest) < 8 or (len(rest) <= PADDING and not rest.strip(b"\0")):
        return True
    # An odd number of bytes should be followed by one of padding.
    chunk = re.match(rb"\0?([A-Za-z_][\w ]{3})(.{4})", rest, re.DOTALL)
    if chunk and int.from_bytes(chunk[2], "little") <= size - position:
        return chunk[1] != b"RIFF"
    return re.match(rb"\0?(ID3[\2-\4]|TAG.{125}\Z)", rest, re.DOTALL) is not None


def _ogg_damage(file: BinaryIO, size: int) -> str | None:
    """The last page has to be whole, to end its stream, and to belong to the first stream."""
    tail = _at(file, size - 2 * MAX_OGG_PAGE, 2 * MAX_OGG_PAGE)
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        return CUT
    if page[14:18] != _at(file, 14, 4):
        return "holds several Ogg streams, of which only the first can be read"
    return None if page[5] & 4 else CUT


# MPEG audio, layer III: sample rates by version, and kilobits a second for MPEG-1 and for the rest.
_RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
_FULL_BIT_RATES = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_LOW_BIT_RATES = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_MP3_TAIL = 8192


def mp3_start(file: BinaryIO) -> int | None:
    """Where the first frame lies, if this is an MP3."""
    tag, position = _at(file, 0, 10), 0
    if tag.startswith(b"ID3"):
        position = 10 + sum(byte << 7 * place for place, byte in enumerate(tag[:5:-1]))
    return position if _frame_length(_at(file, position, 4)) else None


def mp3_length_tag(file: BinaryIO, start: int) -> int | None:
    """The number of bytes that a Xing tag promises. Without one the duration is a mere guess."""
    tag = re.search(rb"(?:Xing|Info)\0\0\0[\3\7\13\17].{4}(.{4})", _at(file, start, 64), re.DOTALL)
    return int.from_bytes(tag[1]) if tag else None


def _frame_length(header: bytes) -> int:
    """Zero unless `header` begins a frame."""
    if len(header) < 3 or header[0] != 0xFF or header[1] & 0xE6 != 0xE2:
        return 0
    version, bit_rate, rate = header[1] >> 3 & 3, header[2] >> 4, header[2] >> 2 & 3
    if version not in _RATES or bit_rate in (0, 15) or rate == 3:
        return 0
    factor, bit_rates = (144_000, _FULL_BIT_RATES) if version == 3 else (72_000, _LOW_BIT_RATES)
    return factor * bit_rates[bit_rate - 1] // _RATES[version][rate] + (header[2] >> 1 & 1)


def _mp3_damage(file: BinaryIO, size: int) -> str | None:
    start = mp3_start(file) or 0
    if promised := mp3_length_tag(file, start):
        # Some encoders count the ID3 tag in.
        if promised > size:
            return CUT
        after = _at(file, start + promised, 4)
        joined = _frame_length(after) or (
            after.startswith(b"ID3") and size > start + promised + PADDING
        )
        return UNFINISHED if joined else None
    # Follow the frames near the end: the last must not reach past it.
    tail = _at(file, max(size - _MP3_TAIL, start), _MP3_TAIL)
    for sync in re.finditer(rb"\xff", tail):
        position, frames = sync.start(), 0
        while length := _frame_length(tail[position : position + 3]):
            position, frames = position + length, frames + 1
        if frames >= 4:
            return CUT if position > len(tail) or tail[position:][:1] == b"\xff" else None
    return None
