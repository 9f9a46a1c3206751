"""Read audio in blocks of (samples, channels). A damaged file gets an error or a warning."""

import logging
import math
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from sedtool.core.errors import InputError
from sedtool.io.audio.aac import demuxer_for, open_aac
from sedtool.io.audio.damage import CUT, UNFINISHED, WRONG_LENGTH
from sedtool.io.audio.sndfile import open_sndfile
from sedtool.io.audio.stream import SAMPLES_PER_BLOCK as SAMPLES_PER_BLOCK
from sedtool.io.audio.stream import UNKNOWN_LENGTH, AudioStream, Undecodable
from sedtool.io.audio.stream import AudioInfo as AudioInfo
from sedtool.io.names import UNREADABLE_SUFFIXES

log = logging.getLogger(__name__)

REPAIR = "repair or remove it"
KEEP = "repair or remove it, or keep what decodes with --allow-truncated"

# What has been warned of: each truncated file, and wrong lengths as a whole.
_mentioned: set[str] = set()


def probe(path: str | Path, *, allow_truncated: bool = False) -> AudioInfo:
    """The true rate, channels and length, without decoding the file.

    The length is only close for a truncated file, and a guess for an MP3 without a length tag.
    """
    with _opened(Path(path), allow_truncated=allow_truncated) as stream:
        return stream.info


def read_audio(
    path: str | Path, *, allow_truncated: bool = False
) -> tuple[AudioInfo, Iterator[np.ndarray]]:
    """The header, and the whole file as float32 at its own rate, decoded as it is asked for.

    With `allow_truncated`, a file that is cut short gives what decodes, and a warning.
    """
    stream = _header_and_blocks(Path(path), allow_truncated)
    return next(stream), stream


def _header_and_blocks(path: Path, allow_truncated: bool) -> Iterator[Any]:
    with _opened(path, allow_truncated=allow_truncated, to_the_end=True) as stream:
        yield stream.info
        count, fault = 0, None
        try:
            for block in filter(len, stream.blocks(0, UNKNOWN_LENGTH)):
                if not stream.finite and not np.isfinite(block).all():
                    raise InputError(f"{path}: holds NaN or infinite samples; {REPAIR}")
                count += len(block)
                yield block
        except Undecodable as error:
            if not count:
                raise
            fault = f"cannot be decoded after {count / stream.info.rate:g} s ({error})"
        if not count:
            raise InputError(f"{path}: holds no samples; {REPAIR}")
        if not fault and stream.exact and stream.info.samples not in (count, UNKNOWN_LENGTH):
            fault = f"{CUT} after {count / stream.info.rate:g} s"
        if fault:
            _truncated(path, fault, allow_truncated)


def read_span(path: str | Path, onset: float, offset: float) -> tuple[np.ndarray, int]:
    """The samples between two times, as far as the file reaches or decodes, and their rate."""
    with _opened(Path(path), allow_truncated=True) as stream:
        info = stream.info
        first, stop = (min(max(round(t * info.rate), 0), info.samples) for t in (onset, offset))
        blocks = [np.empty((0, info.channels), np.float32)]
        try:
            for block in stream.blocks(first, stop) if first < stop else ():
                blocks.append(block)
        except Undecodable as error:
            _truncated(Path(path), f"cannot be decoded to its end ({error})", allowed=True)
        return blocks[1] if len(blocks) == 2 else np.concatenate(blocks), info.rate


def open_audio(path: str | Path) -> AbstractContextManager[AudioStream]:
    """The open file, for reading many spans in ascending order. It may have been cut short."""
    return _opened(Path(path), allow_truncated=True)


@contextmanager
def _opened(
    path: Path, *, allow_truncated: bool, to_the_end: bool = False
) -> Iterator[AudioStream]:
    if path.suffix.lower() in UNREADABLE_SUFFIXES:
        raise InputError(
            f"{path}: is in a format that cannot be read; "
            "convert it to WAV or FLAC, and move the original away"
        )
    try:
        with path.open("rb", buffering=0) as file, ExitStack() as stack:
            if not file.read(1):
                raise InputError(f"{path}: is empty; {REPAIR}")
            if demuxer := demuxer_for(file):
                stream = open_aac(file, demuxer)
            else:
                stream = stack.enter_context(open_sndfile(path, file, to_the_end=to_the_end))
            _check_fault(path, stream, allow_truncated)
            yield stream
    except Undecodable as error:
        raise InputError(f"{path}: cannot be decoded ({error}); {REPAIR}") from error
    except OSError as error:
        reason = "a broken link" if path.is_symlink() and not path.exists() else error.strerror
        raise InputError(f"{path}: cannot be read ({reason}); {REPAIR}") from error


def _check_fault(path: Path, stream: AudioStream, allow_truncated: bool) -> None:
    """Refuse a file for its fault, or warn if its audio can be used all the same."""
    if not stream.info.samples:
        raise InputError(f"{path}: holds no samples; {REPAIR}")
    if stream.fault in (CUT, UNFINISHED):
        _truncated(path, stream.fault, allow_truncated)
    elif stream.fault == WRONG_LENGTH:
        _warn_once(WRONG_LENGTH, f"{path}: {WRONG_LENGTH}; it and any like it are read in full")
    elif stream.fault:
        raise InputError(f"{path}: {stream.fault}; {REPAIR}")


def _truncated(path: Path, fault: str, allowed: bool) -> None:
    if not allowed:
        raise InputError(f"{path}: {fault}; {KEEP}")
    _warn_once(str(path), f"{path}: {fault}; keeping what decodes")


def _warn_once(topic: str, message: str) -> None:
    if topic not in _mentioned:
        _mentioned.add(topic)
        log.warning("%s", message)


def mixed_down(samples: np.ndarray) -> np.ndarray:
    """The mean of the channels, as (samples, 1)."""
    channels = samples.shape[1]  # A product, since NumPy is slow to take the mean of a few values.
    return samples if channels == 1 else samples @ np.full((channels, 1), 1 / channels, np.float32)


def resample(blocks: Iterable[np.ndarray], rate: int, new_rate: int) -> Iterator[np.ndarray]:
    """The blocks at `new_rate`: ceil(duration * new_rate) samples, so that no frame is lost."""
    if rate == new_rate:
        yield from blocks
        return
    stream, taken, given = None, 0, 0
    for block in blocks:
        stream = stream or soxr.ResampleStream(rate, new_rate, block.shape[1])
        converted = stream.resample_chunk(block)
        taken, given = taken + len(block), given + len(converted)
        yield converted
    if stream is not None:
        # soxr rounds the length to the nearest sample, so it gets a little silence to finish on.
        silence = np.zeros((math.ceil(rate / new_rate), block.shape[1]), np.float32)
        missing = math.ceil(Fraction(taken * new_rate, rate)) - given
        yield stream.resample_chunk(silence, last=True)[:missing]
