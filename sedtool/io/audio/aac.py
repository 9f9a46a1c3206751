"""Decode M4A (AAC or Apple Lossless) and bare AAC with PyAV, which is slow to import."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from sedtool.io.audio.damage import CUT, read_at
from sedtool.io.audio.mp3 import after_id3
from sedtool.io.audio.stream import SAMPLES_PER_BLOCK, AudioInfo, AudioStream, Undecodable

# A frame depends on those before it, so decoding starts this many samples early.
PRE_ROLL = 8192
# An edit list may be this many seconds off, since it counts in the coarser units of the movie.
ROUNDING = Fraction(1, 500)


def demuxer_for(file: BinaryIO) -> str | None:
    """FFmpeg's name for the container, or None if it is neither MP4 nor bare AAC (ADTS)."""
    head = read_at(file, 0, 8)
    if head[4:] == b"ftyp":
        return "mov"
    if head.startswith(b"ID3"):
        head = read_at(file, after_id3(file), 2)
    return "aac" if re.match(rb"\xff[\xf0\xf1\xf8\xf9]", head) else None


def open_aac(file: BinaryIO, demuxer: str) -> AudioStream:
    """The first audio track, less the encoder's priming and padding where the file states them."""
    with _track(file, demuxer) as track:
        # Only a decoded frame shows the true rate and channels of high-efficiency AAC.
        if (frame := next(track.container.decode(track), None)) is None:
            raise Undecodable("it has no audio frames")
        origin = (frame.pts or 0) * track.time_base
        samples, fault = _length(track, frame.sample_rate, origin, is_bare=demuxer == "aac")
        info = AudioInfo(frame.sample_rate, frame.layout.nb_channels, samples)
    # Phones' timestamps jitter, so a whole file may decode to a little less than its length.
    return AudioStream(info, partial(_blocks, file, demuxer, info, origin), fault, exact=False)


@contextmanager
def _track(file: BinaryIO, demuxer: str) -> Iterator[Any]:
    """The audio track. Given one demuxer and no protocol, FFmpeg can open nothing but `file`."""
    import av

    file.seek(0)
    try:
        options = {"protocol_whitelist": "none"}
        with av.open(file, "r", demuxer, options, metadata_errors="replace") as container:
            if not container.streams.audio:
                raise Undecodable("it has no audio track")
            yield container.streams.audio[0]
    except av.FFmpegError as error:
        raise Undecodable(error.strerror) from error


def _length(track: Any, rate: int, origin: Fraction, *, is_bare: bool) -> tuple[int, str | None]:
    """The number of samples, and the fault if the file ends before its last packet does."""
    stated = 0 if is_bare else track.duration or 0  # For bare AAC it is a guess.
    track.container.seek(max(stated - int(1 / track.time_base), 0), stream=track)
    packets = deque((p for p in track.container.demux(track) if p.size), maxlen=1)
    if not packets:
        return round(stated * track.time_base * rate), CUT
    [last] = packets
    counted = round(((last.pts + last.duration) * track.time_base - origin) * rate)
    if is_bare:  # Each packet's header holds its size, in 13 bits.
        return counted, CUT if int.from_bytes(bytes(last)[3:6]) >> 5 & 0x1FFF > last.size else None
    if last.is_corrupt or last.pts + 2 * last.duration < stated - ROUNDING / track.time_base:
        return counted, CUT
    # Apple's encoders write 0, the priming, the padding and the length into a tag, in hexadecimal.
    apple = re.match(r"(\s*[0-9A-Fa-f]+\b){4}", track.container.metadata.get("iTunSMPB", ""))
    if apple and 0 < int(apple[1], 16) <= counted:
        return int(apple[1], 16), None
    edited = round(stated * track.time_base * rate)
    return edited if 0 < edited < counted - ROUNDING * rate else counted, None


def _blocks(
    file: BinaryIO, demuxer: str, info: AudioInfo, origin: Fraction, first: int, stop: int
) -> Iterator[np.ndarray]:
    block, filled = np.empty((0, info.channels), np.float32), 0
    try:
        for samples in _frames(file, demuxer, info, origin, first, min(stop, info.samples)):
            if filled + len(samples) > len(block):
                if filled:
                    yield block[:filled]
                size = max(min(SAMPLES_PER_BLOCK, stop - first), len(samples))
                block, filled = np.empty((size, info.channels), np.float32), 0
            block[filled : filled + len(samples)] = samples
            filled += len(samples)
    except Undecodable:
        yield block[:filled]
        raise
    yield block[:filled]


def _frames(
    file: BinaryIO, demuxer: str, info: AudioInfo, origin: Fraction, first: int, stop: int
) -> Iterator[np.ndarray]:
    """The samples from `first` to `stop`, a frame of the codec at a time."""
    import av

    to_float = av.AudioResampler("fltp")
    with _track(file, demuxer) as track:
        position = None
        if first > PRE_ROLL:
            seconds = origin + Fraction(first - PRE_ROLL, info.rate)
            track.container.seek(int(seconds / track.time_base), stream=track)
        for decoded in track.container.decode(track):
            if (decoded.sample_rate, decoded.layout.nb_channels) != (info.rate, info.channels):
                raise Undecodable("its rate or its channels change")
            if position is None:
                position = round(((decoded.pts or 0) * track.time_base - origin) * info.rate)
            for frame in to_float.resample(decoded):
                yield frame.to_ndarray().T[max(first - position, 0) : max(stop - position, 0)]
                position += frame.samples
            if position >= stop:
                return
