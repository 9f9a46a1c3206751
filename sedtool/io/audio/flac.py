"""Check the length in a FLAC file's header against the number of its last frame (RFC 9639)."""

from collections.abc import Iterator
from typing import BinaryIO

from sedtool.io.audio.damage import CUT, PADDING, WRONG_LENGTH, Diagnosis, read_at

# The header's length in samples is the low 36 bits of the five bytes at this position.
LENGTH_FIELD, LENGTH_BITS = 21, 36
# A frame's samples by the code in its header. Codes 6 and 7 say that the number follows.
_BLOCK_SIZES = {1: 192} | {c: 144 << c for c in range(2, 6)} | {c: 1 << c for c in range(8, 16)}
_LARGE_FRAME = 2**17


def diagnose_flac(file: BinaryIO, size: int, *, to_the_end: bool) -> Diagnosis:
    """The file's fault and true length.

    For reading `to_the_end`, a wrong length is patched to "unknown", and the decoder checks ours.
    """
    header = read_at(file, 0, LENGTH_FIELD + 5)
    other_bits, claimed = divmod(int.from_bytes(header[LENGTH_FIELD:]), 2**LENGTH_BITS)
    smallest, block = int.from_bytes(header[8:10]), int.from_bytes(header[10:12])
    reach = 2 * (int.from_bytes(header[15:18]) or _LARGE_FRAME) + PADDING
    sync = b"\xff\xf8" if smallest == block else b"\xff\xf9"  # Frames of one size, or of several.
    last = _last_frame(_frames_backward(read_at(file, size - reach, reach), block, sync), claimed)
    if last is None or last.stop == claimed:
        return Diagnosis()
    # Only a stream's final frame is shorter than the others. Some recorders double the length.
    finished = (smallest == block and len(last) < block) or claimed == 2 * last.stop
    fault = WRONG_LENGTH if finished or claimed < last.stop else CUT
    field = other_bits << LENGTH_BITS | (0 if to_the_end else last.stop)
    patch = LENGTH_FIELD, field.to_bytes(5)
    return Diagnosis(fault if claimed else None, patch=patch, samples=last.stop)


def _last_frame(backward: Iterator[range], claimed: int) -> range | None:
    """The samples of the last frame. Audio can look like a frame header, so it needs support."""
    later: dict[int, range] = {}
    for frame in backward:
        if frame.stop in later:
            return later[frame.stop]
        if frame.stop == claimed or frame.start == 0:
            return frame
        later[frame.start] = frame
    return None


def _frames_backward(content: bytes, block: int, sync: bytes) -> Iterator[range]:
    position = len(content)
    while (position := content.rfind(sync, 0, position)) >= 0:
        if frame := _frame(content[position : position + 16].ljust(16), block):
            yield frame


def _frame(header: bytes, block: int) -> range | None:
    """The samples that a frame holds, or None if these 16 bytes do not begin with its header."""
    # The frame's number is coded as in UTF-8: the leading ones count its bytes.
    ones = 8 - (header[4] ^ 0xFF).bit_length()
    size_code, rate_code = divmod(header[2], 16)
    if ones in (1, 8) or size_code == 0:
        return None
    number, end = header[4] & 0x7F >> ones, 4 + max(ones, 1)
    for byte in header[5:end]:
        number = number << 6 | byte & 0x3F
    size_bytes = {6: 1, 7: 2}.get(size_code, 0)
    samples = _BLOCK_SIZES.get(size_code) or int.from_bytes(header[end : end + size_bytes]) + 1
    end += size_bytes + {12: 1, 13: 2, 14: 2}.get(rate_code, 0)
    if _crc8(header[:end]) != header[end]:
        return None
    first = number if header[1] & 1 else number * block  # Frames of varying size count samples.
    return range(first, first + samples) if first + samples < 2**LENGTH_BITS else None


def _crc8(content: bytes) -> int:
    crc = 0
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = crc << 1 ^ (0x107 if crc & 0x80 else 0)
    return crc
