"""Where an MP3 file's frames begin, and whether they are all there."""

import re
from typing import BinaryIO

from sedtool.io.audio.damage import CUT, JOINED, PADDING, Diagnosis, read_at

# MPEG audio, layer III: sample rates by version, and kilobits a second for MPEG-1 and for the rest.
_RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
_FULL_BIT_RATES = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_LOW_BIT_RATES = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
# How many bytes are searched for the first frames, and for the last.
_HEAD, _TAIL = 2**16, 2**13
# This many frames in a row do not occur by chance.
_CHAIN = 4


def after_id3(file: BinaryIO) -> int:
    """The position of the first byte after any ID3 tags that open the file."""
    position = 0
    while (tag := read_at(file, position, 10)).startswith(b"ID3"):
        position += 10 + sum(byte << 7 * place for place, byte in enumerate(tag[:5:-1]))
    return position


def first_frame(file: BinaryIO, position: int, *, search: bool) -> int | None:
    """Where the frames begin, or None. With `search`, other bytes may lie before them."""
    if _frame_length(read_at(file, position, 4)):
        return position
    chain = _first_chain(read_at(file, position, _HEAD)) if search else None
    return position + chain[0] if chain else None


def tagged_size(file: BinaryIO, start: int) -> int | None:
    """The number of bytes that a Xing tag promises. Without one the duration is a mere guess."""
    frame = read_at(file, start, 64)
    tag = re.search(rb"(?:Xing|Info)\0\0\0[\3\7\13\17].{4}(.{4})", frame, re.DOTALL)
    return int.from_bytes(tag[1]) if tag else None


def diagnose_mp3(file: BinaryIO, size: int, start: int) -> Diagnosis:
    # libsndfile passes over a tag by itself, but over nothing else.
    return Diagnosis(_fault(file, size, start), start=0 if start == after_id3(file) else start)


def _fault(file: BinaryIO, size: int, start: int) -> str | None:
    if promised := tagged_size(file, start):
        if promised > size:  # Not `size - start`, since some encoders count the ID3 tag in.
            return CUT
        after = read_at(file, start + promised, 4)
        tagged_again = after.startswith(b"ID3") and size > start + promised + PADDING
        return JOINED if _frame_length(after) or tagged_again else None
    # Follow the frames near the end: the last must not reach past it.
    tail = read_at(file, max(size - _TAIL, start), _TAIL)
    if chain := _first_chain(tail):
        return CUT if chain[1] > len(tail) or tail[chain[1] :][:1] == b"\xff" else None
    return None


def _first_chain(content: bytes) -> tuple[int, int] | None:
    """Where the first unbroken run of frames starts and ends."""
    for sync in re.finditer(rb"\xff", content):
        position, frames = sync.start(), 0
        while length := _frame_length(content[position : position + 3]):
            position, frames = position + length, frames + 1
        if frames >= _CHAIN:
            return sync.start(), position
    return None


def _frame_length(header: bytes) -> int:
    """The size in bytes of the frame that `header` begins, or zero if it begins none."""
    if len(header) < 3 or header[0] != 0xFF or header[1] & 0xE6 != 0xE2:
        return 0
    version, bit_rate, rate = header[1] >> 3 & 3, header[2] >> 4, header[2] >> 2 & 3
    if version not in _RATES or bit_rate in (0, 15) or rate == 3:
        return 0
    factor, bit_rates = (144_000, _FULL_BIT_RATES) if version == 3 else (72_000, _LOW_BIT_RATES)
    return factor * bit_rates[bit_rate - 1] // _RATES[version][rate] + (header[2] >> 1 & 1)
