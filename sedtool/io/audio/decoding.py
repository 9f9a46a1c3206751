"""Read audio in blocks of (samples, channels), and never short, padded or corrupt in silence."""

import math
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile
import soxr

from sedtool.core.errors import InputError
from sedtool.io.audio.damage import CUT, container_damage, logged_damage, mp3_length_tag, mp3_start

SAMPLES_A_BLOCK = 2**18
UNKNOWN_LENGTH = 2**63 - 1
WAV_FORMATS = ("WAV", "WAVEX", "RF64")
SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3}


@dataclass(frozen=True)
class AudioInfo:
    rate: int
    channels: int
    samples: int

    @property
    def duration(self) -> Fraction:
        return Fraction(self.samples, self.rate)


class _Sound(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Else soundfile seeks after every read, which is slow, and inexact in Opus."""
        return False


@contextmanager
def _opened(path: str | Path, *, to_the_end: bool = False) -> Iterator[_Sound]:
    def refuse(damage: str | None) -> None:
        if damage:
            raise InputError(f"{path}: {damage}; repair or remove it")

    try:
        with ExitStack() as stack:
            file = stack.enter_context(Path(path).open("rb", buffering=0))
            refuse(container_damage(file))
            start = mp3_start(file) if to_the_end else None
            if start is not None and mp3_length_tag(file, start) is None:
                file = stack.enter_context(_piped(file, start))
            else:
                file.seek(0)
            # By descriptor: any file name works, and decoding does not hold the interpreter's lock.
            sound = stack.enter_context(_Sound(file.fileno(), closefd=False))
            refuse(
                logged_damage(sound.extra_info) or (None if sound.frames else "holds no samples")
            )
            yield sound
    except soundfile.LibsndfileError as error:
        refuse(f"cannot be decoded ({error.error_string.removeprefix('Error : ').rstrip('.')})")
    except OSError as error:
        refuse(f"cannot be read ({error.strerror})")


@contextmanager
def _piped(file: BinaryIO, start: int) -> Iterator[Any]:
    """libsndfile guesses the length of an MP3 that states none, and stops there, unless piped."""

    def feed(descriptor: int) -> None:
        with suppress(BrokenPipeError), os.fdopen(descriptor, "wb") as pipe:
            shutil.copyfileobj(file, pipe)

    file.seek(start)
    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as thread, os.fdopen(reading, "rb", buffering=0) as pipe:
        feeding = thread.submit(feed, writing)
        yield pipe
    feeding.result()


def probe(path: str | Path) -> AudioInfo:
    """What the header says. For an MP3 without a length tag, `samples` is a guess."""
    with _opened(path) as sound:
        return AudioInfo(sound.samplerate, sound.channels, sound.frames)


def read_audio(path: str | Path) -> tuple[AudioInfo, Iterator[np.ndarray]]:
    """The header, and the whole file as float32 at its own rate, decoded as it is asked for."""
    stream = _header_and_blocks(path)
    return next(stream), stream


def _header_and_blocks(path: str | Path) -> Iterator[Any]:
    with _opened(path, to_the_end=True) as sound:
        yield AudioInfo(sound.samplerate, sound.channels, sound.frames)
        count = 0
        plain = sound.format in WAV_FORMATS and sound.endian != "BIG"
        width = SAMPLE_BYTES.get(sound.subtype) if plain else None
        for block in _pcm_blocks(sound, width) if width else _decoded_blocks(sound):
            if "PCM" not in sound.subtype and not np.isfinite(block).all():
                raise InputError(f"{path}: holds NaN or infinite samples; repair or remove it")
            count += len(block)
            yield block
        if count == 0 or count < sound.frames < UNKNOWN_LENGTH:
            raise InputError(f"{path}: {CUT} after {count} samples; repair or remove it")


def _decoded_blocks(sound: soundfile.SoundFile) -> Iterator[np.ndarray]:
    # libsndfile fills whatever is asked for beyond the end, which would dominate for short files.
    left = sound.frames
    while left and len(block := sound.read(min(SAMPLES_A_BLOCK, left), "float32", always_2d=True)):
        left -= len(block)
        yield block


def _pcm_blocks(sound: soundfile.SoundFile, width: int) -> Iterator[np.ndarray]:
    """Several times as fast as libsndfile, for which the usual depths cost as much as the FFT."""
    sound.seek(0)  # This leaves the descriptor at the first sample.
    # A 24-bit sample and the byte before it are a little-endian 32-bit number.
    lead, row = width % 2, width * sound.channels
    raw = np.empty(lead + min(SAMPLES_A_BLOCK, sound.frames) * row, np.uint8)
    words = np.ndarray(len(raw) // width, f"<i{lead + width}", raw, strides=width)
    with open(sound.name, "rb", closefd=False) as file:
        for first in range(0, sound.frames, SAMPLES_A_BLOCK):
            wanted = min(SAMPLES_A_BLOCK, sound.frames - first) * row
            numbers = words[: file.readinto(raw[lead:][:wanted].data) // row * sound.channels]
            samples = (numbers.copy() >> 8 if lead else numbers).astype(np.float32)
            samples *= 2 ** (1 - 8 * width)
            yield samples.reshape(-1, sound.channels)


def read_span(path: str | Path, onset: float, offset: float) -> tuple[np.ndarray, int]:
    """The samples between two times, as far as the file reaches, and their rate."""
    with _opened(path) as sound:
        first, stop = (
            min(max(round(seconds * sound.samplerate), 0), sound.frames)
            for seconds in (onset, offset)
        )
        sound.seek(first)
        return sound.read(max(stop - first, 0), "float32", always_2d=True), sound.samplerate


def mixed_down(samples: np.ndarray) -> np.ndarray:
    """(samples, 1). As a product, since NumPy is slow to take the mean of a few values."""
    channels = samples.shape[1]
    return samples if channels == 1 else samples @ np.full((channels, 1), 1 / channels, np.float32)


def resample(blocks: Iterable[np.ndarray], rate: int, new_rate: int) -> Iterator[np.ndarray]:
    """Gives ceil(duration * new_rate) samples, so that the number of frames does not change."""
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
